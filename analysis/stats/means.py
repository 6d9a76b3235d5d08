"""Means per person, and their tables by arm and class."""

from collections.abc import Iterator, Sequence

import pandas as pd

from analysis.stats.inference import SHARE, infer, mean_of_people

ALL = "all"


def with_margin(
    answers: pd.DataFrame, column: str, keys: Sequence[str]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """All the answers, then those of each key, even where there are none."""
    yield ALL, answers
    for key in keys:
        yield key, answers[answers[column] == key]


def mean_table(
    answers: pd.DataFrame,
    column: str,
    arms: Sequence[str],
    classes: Sequence[str],
    name: str | None = None,
    limits: tuple[float, float] = SHARE,
) -> pd.DataFrame:
    """The mean of the participants' means of `column`, per arm and true class, with margins.

    `ci_*` is the t interval over participants. `robust_ci_*` also allows for shared photos.
    Both stop at `limits`, the ends of the scale, and are missing where nothing varies.
    """
    rated = answers.filter(["participant", "arm", "image", "picture", "true_class", column]).dropna(
        subset=column
    )
    rows = []
    for true_class, of_class in with_margin(rated, "true_class", classes):
        for arm, cell in with_margin(of_class, "arm", arms):
            mean = mean_of_people(cell, cell[column])
            plain, robust = infer(mean, photos=False).within(limits), infer(mean).within(limits)
            rows.append(
                {
                    "arm": arm,
                    "true_class": true_class,
                    "participants": cell["participant"].nunique(),
                    "n": len(cell),
                    name or column: mean.value,
                    "ci_low": plain.low,
                    "ci_high": plain.high,
                    "robust_ci_low": robust.low,
                    "robust_ci_high": robust.high,
                }
            )
    return pd.DataFrame(rows)


def person_means(answers: pd.DataFrame, column: str, classes: Sequence[str]) -> pd.DataFrame:
    """A row per participant: their mean of `column` over `all` photos, and on each class."""
    by_class = answers.groupby(["participant", "true_class"], observed=True)[column].mean()
    table = by_class.unstack().reindex(columns=list(classes))
    table.insert(0, ALL, answers.groupby("participant", observed=True)[column].mean())
    return table.astype(float)
