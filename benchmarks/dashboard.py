"""How long the dashboard's pages and actions take in a large study, through `serve` over HTTP.

python -m benchmarks.dashboard [--participants 3000] [--photos 75000] [--home FOLDER] [PART ...]

The data are generated. With --home they are kept there for the next run.
"""

from collections import defaultdict
from statistics import median

from benchmarks.dashboard_browser import Browser
from benchmarks.dashboard_steps import ONCE, REPEATED
from benchmarks.large_study import PASSWORD, large_study, size_options

TARGET_MS, REPEATS = 150, 5


def report(title: str, times: dict[str, list[float]]) -> None:
    print(f"\n{title:58} first  median of the next {REPEATS} (ms)")
    for name, (first, *rest) in sorted(times.items(), key=lambda item: -median(item[1][1:])):
        over = f"  over {TARGET_MS}" if median(rest) > TARGET_MS else ""
        print(f"{name:58}{first:6.0f}{median(rest):8.0f}{over}", flush=True)


def main() -> None:
    parser = size_options(__doc__)
    parser.add_argument("parts", nargs="*", help=f"only these of {', '.join(REPEATED)}, once")
    options = parser.parse_args()
    parts = options.parts or [*REPEATED, "once"]
    with large_study(options) as machine:
        browser = Browser(machine.url, PASSWORD)
        for part in filter(parts.__contains__, REPEATED):
            times = defaultdict(list)
            for turn in range(1 + REPEATS):
                for step in REPEATED[part](turn):
                    times[step.name].append(browser.milliseconds(step))
            report(part.capitalize(), times)
        if "once" in parts:
            print("\nOnce, as each changes every photo of a collection (ms)")
            for step in ONCE:
                print(f"{step.name:58}{browser.milliseconds(step):6.0f}", flush=True)


if __name__ == "__main__":
    main()
