"""What the tasks share in which a person chooses one of two or three photos."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import islice
from math import comb, dist, log
from random import Random
from typing import TYPE_CHECKING, Any, ClassVar

import pydantic
from django.utils.translation import get_language

from labelling.design import StudySpec
from labelling.design.fields import Field, built_in
from labelling.design.spec import Mistake, plain_name
from labelling.design.variables import Variable, kept
from labelling.lib import limits
from labelling.photos.names import PhotoNames
from labelling.taskkinds.base import Candidate, NewItem, SimulatedPerson, TaskKind
from labelling.taskkinds.sampling import Item, Sampler

if TYPE_CHECKING:
    from labelling.models import Trial

IMAGE_COLUMNS = ("image", "image_2", "image_3")
USUAL_COMPARISONS_PER_PHOTO = 10
# How closely simulated people follow the made-up order or map, and how much they differ in that.
CARE, CARE_SPREAD = 1.5, 0.25


class Comparison(TaskKind):
    within: str | None = pydantic.Field(default=None, min_length=1)
    items: list[list[str]] = pydantic.Field(default=[], max_length=limits.LISTED_ITEMS)
    """The researcher's own, as the names of their photos. Without any, items are sampled."""

    template: ClassVar[str] = "comparison"
    references: ClassVar[int] = 0
    """How many photos come first and cannot be chosen."""

    @property
    def image_columns(self) -> list[str]:
        return list(IMAGE_COLUMNS[: self.photos_per_item])

    def mistakes(self, spec: StudySpec) -> Iterator[Mistake]:
        if self.items and self.within:
            yield f"blocks.{self.key}.within", "Your items say what is compared. Remove `within`."
        first_place: dict[Hashable, int] = {}
        for number, names in enumerate(self.items, start=1):
            place = f"blocks.{self.key}.items.{number}"
            if not len(names) == len(set(names)) == self.photos_per_item:
                yield place, f"Name {self.photos_per_item} different photos."
            elif (first := first_place.setdefault(self.stored_order(names), number)) != number:
                yield place, f"This is item {first} again, as positions are drawn. Remove one."

    # What its items are.

    def photo_columns(self) -> list[str]:
        own = "image" if self.items else self.within
        return [*super().photo_columns(), *([own] if own else [])]

    def stored_order(self, photos: Sequence[Any]) -> tuple[Any, ...]:
        """The same for every order in which an item can be shown."""
        return (*photos[: self.references], *sorted(photos[self.references :]))

    def items_from(self, photos: Sequence[int]) -> list[Item]:
        """The different items that these two or three photos make."""
        turns = range(len(photos) if self.references else 1)
        return [self.stored_order([*photos[turn:], *photos[:turn]]) for turn in turns]

    def groups(self, photos: Sequence[Candidate]) -> list[list[int]]:
        """The ids of photos that may be compared. One without a value for `within` is in none."""
        groups: dict[str, list[int]] = {}
        for photo in photos:
            if value := plain_name(photo.columns[self.within]) if self.within else "all":
                groups.setdefault(value, []).append(photo.id)
        return [group for group in groups.values() if len(group) >= self.photos_per_item]

    def listed(self, photos: Sequence[Candidate]) -> list[list[Candidate]]:
        """Those of the researcher's items whose photos are all among these."""
        by_name = {photo.columns["image"]: photo for photo in photos}
        names, found = PhotoNames(by_name), {}
        for item in self.items:
            meant = [names.matching(name) for name in item]
            if all(len(each) == 1 for each in meant):
                whole = self.stored_order([each[0] for each in meant])
                found[whole] = [by_name[name] for name in whole]
        return [item for whole, item in found.items() if len(set(whole)) == len(whole)]

    def most_items(self, photos: Sequence[Candidate]) -> int:
        if self.items:
            return len(self.listed(photos))
        sets = sum(comb(len(group), self.photos_per_item) for group in self.groups(photos))
        return sets * len(self.items_from(range(self.photos_per_item)))

    def usual_items(self, photos: Sequence[Candidate]) -> int:
        most = self.most_items(photos)
        return most if self.items else min(most, USUAL_COMPARISONS_PER_PHOTO * len(photos))

    def new_items(
        self, photos: Sequence[Candidate], wanted: int, in_use: Collection[Item], random: Random
    ) -> list[NewItem]:
        if self.items:
            own = [self.stored_order([photo.id for photo in item]) for item in self.listed(photos)]
            random.shuffle(own)
            return [NewItem(item) for item in own if item not in in_use]
        # An item with a withdrawn photo connects nothing, and is not dealt again.
        present = {photo.id for photo in photos}
        usable = [item for item in in_use if present.issuperset(item)]
        sampler = Sampler(self.photos_per_item, self.items_from, usable, random)
        return [NewItem(item) for item in islice(sampler.items(self.groups(photos)), wanted)]

    def order_shown(self, photos: Sequence[int], random: Random) -> Sequence[int]:
        options = photos[self.references :]
        return [*photos[: self.references], *random.sample(options, len(options))]

    # What its page asks, and how the answer is stored.

    def usual_question(self) -> str:
        """In the active language, for a block without a text."""
        raise NotImplementedError

    def fields(self, spec: StudySpec) -> list[Field]:
        question = self.text.get(str(get_language())) or self.usual_question()
        places = [(str(n + 1), "") for n in range(self.references, self.photos_per_item)]
        return [built_in(spec, "chosen", "choice", question, places)]

    def answer(self, values: dict[str, Any]) -> dict[str, Any]:
        """`chosen` is the photo's place on the page, from 1. The export gives its path."""
        return {"answers": values | {"chosen": int(values["chosen"])}}

    def columns(self, spec: StudySpec) -> list[Variable]:
        further = [
            kept("image_2", "The second photo on the page. `image` is the first."),
            kept("image_3", "The third photo on the page."),
        ]
        return [*further[: self.photos_per_item - 1], kept("chosen", "The photo that they chose.")]

    # What a simulated person sends.

    def simulated_appeal(self, photos: Sequence[int]) -> list[float]:
        """For each photo that can be chosen, how much speaks for it in a made-up world that is
        the same for every simulated person."""
        raise NotImplementedError

    def simulated(self, spec: StudySpec, trial: "Trial", person: SimulatedPerson) -> dict[str, Any]:
        shown = list(filter(None, [trial.photo_id, trial.photo_2_id, trial.photo_3_id]))
        care = CARE * max(0, 1 + CARE_SPREAD * person.ability)
        # With Gumbel noise, the odds between two photos are logistic in their difference.
        felt = [
            care * appeal - log(person.random.expovariate(1))
            for appeal in self.simulated_appeal(shown)
        ]
        return {"chosen": str(self.references + felt.index(max(felt)) + 1)}


def simulated_likeness(photo: int, other: int) -> float:
    """Minus the squared distance between two photos on a made-up map of two dimensions."""
    draws = [Random(f"{each} place") for each in (photo, other)]
    return -(dist(*([draw.gauss(0, 1), draw.gauss(0, 1)] for draw in draws)) ** 2)
