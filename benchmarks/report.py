"""The report's tables beside plain statsmodels and SciPy, and the whole command by size.

    python -m benchmarks.report [--export FOLDER] [--people 30 3000]

FOLDER is an export of the food-origin study; without it, one of 300 people is simulated.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import benchmarks.with_django  # noqa: F401
from analysis.report.exported_design import read_export
from analysis.taskkinds.base import twins_of
from benchmarks import report_baseline
from benchmarks.report_calibration import design
from benchmarks.report_synthetic import Effects, add_photos, simulate, write_export

TEMPLATE = "food-origin"
CLASSIFIERS = 51  # as many as `train` makes by default
REPEATS = 3


def ours(folder: Path) -> dict[str, pd.DataFrame]:
    results = twins_of(read_export(folder, TEMPLATE))[0].results
    names = [
        *("accuracy", "confidence", "confusion", "human_vs_machine", "factor_combinations"),
        *("coefficients", "model_fit", "group_comparisons"),
    ]
    return {name: getattr(results, name) for name in names}


def baseline(folder: Path) -> dict[str, pd.DataFrame]:
    return report_baseline.tables(folder, design(100, 1))


def timed(
    make: Callable[[Path], dict[str, pd.DataFrame]], folder: Path
) -> tuple[float, pd.DataFrame]:
    """The best time from the files to the tables, and the coefficients."""
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        tables = make(folder)
        times.append(time.perf_counter() - start)
    return min(times), tables["coefficients"]


def compare(folder: Path) -> None:
    (fast, found), (slow, expected) = timed(ours, folder), timed(baseline, folder)
    found = found.set_index(["model", "term"]).loc[expected.index, expected.columns]
    np.testing.assert_allclose(found, expected, atol=2e-3)
    print(f"Tables: {fast:.2f} s, statsmodels and SciPy {slow:.2f} s: {slow / fast:.1f}x")


def simulated(folder: Path, quota: int, full: bool) -> Path:
    spec = design(quota, 1)
    tables = simulate(spec, 0, Effects(0.45, machine=0.4, home=0.1))
    if full:
        one = tables["predictions"]
        many = pd.concat([one.assign(classifier=f"model-{n}") for n in range(CLASSIFIERS)])
        shares = {f"p_{key}": np.where(many["label"] == key, 0.8, 0.1) for key in spec.class_keys}
        tables |= {
            "predictions": many,
            "probabilities": many.drop(columns="label").assign(**shares),
        }
    write_export(folder, spec, tables)
    if full:
        add_photos(folder, tables["responses"])
    return folder


def whole_report(name: str, export: Path, out: Path) -> None:
    """In a new process, as a user runs it. The memory is that of its largest process."""
    command = [sys.executable, Path(__file__).parents[1] / "manage.py", "report"]
    command += ["--from", export, "--template", TEMPLATE, "--out", out]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"The report of {name} failed.")
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(
        f"{name}: {seconds:.1f} s ({cpu:.1f} s of CPU), {usage.ru_maxrss / 1024:.0f} MB", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--export", type=Path)
    parser.add_argument("--people", type=int, nargs="+", default=[30, 300, 3000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        export = options.export or simulated(folder / "given", 100, full=False)
        compare(export)
        if options.export:
            whole_report("That export", export, folder / "out")
        for people, full in product(options.people, (False, True)):
            name = f"{people:,} people{', full' * full}"
            # Made in a process of its own, whose memory the report's would otherwise inherit.
            with ProcessPoolExecutor(1) as pool:
                export = pool.submit(simulated, folder / name, people // 3, full).result()
            whole_report(name, export, folder / "out")


if __name__ == "__main__":
    main()
