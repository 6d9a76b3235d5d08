"""A home with its inputs and its server, and what it costs to do one thing there."""

import json
import shlex
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.commands.clients import Api, Dashboard
from benchmarks.large_study import PASSWORD
from benchmarks.serving.machine import BLINDTASTE, Machine, family
from tests.chat_server import chat_server

USUAL_PHOTOS_PER_CLASS, USUAL_QUOTA = 200, 10
CLASSES = ARMS = 3
STOPWATCH = str(Path(__file__).with_name("stopwatch.py"))


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: int = 0
    """Of a command's largest process. A server's memory is not that of one request."""

    def __str__(self) -> str:
        memory = f", {self.megabytes} MB" if self.megabytes else ""
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} CPU){memory}"


class Installation:
    def __init__(self, machine: Machine, size: float, seed: int, verbose: bool) -> None:
        self.machine, self.folder, self.verbose = machine, machine.home.parent, verbose
        self.quota = round(USUAL_QUOTA * size)
        self.photos = round(USUAL_PHOTOS_PER_CLASS * size) * CLASSES
        self.outputs = count()
        machine.python(
            "from benchmarks.commands import inputs;"
            f"inputs.write_all({str(self.folder)!r}, {self.photos}, {self.quota}, {seed})"
        )
        self.server = machine.serve()
        self.api = Api(machine.url, machine.run("api_token", "a").strip(), self.folder)
        self.dashboard = Dashboard(machine.url, self.api, PASSWORD)

    def prepare(self, commands: Iterable[str]) -> None:
        for command in commands:
            self.timed("command", command)

    def timed(self, interface: str, way: str) -> Cost:
        """`way` is a command or a request, as `features` writes them."""
        way = way.format(
            me=interface,
            quota=self.quota,
            people=self.quota * ARMS,
            out=f"out-{next(self.outputs)}",
            endpoint=self.machine.variables["BLINDTASTE_MODEL_ENDPOINTS"],
            change=self._last_change() if "{change}" in way else None,
        )
        if interface == "command":
            cost, reply = self._run(shlex.split(way))
        else:
            cpu_before, began = self._server_cpu(), time.perf_counter()
            reply = getattr(self, interface).do(way)
            cost = Cost(time.perf_counter() - began, self._server_cpu() - cpu_before)
        if self.verbose:
            print(f"{cost}: {way}\n    {reply[:200]!r}", file=sys.stderr)
        return cost

    def _last_change(self) -> int:
        return self.api.read("collections/plates/changes/")["results"][-1]["change"]

    def _run(self, words: list[str]) -> tuple[Cost, str]:
        variables = dict(self.machine.variables)
        if "=" in words[0]:
            name, value = words.pop(0).split("=")
            variables[name] = value
        command = [sys.executable, "-S", STOPWATCH, *BLINDTASTE, *words]
        done = subprocess.run(
            command, cwd=self.folder, env=variables, capture_output=True, encoding="utf-8"
        )
        if done.returncode:
            raise RuntimeError(f"{shlex.join(words)} failed: {done.stderr}")
        reply, _, cost = done.stdout.rstrip().rpartition("\n")
        return Cost(*json.loads(cost)), reply

    def _server_cpu(self) -> float:
        """Of the web server and the job workers, with those of their children that have ended."""
        total = 0.0
        for process in family(self.server.pid):
            with suppress(psutil.NoSuchProcess):
                used = process.cpu_times()
                total += used.user + used.system + used.children_user + used.children_system
        return total


@contextmanager
def installed(folder: Path, size: float, seed: int, verbose: bool) -> Iterator[Installation]:
    folder.mkdir(parents=True)
    with chat_server() as model:
        variables = {"BLINDTASTE_MODEL_ENDPOINTS": model.url, "BLINDTASTE_WEB_WORKERS": "1"}
        with Machine(folder / "home", **variables) as machine:
            yield Installation(machine, size, seed, verbose)
