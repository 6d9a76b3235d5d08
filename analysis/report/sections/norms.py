"""The photos' mean ratings, how reliable they are, and how the scales go together."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from analysis.report import charts
from analysis.report.elements import Element, Figure, Gallery, Notice, Table
from analysis.report.number_formats import (
    count,
    decimal,
    listed,
    percent,
    size_range,
    some,
    with_span,
    with_spans,
)
from analysis.report.rated import WANTED_RELIABILITIES, RatedScale
from analysis.report.sections import shared
from analysis.stats import ratings
from analysis.stats.frames import stacked
from analysis.stats.inference import NO_VARIANCE
from analysis.stats.variance import MOST_FOR_REML

# Only this many scales get figures and galleries of their own. The tables have them all.
SCALES_PICTURED = 6
GALLERY, NORMS_PRINTED = 6, 12
MEASURES = {
    "var_image": "Variance between photos",
    "var_participant": "Variance between people",
    "var_residual": "Residual variance",
    "icc_single": "Reliability of one rating, ICC(2, 1)",
    "icc_mean": "Reliability of a photo's mean, ICC(2, k)",
    "icc_single_consistency": "One rating, leniency aside, ICC(3, 1)",
    "icc_mean_consistency": "A photo's mean, leniency aside, ICC(3, k)",
    "split_half": "Split-half reliability",
    "raters_per_photo": "Raters per photo (k)",
    "retest": "Retest correlation",
    "retest_pairs": "Ratings given twice",
    **{f"raters_for_{own}": f"Raters for a reliability of {own}" for own in WANTED_RELIABILITIES},
}


def finding(scale: RatedScale) -> str:
    means, reliability = scale.photos["mean"], scale.reliability
    sentence = (
        f"{scale.name}: the means of {some(len(means), 'photo')} ranged from "
        f"{decimal(means.min())} to {decimal(means.max())}, with "
        f"{size_range(scale.answers['image'], 'rater')} each."
    )
    if np.isnan(reliability["icc_mean"]):
        return sentence
    sentence += f" Their reliability is {decimal(reliability['icc_mean'])}"
    if np.isnan(needed := reliability["raters_for_0.8"]):
        return f"{sentence}: the photos differ no more than chance would make them."
    return f"{sentence}; 0.80 takes {some(int(needed), 'rater')} for each photo."


def norms(scales: Sequence[RatedScale]) -> Iterator[Element]:
    for scale in scales[:SCALES_PICTURED]:
        photos = scale.photos
        yield Figure(
            f"norms-{scale.in_file_names}",
            f"{scale.name}: the photos' means, with 95% intervals",
            f"Half of the photos have a mean between {decimal(photos['mean'].quantile(0.25))} and "
            f"{decimal(photos['mean'].quantile(0.75))}.",
            charts.ranked(shared.points(photos, "mean"), "Photos, in order", scale.name),
        )
    table = stacked({scale.key: scale.norms for scale in scales}, "scale")
    names = scales[0].export.names
    shown = {
        "Scale": table["scale"].map({scale.key: scale.name for scale in scales}),
        "Arm": table["arm"].map({arm: names.arm_name(arm) for arm in table["arm"].unique()}),
        "Photo": table["image"],
        "Raters": table["n"].map(count),
        "Mean (95% interval)": with_spans(table, "mean"),
        "SD": table["sd"].map(decimal),
    }
    printed = pd.DataFrame(shown).drop(columns=[] if len(scales[0].export.arms) > 1 else ["Arm"])
    note = "Intervals are over each photo's raters."
    if (table["sd"] ** 2 <= NO_VARIANCE).any():
        note += " Where these all gave the same rating, the spread is taken from all photos."
    yield Table("norms", "Norms", table, printed, note, NORMS_PRINTED, grouped=True)


def galleries(scales: Sequence[RatedScale]) -> Iterator[Element]:
    for scale in scales[:SCALES_PICTURED]:
        photos = scale.photos
        # One rater's extreme answer should not outrank a photo that many have rated.
        photos = photos[photos["n"] >= photos["n"].median() / 2]
        size = min(GALLERY, len(photos) // 2)
        for name, what, order in (
            ("highest", "the highest means", -photos["mean"]),
            ("lowest", "the lowest means", photos["mean"]),
            ("disputed", "the largest standard deviations", -photos["sd"][photos["sd"] > 0]),
        ):
            chosen = photos.loc[order.nsmallest(size * 4).index]
            captions = {
                image: f"Mean {decimal(mean)}, SD {decimal(sd)}\n{some(n, 'rater')}\n{image}"
                for image, n, mean, sd in chosen[["n", "mean", "sd"]].itertuples()
            }
            if pictures := shared.pictures(scale.export, pd.Series(captions), size):
                caption = f"{scale.name}: the {'most ' * (name == 'disputed')}{name} photos"
                yield Gallery(
                    f"{name}-{scale.in_file_names}", caption, f"They have {what}.", pictures
                )


def reliability(scales: Sequence[RatedScale]) -> Iterator[Element]:
    fitted = [scale for scale in scales if scale.reliability["icc_single"] >= 0]
    if unknown := [scale.name for scale in scales if scale not in fitted]:
        yield Notice(
            f"The reliability of {listed(unknown)} is unknown. It needs ratings that vary, photos "
            "that several people have rated, and people who have rated several photos."
        )
    if any(scale.components.method != "REML" for scale in scales):
        yield Notice(
            f"With more than {count(MOST_FOR_REML)} photos and as many people, the variances are "
            "estimated by the method of moments. At this size it differs little from REML."
        )
    if fitted:
        yield _variance_figure(fitted)
    rows = [(scale.key, *measure) for scale in scales for measure in scale.reliability.items()]
    table = pd.DataFrame(rows, columns=["scale", "measure", "value"])
    whole = table["measure"].str.startswith(("raters_for", "retest_pairs"))
    shown = {
        "Scale": table["scale"].map({scale.key: scale.name for scale in scales}),
        "Measure": table["measure"].map(MEASURES),
        "Value": table["value"].map(count).where(whole, table["value"].map(decimal)),
    }
    note = (
        "A person's leniency counts as error, unless set aside. Set it aside only if all photos "
        "had the same raters. k is the harmonic mean."
    )
    yield Table("reliability", "Reliability", table, pd.DataFrame(shown), note, grouped=True)


def _variance_figure(scales: Sequence[RatedScale]) -> Figure:
    fits = [scale.components for scale in scales]
    parts = pd.DataFrame(
        [(fit.image, fit.participant, fit.residual) for fit in fits],
        columns=["The photo", "The person", "Their own taste, and noise"],
    )
    parts = parts.div(parts.sum(axis=1), axis=0)
    photo, person, _ = parts.iloc[0]
    return Figure(
        "variance",
        "What a rating depends on",
        f"For {scales[0].name}, {percent(photo)} of the variance lies between photos, and "
        f"{percent(person)} between people.",
        charts.bars(
            [scale.name for scale in scales],
            dict(parts.items()),
            "Share of the variance",
            percent=True,
            stacked=True,
        ),
    )


def correlations(scales: Sequence[RatedScale]) -> Iterator[Element]:
    table = ratings.correlations({scale.key: scale.photos["mean"] for scale in scales})
    if table["r"].isna().all():
        return
    names = {scale.key: scale.name for scale in scales}
    top = table.loc[table["r"].abs().idxmax()]
    sentence = (
        f"The photos' means on {names[top['first']]} and {names[top['second']]} correlate at "
        f"{with_span(top['r'], top['ci_low'], top['ci_high'])}."
    )
    if len(scales) > 2:
        grid = table.pivot(index="first", columns="second", values="r").T
        grid = grid.reindex(list(names)[1:], columns=list(names)[:-1])
        labels = list(names.values())
        chart = charts.heat_maps({"": grid}, labels[1:], labels[:-1], signed=True)
        sentence += " No other two scales go together more closely."
        yield Figure("scale-correlations", "Correlations between the scales", sentence, chart)
    else:
        yield sentence
    shown = {
        "Scale": table["first"].map(names),
        "With": table["second"].map(names),
        "Photos": table["photos"].map(count),
        "r (95% interval)": with_spans(table, "r"),
    }
    note = (
        "Over the photos' means. Unreliable means weaken a correlation, and the same people "
        "rating both scales can strengthen it."
    )
    caption = "Correlations between the scales"
    yield Table("scale_correlations", caption, table, pd.DataFrame(shown), note, grouped=True)
