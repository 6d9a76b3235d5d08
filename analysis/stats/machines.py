"""People beside classifiers, on the same photos."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import special

from analysis.stats.agreement import error_consistency
from analysis.stats.inference import SIGNED, infer, mean_of_people

COLUMNS = [
    *("classifier", "n", "human_accuracy", "machine_accuracy", "only_human", "only_machine"),
    *("difference", "ci_low", "ci_high", "p", "mcnemar_p", "error_consistency"),
    *("error_consistency_ci_low", "error_consistency_ci_high"),
    *("robust_ci_low", "robust_ci_high", "robust_p", "participants"),
]


def machine_labels(answers: pd.DataFrame, predictions: pd.DataFrame) -> dict[str, pd.Series]:
    """Each classifier's label for the photo of each answer; missing where it gave none."""
    photo_of_answer, images = pd.factorize(answers["image"])
    photo = pd.Index(images).astype(str).get_indexer(pd.Index(predictions["image"]))
    classifier, names = pd.factorize(predictions["classifier"])
    label, labels = pd.factorize(predictions["label"])
    # By classifier and photo, the label's place in `labels`, or -1.
    given, judged = np.full((len(names), len(images)), -1), photo >= 0
    given[classifier[judged], photo[judged]] = label[judged]
    texts = pd.Index(labels).astype(str).array
    return {
        str(name): pd.Series(texts.take(own[photo_of_answer], allow_fill=True), answers.index)
        for name, own in zip(names, given, strict=True)
    }


def is_right(answers: pd.DataFrame, labels: pd.Series) -> pd.Series:
    """1 where `labels` names the true class, 0 where not, and missing where it is."""
    return labels.eq(answers["true_class"].astype(str)).astype(float).where(labels.notna())


def mcnemar_p(only_first: int, only_second: int) -> float:
    """The exact binomial test on discordant answers. Naive: it takes answers as independent."""
    total = only_first + only_second
    if not total:
        return math.nan
    return min(1.0, 2 * float(special.bdtr(min(only_first, only_second), total, 0.5)))


def human_vs_machine(answers: pd.DataFrame, labels_of: Mapping[str, pd.Series]) -> pd.DataFrame:
    """A row for each classifier of `machine_labels`, on the answers whose photo it labelled.

    `difference` is machine minus human, with a t interval and test over participants.
    """
    answers = answers.filter(["participant", "image", "picture", "true_class", "correct"])
    answers = answers.astype({"true_class": str})
    rows = []
    for classifier, labels in labels_of.items():
        right = is_right(answers, labels).dropna()
        if len(right):
            rows.append((classifier, *_compare(answers.loc[right.index], right.to_numpy())))
    return pd.DataFrame(rows, columns=COLUMNS)


def _compare(answers: pd.DataFrame, machine: np.ndarray) -> tuple[float, ...]:
    human = answers["correct"].to_numpy(float)
    only_human, only_machine = int((human > machine).sum()), int((machine > human).sum())
    difference = mean_of_people(answers, machine - human)
    plain = infer(difference, photos=False).within(SIGNED)
    robust = infer(difference).within(SIGNED)
    consistency = infer(error_consistency(answers, machine)).within(SIGNED)
    return (
        len(answers),
        mean_of_people(answers, human).value,
        mean_of_people(answers, machine).value,
        *(only_human, only_machine, plain.value, plain.low, plain.high, plain.p()),
        mcnemar_p(only_human, only_machine),
        *(consistency.value, consistency.low, consistency.high),
        *(robust.low, robust.high, robust.p()),
        answers["participant"].nunique(),
    )
