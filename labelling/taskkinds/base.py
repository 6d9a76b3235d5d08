"""What every task says about itself. No task reads or writes the database."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from random import Random
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, cast

from labelling.design import StudySpec, Text
from labelling.design.fields import Field
from labelling.design.spec import ArmSpec, BlockSpec, Photos
from labelling.design.variables import Variable

if TYPE_CHECKING:
    from labelling.models import Trial

ONE_STRATUM = ""
USUAL_TRIALS = 20


class Candidate(NamedTuple):
    """A photo that a block may use."""

    id: int
    has_class: bool
    truth: str
    """The key of its class in the study, or empty."""
    columns: dict[str, str]
    """Those that the block names in `photo_columns`."""


class Contents(NamedTuple):
    """What a collection holds, for a template to be fitted to."""

    classes: Sequence[str] = ()
    ingredients: Iterable[str] = ()
    """Of each photo, as stored. Fetched only if it is read."""


class NewItem(NamedTuple):
    photos: tuple[int, ...]
    truth: str = ""


class SimulatedPerson(NamedTuple):
    arm: ArmSpec
    ability: float
    """Standard normal."""
    random: Random


class TaskKind(BlockSpec):
    """A block of the study file, with the rules of its task. Each task's module has a `Block`."""

    photos_per_item: ClassVar[int] = 1
    item_noun: ClassVar[str] = "photo"
    template: ClassVar[str] = "trial"
    """Its page in templates/labelling/."""

    # How a template is fitted to a collection.

    def fit_to(self, spec: StudySpec, contents: Contents) -> None:
        """Fills in, in the block or in the study, what the template had to leave open."""

    def usual_items(self, photos: Sequence[Candidate]) -> int:
        """How many items of one stratum the quota is sized for."""
        return self.most_items(photos)

    # What its items are.

    def usual_photos(self, some_unlabelled: bool) -> Photos:
        """The value of `photos` where the file gives none."""
        return "all"

    def photo_columns(self) -> list[str]:
        """The photos' columns that it needs to know."""
        return list(self.where)

    @property
    def most_judgements(self) -> int:
        """Of an item that is dealt again while its answer is in doubt. 0 if none is."""
        return 0

    def strata(self, spec: StudySpec) -> dict[str, int]:
        """How many trials each person gets from each stratum of items."""
        return {ONE_STRATUM: self.trials or USUAL_TRIALS}

    def trials_each(self, spec: StudySpec) -> int:
        return sum(self.strata(spec).values())

    def trials_after_practice(self, spec: StudySpec) -> int:
        return self.trials_each(spec) + self.checks + self.repeats

    def by_stratum(
        self, spec: StudySpec, photos: Sequence[Candidate]
    ) -> dict[str, list[Candidate]]:
        """The photos that it uses, by stratum."""
        return {ONE_STRATUM: list(photos)}

    def most_items(self, photos: Sequence[Candidate]) -> int:
        """How many different items the photos of one stratum can make."""
        return len(photos)

    def new_items(
        self,
        photos: Sequence[Candidate],
        wanted: int,
        in_use: Collection[tuple[int, ...]],
        random: Random,
    ) -> list[NewItem]:
        """Items of one stratum that are not in use yet: `wanted` or more, if there are as many."""
        items = [NewItem((photo.id,), photo.truth) for photo in photos if (photo.id,) not in in_use]
        random.shuffle(items)
        return items

    def order_shown(self, photos: Sequence[int], random: Random) -> Sequence[int]:
        """An item's photos in the order of one trial's page."""
        return photos

    # What its page asks.

    def fields(self, spec: StudySpec) -> list[Field]:
        """Worded in the active language."""
        raise NotImplementedError

    def fields_in_order(
        self, fields: list[Field], class_order: Sequence[str], factor_order: Sequence[str]
    ) -> list[Field]:
        """The fields as one participant gets them."""
        return fields

    def needed_texts(self, spec: StudySpec) -> Iterator[tuple[str, Text]]:
        """By place, the texts without which its page makes no sense."""
        return iter(())

    # How an answer is stored, scored and exported.

    def answer(self, values: dict[str, Any]) -> dict[str, Any]:
        """The page's values as fields of a Trial. What has no field goes into `answers`."""
        return {"answers": values}

    def response(self, trial: "Trial") -> Hashable:
        """The heart of an answer. Giving the same on every trial raises a flag."""
        return str(trial.answers)

    def is_correct(self, trial: "Trial") -> bool | None:
        """None where there is no truth."""
        return None

    def columns(self, spec: StudySpec) -> list[Variable]:
        """Its columns of the table `responses`. Those that a Trial has no field for are read
        from its `answers`."""
        raise NotImplementedError

    # What a simulated person sends.

    def simulated(self, spec: StudySpec, trial: "Trial", person: SimulatedPerson) -> dict[str, Any]:
        """By field, as a browser would post it. Fields that are left out are filled at random."""
        return {}


def blocks_of(spec: StudySpec) -> list[TaskKind]:
    return cast(list[TaskKind], spec.all_blocks)


def block_named(spec: StudySpec, key: str) -> TaskKind:
    return next(block for block in blocks_of(spec) if block.key == key)


def trials_each(spec: StudySpec) -> int:
    """A person's main trials, if they get all blocks."""
    return sum(block.trials_each(spec) for block in blocks_of(spec))
