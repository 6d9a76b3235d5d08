"""The task `pair` in the dashboard."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain

from dashboard.taskkinds.base import Strip
from dashboard.taskkinds.comparing import Choices, ComparisonTask

PHOTOS_SHOWN = 6


class Task(ComparisonTask):
    name = "Choose one of two"
    about = "People see two photos and choose one. The result is a ranking."
    result = "ranking"

    def planned_analysis(self) -> str:
        return (
            "The photos, and their conditions if they have any, are ranked by a Bradley-Terry "
            "model, with intervals that treat people as the unit."
        )

    def votes(self, photos: Sequence[int]) -> Iterable[Hashable]:
        return photos

    def strips(self, choices: Choices, hidden: set[int]) -> list[Strip]:
        shown = Counter(chain(*choices.photos))
        pairs = zip(choices.places, *choices.photos, strict=True)
        wins = Counter(first if place == 1 else second for place, first, second in pairs if place)
        # One win and one loss are added, so that 1 of 1 does not beat 19 of 20.
        shares = {photo: (wins.get(photo, 0) + 1) / (n + 2) for photo, n in shown.items()}
        order = sorted(shares.keys() - hidden, key=shares.__getitem__, reverse=True)
        each = min(PHOTOS_SHOWN, len(order) // 2)
        ends = {"Chosen most often": order[:each], "Chosen least often": order[::-1][:each]}
        return [
            Strip(
                caption, [(photo, f"{wins[photo]:,} of {shown[photo]:,} pairs") for photo in photos]
            )
            for caption, photos in ends.items()
        ]
