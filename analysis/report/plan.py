"""What a study's quotas need and give, as a table to read before recruiting."""

from collections.abc import Sequence

import pandas as pd

from analysis.report import experiment_plan
from analysis.report.number_formats import UNKNOWN, count
from analysis.report.plan_defaults import EFFECT_SIZE, SHARES
from analysis.stats.planning import Assumptions
from analysis.taskkinds.base import PlanOptions, twin_class
from labelling.design import StudySpec
from labelling.design.lifecycle import resized
from labelling.lib.errors import Refusal
from labelling.models import Study
from labelling.taskkinds import blocks_of, trials_each


def plan_quotas(
    spec: StudySpec,
    study: Study | None = None,
    quotas: Sequence[int] | None = None,
    judgements: int | None = None,
    conditions: int | None = None,
    effect_size: float = EFFECT_SIZE,
    **given: float,
) -> tuple[pd.DataFrame, list[str]]:
    """The table and its notes. `given` has those of the `SHARES` that are not the defaults."""
    shares = {name: default for name, (default, _) in SHARES.items()} | given
    assumed = Assumptions(
        shares["accuracy"], shares["person_icc"], shares["photo_icc"], shares["effect_icc"]
    )
    options = PlanOptions(
        assumed, shares["difference"], shares["test_share"], study, conditions, effect_size
    )
    specs = [resized(spec, quota, judgements) for quota in quotas or ()]
    specs = specs or [resized(spec, None, judgements)]
    return plan(specs, options), plan_notes(spec, options)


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
