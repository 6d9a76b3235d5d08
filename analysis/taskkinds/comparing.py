"""What the report's sides of `pair`, `odd_one_out` and `most_like` share."""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar, cast

import numpy as np
import pandas as pd

from analysis.report.chosen import typed_choices
from analysis.report.number_formats import count, decimal, size_range, some
from analysis.stats import model_agreement
from analysis.stats.choices import Ceiling, Choices, noise_ceiling
from analysis.stats.inference import FEWEST_IN_GROUP, codes
from analysis.stats.model_agreement import Beside
from analysis.stats.stability import SETTLED, Stability, expected_stability, unknowns
from analysis.taskkinds.base import Implied, PlanOptions, TaskTwin, Treated
from analysis.tidy.choices import choice_rows
from labelling.assignment.candidates import candidates
from labelling.assignment.runs import find_run
from labelling.design import StudySpec
from labelling.design.spec import block_class
from labelling.models import Run, Study
from labelling.taskkinds import TaskKind
from labelling.taskkinds.base import ONE_STRATUM
from labelling.taskkinds.comparing import Comparison

USUAL_PHOTOS = 100
# For `plan`: how two people's votes correlate where they agree little, and where they agree well.
AGREEMENT = {"little": 0.05, "well": 0.2}


class ComparisonTwin(TaskTwin):
    """In its rows, `place` is that of the chosen photo on the page, from 1."""

    block: Comparison
    task: ClassVar[str]
    result: ClassVar[str]
    """What the answers make: a ranking or a map."""
    instruction: ClassVar[str]
    """What people chose, for Methods."""

    def typed(self, rows: pd.DataFrame) -> pd.DataFrame:
        return typed_choices(self.export, self.block, rows)

    def choices_in(self, rows: pd.DataFrame) -> Choices:
        known = (
            rows if self.export.names_people else rows.drop(columns="participant", errors="ignore")
        )
        return Choices.of(known, self.block.image_columns, self.block.references)

    @cached_property
    def choices(self) -> Choices:
        """In the order of `answers`."""
        return self.choices_in(self.answers)

    @cached_property
    def ceiling(self) -> Ceiling:
        return noise_ceiling(self.choices_in(pd.concat([self.answers, self.trials("repeat")])))

    def stability_sentence(self, stability: Stability) -> str:
        return stability.in_words(self.result, "people" if self.export.names_people else "answers")

    def across_treatments(self, rows: pd.DataFrame) -> Treated | None:
        treatments = rows.drop_duplicates("participant")["treatment"]
        if treatments.nunique() < 2 or treatments.value_counts().min() < FEWEST_IN_GROUP:
            return None
        seen = rows.melt("treatment", self.block.image_columns, value_name="photo")
        if seen.groupby("photo")["treatment"].nunique().max() < 2:
            return None
        choices = Choices.of(rows, self.block.image_columns, self.block.references)
        return self._treated(rows, choices, codes(treatments))

    def _treated(self, rows: pd.DataFrame, choices: Choices, of_person: np.ndarray) -> Treated:
        """`of_person` has each person's treatment as a number."""
        raise NotImplementedError

    def vectors(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The options are sorted by name, so that an item is the same however it was shown."""
        shown, references = rows[self.block.image_columns].to_numpy(str), self.block.references
        options = np.sort(shown[:, references:], axis=1)
        items = ["\n".join(names) for names in np.hstack([shown[:, :references], options])]
        return pd.DataFrame(options == rows["chosen"].to_numpy(str)[:, None], items, dtype=float)

    def beside_people(self, model: pd.DataFrame) -> Iterator[Beside]:
        vectors = self.vectors(self.main), self.vectors(model)
        yield model_agreement.overlap("Same choice as a person", *vectors)

    def procedure(self) -> Iterator[str]:
        photos, noun = some(len(self.choices.names), "photo"), self.block.item_noun
        each = size_range(self.main["participant"], noun)
        yield (
            f"{f'Each saw {each}' if self.export.names_people else f'They saw {noun}s'} from "
            f"{photos}, and chose {self.instruction}."
        )
        if self.block.text:
            yield f"The question was: “{self.block.text.english}”"

    @classmethod
    def implied(cls, key: str, table: pd.DataFrame) -> Implied:
        block = block_class(cls.task).model_construct(key=key, task=cls.task)
        return Implied(cast(TaskKind, block))

    @classmethod
    def stability_of(cls, choices: Choices, seed: int) -> Stability:
        raise NotImplementedError

    @classmethod
    def plan(cls, spec: StudySpec, block: TaskKind, options: PlanOptions) -> dict[str, str]:
        photos = _photos(spec, cast(Comparison, block), options.study)
        answers = sum(arm.quota for arm in spec.arms) * block.trials_each(spec)
        rows = super().plan(spec, block, options)
        shown = answers * block.photos_per_item / photos
        rows[f"Times that each of {photos:,} photos is shown"] = count(shown)
        # An answer is a vote on each photo of a pair, or on each pair that an option stands for.
        votes = answers * (block.photos_per_item - cast(Comparison, block).references)
        for how, agreement in AGREEMENT.items():
            value = expected_stability(agreement, votes / unknowns(photos, block.photos_per_item))
            rows[f"Stability of the {cls.result}, if people agree {how}"] = decimal(value)
        return rows

    @classmethod
    def plan_note(cls, spec: StudySpec, block: TaskKind, options: PlanOptions) -> str:
        if options.study:
            run, own = find_run(options.study), cast(Comparison, block)
            rows = choice_rows(run, own).query("trial_type == 'main'")
            if len(rows):
                choices = Choices.of(rows, own.image_columns, own.references)
                mode = "" if run.mode == Run.Mode.REAL else f", from {run.mode} answers"
                stability = cls.stability_of(choices, spec.analysis.seed)
                return f"So far in {block.key}{mode}: {stability.in_words(cls.result)}"
        return (
            f"Stability is the correlation to expect with the {cls.result} from another study of "
            f"this size, and {SETTLED} counts as settled. With answers, plan measures it."
        )


def _photos(spec: StudySpec, block: Comparison, study: Study | None) -> int:
    """How many the block compares."""
    if block.items:
        return len({name for item in block.items for name in item})
    if study is None:
        return USUAL_PHOTOS
    photos = candidates(study.collection, spec, block, to_count=True)[ONE_STRATUM]
    return max(block.photos_per_item, sum(map(len, block.groups(photos))))
