"""What the square frame cuts off, for studies in which the whole photo is judged."""

from collections.abc import Iterator
from statistics import median

from django.db.models import Count, Min

from labelling.design import StudySpec
from labelling.models import Collection

NOTICEABLE_LOSS = 0.05


def cropping_warnings(collection: Collection, spec: StudySpec) -> Iterator[str]:
    """None where people only classify: there the one shape keeps the class from showing."""
    only_classifying = all(block.task == "classify" for block in spec.all_blocks)
    if only_classifying or collection.frame != Collection.Frame.SQUARE:
        return
    photos = collection.photos.counted()
    sizes = photos.values_list("original_width", "original_height").annotate(Count("pk"), Min("pk"))
    lost = [(1 - min(w, h) / max(w, h), count, first) for w, h, count, first in sizes]
    if cut := [size for size in lost if size[0] >= NOTICEABLE_LOSS]:
        shares = [share for share, count, _ in cut for _ in range(count)]
        most, _, first = max(cut, key=lambda size: (size[0], -size[2]))
        worst, total = photos.get(pk=first).name, sum(count for _, count, _ in lost)
        yield (
            f"The square frame cuts the edges off {len(shares):,} of the {total:,} photos: "
            f"typically {median(shares):.0%} of the picture, and {most:.0%} of "
            f"{worst}. For people to see them whole, import them into a new collection with "
            "--frame keep (in the dashboard, choose the frame that keeps each shape)."
        )
