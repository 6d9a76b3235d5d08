"""Each photo's probable class, the people who labelled, and classes that look wrong."""

from collections.abc import Iterator
from functools import cached_property

import pandas as pd

from analysis.report import charts
from analysis.report.elements import NOBODY, Element, Figure, Gallery, Notice, Table, Unavailable
from analysis.report.export_reader import Export
from analysis.report.number_formats import count, decimal, part_of, percent, some, with_spans
from analysis.report.sections.shared import pictures, points
from analysis.stats import crowd, raters
from analysis.stats.consensus import consensus, label_errors
from labelling.taskkinds.classify import SURE_ENOUGH

METHOD = (
    "Each photo's consensus came from the model of Dawid and Skene (1979), with priors that draw "
    "each person towards the crowd. Its evidence was discounted for errors that people share."
)
NO_PROBABILITY = (
    "Each photo has one label and there were no checks, so nothing shows how often people are "
    "right. The consensus is that one label, without a probability."
)


class Labelling:
    """One block's labels. True classes are used only to judge the consensus, never to find it."""

    def __init__(self, export: Export, main: pd.DataFrame, checks: pd.DataFrame) -> None:
        self.export, self.classes, self.name = export, export.classes, export.names.class_name
        self.main, self.checks = main, checks[checks["true_class"] != ""]
        self.truth = main[main["true_class"] != ""].groupby("image")["true_class"].first()

    @cached_property
    def table(self) -> pd.DataFrame:
        """The least certain photos first."""
        if self.main.empty:
            raise Unavailable(NOBODY)
        if not self.main["label"].isin(self.classes).any():
            raise Unavailable("No answer names a class, so there is no consensus.")
        table = consensus(self.main, self.classes, self.checks).table
        return table.sort_values(
            "probability", kind="stable", ignore_index=True, na_position="first"
        )

    @property
    def measured(self) -> bool:
        return bool(self.table["probability"].notna().any())

    def findings(self) -> Iterator[Element]:
        if not self.measured:
            yield Notice(NO_PROBABILITY)
            return
        sure = int((self.table["probability"] >= SURE_ENOUGH).sum())
        yield (
            "Taken together, people's labels give each photo a likeliest class, the consensus. "
            f"It is at least {SURE_ENOUGH:.0%} sure for {part_of(sure, len(self.table), 'photo')}. "
            "From the labels alone, we expect it to be right for "
            f"{self.table['probability'].mean():.0%} of all photos."
        )
        if len(known := self._with_truth):
            right = percent(known["right"].mean())
            yield f"Where the true class is known, the consensus is right for {right}."

    def verdicts(self) -> Iterator[Element]:
        table = self.table
        shown = {
            "Photo": table["image"],
            "Consensus": table["label"].map(self.name, na_action="ignore").fillna("none"),
            "Probability": table["probability"].map(percent),
            "Labels": table["n"].map(count),
            "Next most probable": table["runner_up"].map(self.name, na_action="ignore").fillna(""),
        }
        note = "The least certain come first. An answer such as “Can't tell” is no label."
        caption = "Each photo's consensus"
        yield Table("consensus", caption, table, pd.DataFrame(shown), note, rows=10)
        by_class = table.groupby("label")["probability"].agg(photos="size", probability="mean")
        by_class = by_class.reindex(self.classes).fillna({"photos": 0}).astype({"photos": int})
        sizes = {
            "Class": by_class.index.map(self.name),
            "Photos": by_class["photos"].map(count),
            "Mean probability": by_class["probability"].map(percent),
        }
        caption = "The classes by consensus"
        yield Table("consensus_classes", caption, by_class.reset_index(), pd.DataFrame(sizes))
        if not self.measured:
            return
        doubtful = ~(table["probability"] >= SURE_ENOUGH)
        sentence = f"{some(int(doubtful.sum()), 'photo')} stayed under {SURE_ENOUGH:.0%}."
        chart = charts.histogram(table["probability"].dropna(), 20, "Probability", "Photos")
        yield Figure("consensus", "How sure the consensus is", sentence, chart)
        captions = (shown["Consensus"] + "\n" + shown["Probability"]).set_axis(table["image"])
        if found := pictures(self.export, captions[doubtful.to_numpy()]):
            sentence = "The dashboard's page Labels shows them all, and lets you decide each."
            yield Gallery("gallery_doubtful", "The most doubtful photos", sentence, found)

    @cached_property
    def _with_truth(self) -> pd.DataFrame:
        known = self.table[self.table["image"].isin(self.truth.index)]
        return known.assign(right=known["label"] == known["image"].map(self.truth))

    def calibration(self) -> Iterator[Element]:
        if not self.measured or (known := self._with_truth).empty:
            return
        bands = raters.calibration(known["probability"], known["right"])
        shown = {
            "Mean probability": bands["probability"].map(percent),
            "Photos": bands["n"].map(count),
            "Right (95% interval)": with_spans(bands, "accuracy", percent),
        }
        caption = "The consensus against the true class"
        yield Table("consensus_calibration", caption, bands, pd.DataFrame(shown), rows=0)
        gap = decimal(100 * raters.calibration_error(bands), 1)
        series = {"Consensus": (bands["probability"], points(bands, "accuracy"))}
        yield Figure(
            "consensus_calibration",
            caption,
            f"Honest probabilities lie on the dashed line. These are {gap} points off on average.",
            charts.lines(series, "Probability", "Share that is right", percent=True, diagonal=True),
        )

    def people(self) -> Iterator[Element]:
        cells = raters.confusions(self.main, self.table)
        table = raters.raters(self.main, self.checks, self.classes)
        mistakes = cells[(cells["label"] != cells["consensus"]) & cells["label"].isin(self.classes)]
        worst = mistakes.sort_values("count", kind="stable").groupby("participant").last()
        wording = [
            f"took {self.name(verdict)} for {self.name(label)} ({count(times)})"
            for label, verdict, times in worst[["label", "consensus", "count"]].to_numpy()
        ]
        table["confusion"] = table["participant"].map(dict(zip(worst.index, wording, strict=True)))
        shown = {
            "Participant": table["participant"],
            "Answers": table["n"].map(count),
            "Agreement": table["agreement"].map(percent),
            "Commonest confusion": table["confusion"].astype(str).fillna(""),
        }
        if table["checks"].any():
            shown["Checks right"] = table["check_accuracy"].map(percent)
        note = (
            "Agreement is how often others chose the same class. Those who agree least come first."
        )
        alpha = crowd.krippendorff_alpha(crowd.votes(self.main, self.classes).to_numpy())
        if pd.notna(alpha):
            yield f"Krippendorff's alpha is {decimal(alpha)}: 0 is chance, and 1 full agreement."
        yield Table("raters", "Each person's labels", table, pd.DataFrame(shown), note, rows=10)
        yield Table("rater_confusions", "Each person's labels by consensus", cells, rows=0)

    def errors(self) -> Iterator[Element]:
        if self.truth.empty or len(self.classes) < 2:
            return
        machines = self.export.folder.table("predictions", ["classifier", "image", "label"])
        machines = machines.assign(
            participant=machines["classifier"], label=self.export.class_keys(machines["label"])
        )
        table = label_errors(self.truth.to_dict(), self.classes, self.main, machines)
        if table.empty:
            return
        shown = {
            "Photo": table["image"],
            "Its class": table["true_class"].map(self.name),
            "Or else": table["label"].map(self.name),
            "Suspicion": table["suspicion"].map(decimal),
        }
        for who in ("people", "classifiers"):
            if table[who].any():
                against = table[f"{who}_against"].map(count) + " of " + table[who].map(count)
                shown[f"{who.capitalize()} against"] = against
        note = (
            "Suspicion runs from 0 to 1, and ranks the photos to look at. It cannot tell a wrong "
            "class from a photo that misleads everyone."
        )
        caption = "Photos whose class is most in dispute"
        yield Table("label_errors", caption, table, pd.DataFrame(shown), note, rows=10)
        captions = shown["Its class"] + "\nor " + shown["Or else"] + "?"
        if found := pictures(self.export, captions.set_axis(table["image"])):
            sentence = "Each has its class, and the one that the labels suggest."
            yield Gallery("gallery_label_errors", caption, sentence, found)
