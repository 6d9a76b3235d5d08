"""How long the API's routes take in a large study, through `serve` over HTTP.

python -m benchmarks.export_api [--participants 3000] [--photos 75000] [--home FOLDER]

The data are those of benchmarks.dashboard, whose --home can be used again here.
"""

import json
import time
from statistics import median
from urllib.request import Request, urlopen

from benchmarks.large_study import large_study, size_options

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
    with large_study(size_options(__doc__).parse_args()) as machine:
        token = machine.run("api_token", "a").strip()
        print(f"{'Route':50} rows  first  median of the next {REPEATS} (ms)")
        for route in ROUTES:
            replies = [fetch(f"{machine.url}/api/{route}", token) for _ in range(1 + REPEATS)]
            first, *rest = (taken for taken, _ in replies)
            rows = len(replies[0][1].get("results", []))
            print(f"/api/{route:44}{rows:6}{first:7.0f}{median(rest):8.0f}", flush=True)


if __name__ == "__main__":
    main()
