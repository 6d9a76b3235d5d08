"""How long the API's routes take in a large study, through `serve` over HTTP.

python -m benchmarks.export_api [--participants 3000] [--photos 75000] [--home FOLDER]

The data are those of benchmarks.dashboard, whose --home can be used again here.
"""

import argparse
import json
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median
from urllib.request import Request, urlopen

from benchmarks.serving.machine import Machine

REPEATS = 5
STUDY, PHOTOS = "studies/big/", "collections/big/"
ROUTES = [
    *("schema/", "studies/", "collections/", "jobs/"),
    *(STUDY + part for part in ("", "participants/", "responses/", "predictions/", "results/")),
    *(PHOTOS + part for part in ("", "photos/", "classifiers/", "predictions/")),
    *(f"{STUDY}responses/?{query}" for query in ("after=2800-1", "page_size=10000")),
]


def fetch(address: str, token: str) -> tuple[float, dict]:
    started = time.perf_counter()
    with urlopen(Request(address, headers={"Authorization": f"Bearer {token}"})) as reply:
        body = reply.read()
    return 1000 * (time.perf_counter() - started), json.loads(body)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--participants", type=int, default=3000)
    parser.add_argument("--photos", type=int, default=75_000)
    parser.add_argument("--home", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        filled = Machine(options.home or Path(scratch) / "filled")
        if not filled.home.exists():
            filled.python(
                "from labelling.home import prepare_home; prepare_home();"
                "from benchmarks.dashboard_data import fill;"
                f"fill({options.participants}, {options.photos}, 'only-for-this-benchmark')"
            )
        home = shutil.copytree(filled.home, Path(scratch) / "home")
        with Machine(home, BLINDTASTE_WEB_WORKERS="1") as machine:
            token = machine.run("api_token", "a").strip()
            machine.serve()
            print(f"{'Route':50} rows  first  median of the next {REPEATS} (ms)")
            for route in ROUTES:
                replies = [fetch(f"{machine.url}/api/{route}", token) for _ in range(1 + REPEATS)]
                first, *rest = (taken for taken, _ in replies)
                rows = len(replies[0][1].get("results", []))
                print(f"/api/{route:44}{rows:6}{first:7.0f}{median(rest):8.0f}", flush=True)


if __name__ == "__main__":
    main()
