"""From a folder to the five feature sets of Table 2: blindtaste beside a researcher's script.

    python -m benchmarks.train FOLDER [--photos N] [--alone] [--keep FOLDER]

FOLDER holds class folders. --photos takes that many of its photos, or makes up the number with
cut-outs of them. --alone leaves out the baseline. Each side runs in fresh processes and
blindtaste in a fresh home, so all one-off costs count but the download of VGG-16.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import nullcontext, suppress
from pathlib import Path

import numpy as np
import psutil
from PIL import Image, ImageOps

from analysis.vision.catalogue import BACKBONES, PAPER_SETS
from analysis.vision.hub import model_folder

# Each stage of `train` ends with the last line of progress that has this name.
STAGES = {"Features": "features", "Classifiers": "fitting", "Shortcut audit": "audit"}


def run(*arguments):
    """A Python process's seconds by the clock, in all and by stage, and its use of the machine.

    Each line of its progress is shown at once, with the time and the memory taken so far.
    """
    start = stage_start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    memory, ended, stages = [0.0], threading.Event(), {}
    threading.Thread(target=watch_memory, args=(process, memory, ended), daemon=True).start()
    for line in process.stderr:
        now, cpu, peak = time.perf_counter(), sum(process.cpu_times()[:4]), max(memory)
        print(f"{now - start:8.1f} s {cpu:8.1f} s CPU {peak:5.2f} GB  {line}", end="", flush=True)
        if (last := re.fullmatch(r"(.+): (\d+)/\2\n", line)) and last[1] in STAGES:
            stages[STAGES[last[1]]], stage_start = now - stage_start, now
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    ended.set()
    if status:
        sys.exit(f"{arguments[0]} failed")
    largest = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    used = {
        "CPU seconds": usage.ru_utime + usage.ru_stime,
        "GB, largest": largest,
        "GB, the sum": max(largest, *memory),
    }
    print(f"{seconds:8.1f} s", *(f"{key} {value:.2f}" for key, value in used.items()), sep="; ")
    return seconds, stages, used


def watch_memory(process, memory, ended):
    """Adds to `memory` the GB of a process and its children together, twice a second."""
    before = 0.0
    while not ended.wait(0.5):
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            now = sum(member.memory_info().rss for member in family) / 1e9
            # For a moment, a child that is starting shows all its parent's memory as its own.
            memory.append(min(before, now))
            before = now


def run_train(out):
    return run("manage.py", "train", "photos", "--features", ",".join(PAPER_SETS), "--out", out)


def resample(folder, count, out):
    """`count` photos; past the folder's own, cut-outs that are too different to be copies."""
    files, chance = sorted(folder.glob("*/*")), random.Random(0)
    chance.shuffle(files)
    for number in range(count):
        file = files[number % len(files)]
        picture = Image.open(file).convert("RGB")
        if turns := number // len(files):
            margins = tuple(chance.randrange(side // 4) for side in 2 * picture.size)
            kept = ImageOps.crop(picture, margins)
            picture = kept.resize(picture.size).transpose(Image.Transpose((turns - 1) % 7))
        (out / file.parent.name).mkdir(parents=True, exist_ok=True)
        picture.save(out / file.parent.name / f"{number}.jpg", quality=85)
    return out


def ours(folder, scratch):
    importing, _, first = run("manage.py", "import_images", "photos", folder)
    training, stages, second = run_train(scratch / "ours")
    used = {key: max(first[key], second[key]) for key in first}
    used["CPU seconds"] = first["CPU seconds"] + second["CPU seconds"]
    return with_rest({"import": importing} | stages, importing + training) | used


def baseline(folder, scratch):
    """Its stages and memory. Also prints how its results compare with ours."""
    import django

    django.setup()
    from django.core.files.storage import default_storage

    from analysis.features.extraction import photo_features
    from analysis.vision.catalogue import EVF_NAMES
    from labelling.lib.lookup import find_collection

    collection = find_collection("photos")
    photos = list(collection.photos.counted())
    job = {
        "originals": [str(folder / photo.name) for photo in photos],
        "framed": [default_storage.path(photo.file) for photo in photos],
        "labels": [photo.photo_class_id for photo in photos],
        "is_train": [photo.split == "train" for photo in photos],
        "size": collection.size,
        "evf_names": EVF_NAMES,
    }
    (scratch / "job.json").write_text(json.dumps(job))
    seconds, _, used = run("-m", "benchmarks.train_baseline", scratch)
    result = json.loads((scratch / "result.json").read_text())

    fast, exact = photo_features(photos, "dnn"), np.load(scratch / "dnn.npy")
    cosines = (fast * exact).sum(1) / np.linalg.norm(fast, axis=1) / np.linalg.norm(exact, axis=1)
    print(f"VGG-16, cosine to float32: lowest {cosines.min():.4f}, median {np.median(cosines):.4f}")
    accuracy = dict(collection.classifiers.values_list("name", "accuracy"))
    print(f"{'accuracy':<16}{'baseline':>10}{'blindtaste':>12}")
    for name, theirs in result["accuracy"].items():
        if not name.startswith("evf_"):
            print(f"{name:<16}{theirs:>10.3f}{accuracy[name]:>12.3f}")
    means = [np.mean(list(side.values())) for side in (result["accuracy"], accuracy)]
    print(f"{f'mean of {len(accuracy)}':<16}{means[0]:>10.3f}{means[1]:>12.3f}\n")
    stages = result["seconds"]
    print("The baseline's features:", *(f"{name} {stages[name]:.1f} s" for name in PAPER_SETS))
    features = sum(stages.pop(name) for name in PAPER_SETS)
    return with_rest(stages | {"features": features}, seconds) | used


def with_rest(stages, total):
    return stages | {"the rest": total - sum(stages.values()), "total": total}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int)
    parser.add_argument("--alone", action="store_true")
    parser.add_argument("--keep", type=Path, help="a new folder for the home and the results")
    options = parser.parse_args()
    if options.keep:
        options.keep.mkdir(parents=True)
    with nullcontext(options.keep) if options.keep else tempfile.TemporaryDirectory() as name:
        scratch, folder = Path(name).resolve(), options.folder.resolve()
        os.environ.update(
            BLINDTASTE_HOME=str(scratch / "home"),
            DJANGO_SETTINGS_MODULE="studyapp.settings",
            DATABASE_URL="",
            REDIS_URL="",
        )
        model_folder(BACKBONES["dnn"])
        if options.photos:
            folder = resample(folder, options.photos, scratch / "photos")
        fast = ours(folder, scratch)
        slow = {} if options.alone else baseline(folder, scratch)
        show(fast, slow)


def show(fast, slow):
    print(f"{'seconds':<16}{'baseline':>10}{'blindtaste':>12}{'ratio':>8}")
    for stage, seconds in fast.items():
        theirs, ratio = (f"{slow[stage] / by:.1f}" if stage in slow else "" for by in (1, seconds))
        print(f"{stage:<16}{theirs:>10}{seconds:>12.1f}{ratio:>8}")


if __name__ == "__main__":
    main()
