"""Homes with the food-origin study open, at a usual size and at a large one."""

from pathlib import Path

from benchmarks.serving.machine import Machine
from labelling.sample import draw_pictures

STUDY = "bench"
JUDGEMENTS = 3

# Further rows that name the imported files again: a row is all that dealing looks at.
MULTIPLY = """
from itertools import cycle, islice
from labelling.models import Photo, PhotoClass
for kind in PhotoClass.objects.all():
    rows = list(kind.photos.dealable().values())
    kind.photos.bulk_create(
        Photo(**row | {{"id": None, "name": f"{{number}}/{{row['name']}}"}})
        for number, row in enumerate(islice(cycle(rows), {per_class} - len(rows)))
    )
"""
# The crowd must meet the earlier people's rows, so their run becomes the real one.
MAKE_REAL = """
from labelling.models import Run
Run.objects.filter(mode="real").delete()
Run.objects.update(mode="real")
"""


def prepare(home: Path, images: Path | None, photos: int, earlier: int) -> None:
    machine = Machine(home)
    if not images:
        images = home.with_name(f"{home.name}-pictures")
        draw_pictures(images, 100, size=800)
    machine.run("import_images", "photos", images, "--test-share", 1)
    machine.python(MULTIPLY.format(per_class=photos // 3))
    design = ["--judgements", JUDGEMENTS, "--quota", photos * JUDGEMENTS // 27]
    machine.run("new_study", STUDY, "--collection", "photos", *design)
    if earlier:
        machine.run("simulate", STUDY, "--participants", earlier)
        machine.python(MAKE_REAL)
    machine.run("open_study", STUDY)
