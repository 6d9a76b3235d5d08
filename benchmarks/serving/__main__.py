"""Whole participants a second, and how long they wait for a page, beside oTree.

python -m venv /tmp/otree && /tmp/otree/bin/pip install otree==6.0.15
python -m benchmarks.serving --otree /tmp/otree/bin/otree --large
"""

import argparse
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.serving import homes, peer
from benchmarks.serving.crowd import Person, run_crowd
from benchmarks.serving.machine import Machine, family

# People at once, and how many of them oTree gets. We get five times as many, to run as long.
LEVELS = {1: 12, 16: 48, 64: 128}
SIZES = {"blindtaste": (6_000, 0), "blindtaste, large": (75_000, 10_000)}


@dataclass
class Server:
    name: str
    pid: int
    links: Callable[[int], list[str]]
    crowd_factor: int = 1

    def cpu_seconds(self) -> float:
        return sum(sum(member.cpu_times()[:2]) for member in family(self.pid))


def measure(server: Server, at_once: int, count: int) -> str:
    people, links = [Person(number) for number in range(count)], server.links(count)
    server_cpu, client_cpu, began = server.cpu_seconds(), time.process_time(), time.perf_counter()
    psutil.cpu_percent()
    run_crowd(links, people, at_once)
    seconds = time.perf_counter() - began
    busy_cores = psutil.cpu_percent() / 100 * psutil.cpu_count()
    if any(not person.code or (person.photos, len(person.sent)) != (9, 11) for person in people):
        raise SystemExit(f"Not everyone got through {server.name}'s 11 forms and 9 photos.")
    waits = statistics.quantiles([wait for person in people for wait in person.seconds], n=100)
    cpu = [server.cpu_seconds() - server_cpu, time.process_time() - client_cpu]
    cells = [server.name, at_once, count, f"{count / seconds:.1f}"]
    cells += [f"{waits[percentile - 1] * 1000:.0f}" for percentile in (50, 95, 99)]
    cells += [f"{spent / count * 1000:.0f}" for spent in cpu]
    return row(*cells, f"{max(0, busy_cores - sum(cpu) / seconds):.1f}")


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def start_ours(
    name: str, prepared: Path, scratch: Path, stack: ExitStack, postgres: str = ""
) -> Server:
    # The whole crowd has one address. The limit is still counted, but never reached.
    variables = {"BLINDTASTE_STARTS_PER_MINUTE": "100000", "DATABASE_URL": postgres}
    machine = stack.enter_context(Machine(scratch / name, **variables))
    if postgres:
        Machine(prepared).run("backup", scratch / "backup.zip")
        machine.run("restore", scratch / "backup.zip")
    else:
        shutil.copytree(prepared, machine.home)
    return Server(name, machine.serve().pid, lambda _: machine.links(homes.STUDY), 5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--otree", type=Path, help="the otree command, in its own environment")
    parser.add_argument("--images", type=Path, help="china, us and germany; default: drawn ones")
    parser.add_argument("--large", action="store_true", help="also 75,000 photos, 10,000 people")
    parser.add_argument("--postgres", metavar="URL", help="also on this empty database")
    parser.add_argument("--at-once", type=int, nargs="*", choices=LEVELS, default=list(LEVELS))
    parser.add_argument(
        "--keep", type=Path, help="a folder that keeps prepared homes for next time"
    )
    options = parser.parse_args()

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        prepared = {}
        for name, (photos, earlier) in list(SIZES.items())[: 1 + options.large]:
            prepared[name] = (options.keep or scratch) / f"photos-{photos}"
            if not prepared[name].exists():
                homes.prepare(prepared[name], options.images, photos, earlier)
        servers = [start_ours(name, home, scratch, stack) for name, home in prepared.items()]
        if options.postgres:
            usual = prepared["blindtaste"]
            servers += [
                start_ours("blindtaste, PostgreSQL", usual, scratch, stack, options.postgres)
            ]
        if options.otree:
            photos_folder = prepared["blindtaste"] / "files"
            pid, url = stack.enter_context(
                peer.otree_server(options.otree.absolute(), scratch / "otree", photos_folder)
            )
            servers.append(Server("oTree", pid, lambda count: [peer.new_session(url, count)]))

        for server in servers:
            measure(server, 4, 4 * server.crowd_factor)  # Templates and caches get warm.
        print(row("Server", "At once", "People", "People/s", "Median ms", "p95 ms", "p99 ms",
                  "Server CPU ms each", "Client CPU ms each", "Cores used by others"))  # fmt: skip
        print(row(*["---"] * 10))
        for at_once in options.at_once:
            for server in servers:
                print(measure(server, at_once, LEVELS[at_once] * server.crowd_factor), flush=True)


if __name__ == "__main__":
    main()
