"""The task `classify` in the dashboard."""

from collections import Counter

from django import forms
from django.db.models import Count, QuerySet

from analysis.vision.classifier_names import classifier_name
from dashboard.design.key_names import CONFIDENCE
from dashboard.fieldwork.accuracy import confusion
from dashboard.lib.forms import radios
from dashboard.taskkinds.base import DashboardTask, Panel, Reading, Table, in_words
from labelling.models import Collection, Trial
from labelling.taskkinds.base import ONE_STRATUM
from labelling.taskkinds.classify import UNSURE

COMMONEST_SHOWN = 20


class Task(DashboardTask):
    name = "Choose a class"
    about = "People see one photo, and say which of your classes it shows."

    def form_fields(self, collection: Collection) -> dict[str, forms.Field]:
        usual = ("", f"As in the settings: {CONFIDENCE[self.spec.confidence].lower()}")
        return {
            "confidence": radios(
                "Ask for confidence", [usual, *CONFIDENCE.items()], required=False
            ),
            "factors": forms.BooleanField(
                label="Ask what influenced the choice, if the study has factors", required=False
            ),
            "comment": forms.BooleanField(label="Offer a box for a comment", required=False),
            "unsure": forms.BooleanField(label="Offer the answer “Can't tell”", required=False),
            "max_judgements": forms.IntegerField(
                label="Most people for a photo in doubt",
                required=False,
                help_text="A photo is dealt again until its class is settled, or this many have "
                "judged it. People can then take further rounds. Empty: no photo is.",
            ),
        }

    def parts_used(self) -> set[str]:
        block = self.block
        has_truth = block.photos != "unlabelled"
        used = {
            **dict.fromkeys(("classes", "photo_questions"), True),
            **dict.fromkeys(("factors", "texts.factors"), block.factors),
            **dict.fromkeys(("models", "analysis", "show_score"), has_truth),
            "photos_per_class": block.photos == "test" and block.trials is None,
            "confidence": block.confidence is None,
            "texts.task": not block.text,
        }
        return {part for part, is_used in used.items() if is_used}

    def procedure(self) -> str:
        spec, strata = self.spec, self.block.strata(self.spec)
        confidence = {
            "single": ", and rate their confidence from 1 to 5",
            "per_class": ", and rate their confidence in every class from 1 to 5",
            "none": "",
        }[self.block.confidence_asked(spec)]
        asks_why = self.block.factors and spec.factors
        sentences = [
            "" if ONE_STRATUM in strata else f"They get {max(strata.values())} of each class.",
            f"They choose a class for each photo{confidence}.",
            "They can tick what influenced them." if asks_why else "",
            self.block.unsure and "They can also answer “Can't tell”.",
            (most := self.block.max_judgements)
            and f"A photo in doubt goes to up to {most} people. Anyone may take further rounds.",
            "The order of the options is drawn for each participant.",
            f"The classes are: {', '.join(item.title for item in spec.classes)}.",
        ]
        return " ".join(str(sentence) for sentence in sentences if sentence)

    def planned_analysis(self) -> str:
        if self.block.photos == "unlabelled":
            return "Each photo's labels are combined into a consensus, which weighs the raters."
        named = self.spec.analysis.reference_classifier
        best = "that is best in cross-validation on the training photos"
        classifier = f"“{classifier_name(named)}”" if named else best
        arms = ", compared between the arms," if len(self.spec.arms) > 1 else ""
        return (
            f"The participant is the unit of inference. Accuracy is tested against chance{arms} "
            f"and compared on the same photos with the classifier {classifier}."
        )

    def panel(self, trials: QuerySet[Trial]) -> Panel | None:
        counts = trials.values_list("participant__arm", "true_class", "label").annotate(Count("pk"))
        by_arm: dict[str, Counter[tuple[str, str]]] = {a.key: Counter() for a in self.spec.arms}
        labels: Counter[str] = Counter()
        for arm, truth, label, n in counts:
            labels[label] += n
            if truth:
                by_arm[arm][truth, label] = n
        if any(by_arm.values()):
            return self._confusions(by_arm)
        rows = [
            (self._title(label), [f"{n:,}", f"{n / labels.total():.0%}"])
            for label, n in labels.most_common(COMMONEST_SHOWN)
        ]
        table = Table("", ["Answers", "Share"], rows)
        return Panel("The commonest labels", tables=[table]) if rows else None

    def _confusions(self, by_arm: dict[str, Counter[tuple[str, str]]]) -> Panel:
        groups = [(arm.title, by_arm[arm.key]) for arm in self.spec.arms]
        if len(groups) > 1:
            groups.append(("All", sum(by_arm.values(), Counter())))
        titles = [item.title for item in self.spec.classes]
        return Panel(
            "What people take for what",
            "A row is the true class, a column the answer, a cell its share of the row.",
            [Table(name, titles, confusion(self.spec, cells), True) for name, cells in groups],
        )

    def _title(self, key: str) -> str:
        titles = {UNSURE: "Can't tell", "": "Out of time"}
        titles |= {item.key: item.title for item in self.spec.classes}
        return titles.get(key, key)

    def reading(self, trial: Trial) -> Reading:
        notes = [f"Confidence {trial.confidence} of 5"] if trial.confidence else []
        if factors := [item.title for item in self.spec.factors if item.key in trial.factors]:
            notes.append(", ".join(factors))
        return Reading(self._title(trial.label), notes, in_words(self.questions, trial.answers))
