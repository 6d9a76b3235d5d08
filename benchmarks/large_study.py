"""A running server with a large generated study, for the dashboard's and the API's benchmarks."""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.serving.machine import Machine

PASSWORD = "only-for-this-benchmark"


def size_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--participants", type=int, default=3000)
    parser.add_argument("--photos", type=int, default=75_000)
    parser.add_argument("--home", type=Path)
    return parser


@contextmanager
def large_study(options: argparse.Namespace) -> Iterator[Machine]:
    """It serves a copy, so --home stays as it was."""
    with tempfile.TemporaryDirectory() as scratch:
        filled = Machine(options.home or Path(scratch) / "filled")
        if not filled.home.exists():
            filled.python(
                "from labelling.lib.home import prepare_home; prepare_home();"
                "from benchmarks.dashboard_data import fill;"
                f"fill({options.participants}, {options.photos}, {PASSWORD!r})"
            )
        home = shutil.copytree(filled.home, Path(scratch) / "home")
        # Offline, so that a job which is started and stopped at once downloads no model.
        with Machine(home, BLINDTASTE_WEB_WORKERS="1", HF_HUB_OFFLINE="1") as machine:
            machine.serve()
            yield machine
