"""What `pair`, `odd_one_out` and `most_like` share in the dashboard."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import Any, ClassVar, NamedTuple

from django import forms
from django.db.models import QuerySet

from analysis.stats.stability import (
    FEWEST_PEOPLE,
    agreement_of,
    estimate_in_words,
    expected_stability,
    unknowns,
)
from dashboard.lib.forms import Lines
from dashboard.taskkinds.base import (
    DashboardTask,
    Panel,
    Reading,
    Strip,
    Table,
    answer_columns,
    withdrawn_photos,
)
from labelling.assignment.candidates import column_values
from labelling.design.spec import plain_name
from labelling.models import Collection, Trial
from labelling.models.runs import PHOTO_PLACES
from labelling.taskkinds.comparing import IMAGE_COLUMNS

# These are enough to tell how well people agree, and keep the Live page quick.
ANSWERS_READ = 5000


class Choices(NamedTuple):
    """Columns with a cell for each trial."""

    people: list[int]
    places: list[int | None]
    """Of the chosen photo, from 1. None where the time ran out."""
    photos: list[list[int]]
    """A column for each place."""


class ItemLines(Lines):
    """A table of items as it is pasted from a spreadsheet or from a CSV file."""

    widget = forms.Textarea({"rows": 4, "wrap": "off"})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map("\t".join, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[Any]:
        rows = [
            [cell.strip(' "') for cell in re.split("\t" if "\t" in line else "[,;]", line)]
            for line in super().clean(value)
        ]
        filled = [list(filter(None, row)) for row in rows]
        return [row for row in filled if not set(map(plain_name, row)) <= set(IMAGE_COLUMNS)]


class ComparisonTask(DashboardTask):
    result: ClassVar[str] = "map"

    def form_fields(self, collection: Collection) -> dict[str, forms.Field]:
        columns = column_values(collection, without={"image", "title", "split"}).keys()
        names = sorted(columns | ({self.block.within} - {None}))
        first = ", the reference first" if self.block.references else ""
        return {
            "within": forms.ChoiceField(
                label="Compare only photos that share their",
                choices=[("", "No restriction"), *zip(names, names, strict=True)],
                required=False,
            ),
            "items": ItemLines(
                label=f"Your own {self.block.item_noun}s",
                required=False,
                help_text=f"Paste a table with the names of {self.block.photos_per_item} photos "
                f"on each line{first}. Empty: a balanced sample is drawn.",
            ),
        }

    def procedure(self) -> str:
        block, source = self.block, "are a balanced random sample"
        if block.items:
            source = f"come from the researchers' list of {len(block.items):,}"
        elif block.within:
            source += f", each from photos of one {block.within}"
        return (
            f"{super().procedure()} They choose by tapping a photo. The {block.item_noun}s "
            f"{source}, and positions on the page are drawn at random."
        )

    def planned_analysis(self) -> str:
        return (
            "The choices are turned into a map on which alike photos lie close together. Its "
            "dimensions and its accuracy come from cross-validation."
        )

    def votes(self, photos: Sequence[int]) -> Iterable[Hashable]:
        """For each option on the page, what choosing it is a vote for."""
        raise NotImplementedError

    def strips(self, choices: Choices, hidden: set[int]) -> list[Strip]:
        return []

    def _choices(self, trials: QuerySet[Trial]) -> Choices:
        fields = PHOTO_PLACES[: self.block.photos_per_item]
        answers, people, *photos = answer_columns(trials, "participant", *fields)
        return Choices(people, [answer.get("chosen") for answer in answers], photos)

    def panel(self, trials: QuerySet[Trial]) -> Panel | None:
        size, choices = self.block.photos_per_item, self._choices(trials)
        by_place, places = Counter(choices.places), range(self.block.references + 1, size + 1)
        if not (made := sum(by_place[place] for place in places)):
            return None
        shares = [("Chosen", [f"{by_place[place] / made:.0%}" for place in places])]
        table = Table("", [f"Position {place}" for place in places], shares)
        first = self._choices(trials.order_by("participant__number")[:ANSWERS_READ])
        hint = estimate_in_words(self._stability(choices, first, made), self.result)
        strips = self.strips(choices, withdrawn_photos(trials))
        return Panel(f"The {self.result} so far", hint, [table], strips)

    def _stability(self, choices: Choices, first: Choices, made: int) -> float:
        size, references = self.block.photos_per_item, self.block.references
        rows = zip(first.people, first.places, *first.photos, strict=True)
        read = [row for row in rows if row[1]]
        agreement, votes = agreement_of(
            (subject, person, (place == chosen) - 1 / (size - references))
            for person, chosen, *photos in read
            for place, subject in enumerate(self.votes(photos), start=references + 1)
        )
        people, photos = len(set(choices.people)), len(set(chain(*choices.photos)))
        votes_each = votes * made / max(len(read), 1) / unknowns(photos, size)
        enough = people >= FEWEST_PEOPLE
        return expected_stability(agreement, votes_each) if enough else float("nan")

    def reading(self, trial: Trial) -> Reading:
        if not (place := trial.answers.get("chosen")):
            return Reading("No choice")
        photo = getattr(trial, PHOTO_PLACES[place - 1])
        return Reading(f"Chose photo {place}: {photo.name}")
