"""The main findings on photos whose class is known, in a few sentences."""

from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from analysis.report.elements import Element, Unavailable
from analysis.report.number_formats import listed, p_is, percent, sample_size, some, span
from analysis.report.results import Results
from analysis.report.sections import classifiers, culture, factors, groups, machines
from analysis.stats.inference import ALPHA


def of_accuracy(results: Results) -> Iterator[Element]:
    yield _accuracy(results)
    # In a table from elsewhere, no model is the reference, and error consistency has a section.
    of_machines = [machines.finding, machines.consistency_finding]
    if results.export.folder.is_one_table:
        of_machines = [machines.finding] if len(results.machine_labels) == 1 else []
    for finding in (
        *of_machines,
        classifiers.shortcut_finding,
        culture.finding,
        factors.finding,
        groups.finding,
    ):
        # The finding's own section says why it is absent.
        with suppress(Unavailable):
            yield finding(results)


def _accuracy(results: Results) -> str:
    overall, test = results.accuracy.iloc[0], results.against_chance.iloc[0]
    size = sample_size(overall["n"], overall["participants"])
    if not results.export.names_people:
        size = some(overall["n"], "answer")
    text = (
        f"In {size}, people named the right class for {percent(overall['accuracy'])} of the photos"
    )
    if pd.notna(overall["robust_ci_low"]):
        text += (
            f" (95% interval {span(overall['robust_ci_low'], overall['robust_ci_high'], percent)})"
        )
    chance = percent(test["chance"])
    why = "" if chance == percent(results.chance) else " " + _why_chance_differs(results)
    if pd.isna(test["p_holm"]) or not results.enough_people:
        return f"{text}. Chance is {chance}.{why}"
    side = "above" if test["difference"] > 0 else "below"
    verdict = f"That is {side}" if test["p_holm"] < ALPHA else "That cannot be told from"
    return f"{text}. {verdict} chance, {chance} ({p_is(test['p_holm'])}).{why}"


def _why_chance_differs(results: Results) -> str:
    """From one in the number of classes, which the figures draw."""
    answers, reasons = results.answers, []
    seen = answers.groupby(["participant", "true_class"], observed=True).size().unstack()
    seen = seen.reindex(columns=results.classes).fillna(0)
    if (seen.nunique(axis=1) > 1).any():
        reasons.append("a person did not always see the classes equally often")
    if not answers["label"].isin(results.classes).all():
        reasons.append("a trial in which no class was named counts as wrong")
    return f"Chance is not {percent(results.chance)} here, because {listed(reasons)}."
