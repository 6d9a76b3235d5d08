"""Makes this release's backup, which every later release must open, and the export it must give.

Run `python -m tests.hosting.backups.make` once for each release, and keep the earlier ones.
The pictures are drawn and the participants simulated. The login has no password.
"""

import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks.serving.machine import Machine
from labelling.sample import draw_pictures

if __name__ == "__main__":
    kept = Path(__file__).parent / version("blindtaste")
    kept.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        machine = Machine(folder / "home", BLINDTASTE_SECRET_KEY="no-secret-in-a-test-fixture")
        draw_pictures(folder / "pictures", 9, size=64)
        machine.run("import_images", "plates", folder / "pictures", "--test-share", 0.34)
        machine.run("train", "plates", "--features", "evf", "--models", "nb")
        machine.run("new_study", "trial", "--collection", "plates", "--quota", 1, "--judgements", 3)
        machine.run("open_study", "trial")
        machine.run("simulate", "trial", "--seed", 1)
        machine.run("createsuperuser", "--noinput", "--username", "researcher", "--email", "")
        machine.run("backup", kept / "backup.zip")
        machine.run("export", "trial", "--out", folder / "export")
        for table in ("participants", "responses", "predictions"):
            shutil.copy(folder / "export" / f"{table}.csv", kept)
