"""What a study's quotas need and give, as a table to read before recruiting."""

from collections.abc import Sequence

import pandas as pd

from analysis.report import experiment_plan
from analysis.report.number_formats import UNKNOWN, count
from analysis.taskkinds.base import PlanOptions, twin_class
from labelling.design import StudySpec
from labelling.lib.errors import Refusal
from labelling.taskkinds import blocks_of, trials_each


def plan(specs: Sequence[StudySpec], options: PlanOptions) -> pd.DataFrame:
    """A column of text for each design, headed by its quota."""
    assumed = options.assumed
    if not 0 < assumed.accuracy < 1:
        raise Refusal("At an accuracy of 0 or 1 nothing varies. Give one in between, such as 0.5.")
    if not (options.difference and options.test_share):
        raise Refusal("The difference and the test share must be above 0. Raise them.")
    if not 0 < options.effect_size <= 10:
        raise Refusal("Give an effect size above 0 and up to 10, such as 0.2.")
    if assumed.person + assumed.photo + 2 * assumed.effect >= 1:
        raise Refusal("People and photos cannot hold all of the variance. Lower their shares.")
    columns = {_quota(spec): _column(spec, options) for spec in specs}
    rows = max(columns.values(), key=len)
    return pd.DataFrame(columns, index=list(rows)).fillna(UNKNOWN)


def _quota(spec: StudySpec) -> str:
    quotas = sorted({arm.quota for arm in spec.arms})
    return " to ".join(map(count, dict.fromkeys([quotas[0], quotas[-1]])))


def _column(spec: StudySpec, options: PlanOptions) -> dict[str, str]:
    people, blocks = sum(arm.quota for arm in spec.arms), blocks_of(spec)
    rows = {"Participants": count(people), "Answers": count(people * trials_each(spec))}
    for block in blocks:
        heading = f"{block.key}: " if len(blocks) > 1 else ""
        own = twin_class(block.task).plan(spec, block, options)
        rows |= {heading + label: text for label, text in own.items()}
    return rows | experiment_plan.rows(spec, options)


def plan_notes(spec: StudySpec, options: PlanOptions) -> list[str]:
    """What the blocks' rows assume."""
    notes = [twin_class(block.task).plan_note(spec, block, options) for block in blocks_of(spec)]
    notes.append(experiment_plan.note(spec, options))
    return list(dict.fromkeys(filter(None, notes)))
