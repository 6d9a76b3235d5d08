"""The plan of a classify block in which everybody gets as many test photos of each class."""

import math

from analysis.report.number_formats import count, decimal, power
from analysis.stats.planning import WANTED_POWER, Assumptions, Design, precisions
from labelling.assignment.allotment import strata_of
from labelling.design import StudySpec
from labelling.taskkinds import TaskKind, blocks_of

MARGINS = {"overall": "overall", "arm": "of an arm", "cell": "of an arm on one class"}
TESTS = {"overall": "above chance", "between_arms": "between two arms", "home": "home advantage"}


def design_of(spec: StudySpec, block: TaskKind | None = None) -> Design:
    block = block or blocks_of(spec)[0]
    homes = [spec.class_keys.index(arm.home_class) if arm.home_class else None for arm in spec.arms]
    quotas, per_class = [arm.quota for arm in spec.arms], max(block.strata(spec).values())
    return Design(quotas, homes, len(spec.classes), per_class, block.judgements_each(spec))


def note(assumed: Assumptions) -> str:
    return (
        "Margins and differences are in percentage points. Tests are two-sided at 5%, and "
        f"corrected as in the report. Assumed: an accuracy of {assumed.accuracy:.0%}, with "
        f"{assumed.person:.0%} of the variance between people and {assumed.photo:.0%} between "
        "photos."
    )


def rows(
    spec: StudySpec, block: TaskKind, assumed: Assumptions, difference: float, test_share: float
) -> dict[str, str]:
    needed = max(stratum.items_needed(spec) for stratum in strata_of(spec, block).values())
    found = precisions(design_of(spec, block), assumed)
    rows = {
        "Test photos of each class": count(needed),
        "Test photos in all": count(needed * len(spec.classes)),
        f"Photos of each class to import, at {test_share:.0%} test": count(
            math.ceil(round(needed / test_share, 6))
        ),
    }
    for key, title in MARGINS.items():
        if key in found and (key != "arm" or len(spec.arms) > 1):
            rows[f"95% margin of the accuracy {title}"] = (
                f"±{decimal(min(found[key].margin, 1) * 100, 1)}"
            )
    tests = {title: found[key] for key, title in TESTS.items() if key in found}
    for title, test in tests.items():
        rows[f"Power for {difference * 100:g} points: {title}"] = power(test.power(difference))
    for title, test in tests.items():
        # With very few people, not even a difference of 100 points would be found.
        text = decimal(test.detectable * 100, 1) if test.detectable <= 1 else "none"
        rows[f"Found with {WANTED_POWER:.0%} power: {title}"] = text
    return rows
