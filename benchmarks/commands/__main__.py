"""Times every feature through each interface that has it, at a usual size and at ten times that.

    python -m benchmarks.commands [PART ...] [--through command] [--sizes 1 10] [--verbose]

Size 1 is 600 photos and 30 people. Each feature runs once, on generated photos and simulated
people. It prints one table, and then what each interface lacks.
"""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.commands.features import INTERFACES, PARTS, SETUP
from benchmarks.commands.installation import Cost, Installation, installed

Row = tuple[str, str, str]
"""A part, one of its features, and an interface."""


def measure(site: Installation, parts: list[str], interfaces: list[str]) -> dict[Row, Cost]:
    costs = {}
    site.prepare(SETUP)
    for name in parts:
        print(f"{site.photos:,} photos: {name}", file=sys.stderr)
        part = PARTS[name]
        site.prepare(part.setup)
        for interface in interfaces:
            ways = {each.name: getattr(each, interface) for each in part.features}
            site.prepare(part.reset)
            for feature, way in ways.items():
                if way:
                    costs[name, feature, interface] = site.timed(interface, way)
    return costs


def print_table(sizes: list[float], small: dict[Row, Cost], large: dict[Row, Cost]) -> None:
    print(f"| Part | Feature | Through | Size {sizes[0]:g} | Size {sizes[1]:g} | Growth |")
    print("|---" * 6 + "|")
    rows = [
        (name, feature.name, interface)
        for name, part in PARTS.items()
        for feature in part.features
        for interface in INTERFACES
    ]
    for row in filter(small.__contains__, rows):
        growth = f"{large[row].seconds / small[row].seconds:.1f}x"
        print("|", " | ".join([*row, str(small[row]), str(large[row]), growth]), "|")


def print_lacking(parts: list[str]) -> None:
    for interface in INTERFACES:
        features = [each for name in parts for each in PARTS[name].features]
        lacking = dict.fromkeys(each.name for each in features if not getattr(each, interface))
        print(f"\nThe {interface} lacks: {'; '.join(lacking) or 'nothing'}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--sizes", nargs=2, type=float, default=[1, 10])
    parser.add_argument("--seed", type=int, default=0, help="of the photos and the other inputs")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the homes here")
    parser.add_argument("--verbose", action="store_true", help="show each step and its reply")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"There is no part {', '.join(unknown)}. Choose from {', '.join(PARTS)}.")
    parts = [name for name in PARTS if name in (options.parts or PARTS)]
    interfaces = [name for name in INTERFACES if name in options.through]
    costs = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, size in zip(("small", "large"), options.sizes, strict=True):
            folder = Path(options.keep or scratch, name).resolve()
            with installed(folder, size, options.seed, options.verbose) as site:
                costs.append(measure(site, parts, interfaces))
        print_table(options.sizes, *costs)
        print_lacking(parts)
        # On some disks, one file after the other would take minutes.
        with ThreadPoolExecutor(8) as threads:
            threads.map(Path.unlink, list(Path(scratch).rglob("*.jpg")))


if __name__ == "__main__":
    main()
