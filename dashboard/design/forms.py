"""A form for each part of a design. They only word and convert: `validate_study` judges."""

from collections.abc import Collection
from functools import cached_property
from typing import Any, get_args

from django import forms
from django_countries import countries

from analysis.vision.classifier_names import classifier_name
from dashboard.design.changes import Design
from dashboard.design.key_names import (
    CONFIDENCE,
    FLAGS,
    OUTCOMES,
    PRESETS,
    term_names,
)
from dashboard.design.language_fields import language_choices
from dashboard.lib.forms import Form, Lines, NamedLines, Wordings, radios, ticks
from labelling.design import StudySpec, Text
from labelling.design.coherence import TAKEN_KEYS, TAKEN_WITH_BLOCKS
from labelling.design.keys import fresh_key
from labelling.design.languages import COLUMN_LANGUAGES, described
from labelling.design.spec import Outcome
from labelling.design.storage import spec_of
from labelling.design.text import parts_in
from labelling.design.wording.entries import languages_to_edit
from labelling.models import Study

NEST = "__"


class PartForm(Form):
    """Each field is named for its key in the part, with __ between the steps to a nested one."""

    about = ""
    folded: tuple[str, ...] = ()
    """The fields that few studies need, which are shown on request under `folded_title`."""
    folded_title = ""

    def __init__(
        self, data: Any, part: Design, study: Study, design: Design, hidden: Collection[str] = ()
    ) -> None:
        """`part` lies within `design`. The study has no use for the `hidden` fields."""
        super().__init__(data)
        self.part, self.study, self.spec, self.design = part, study, spec_of(study), design
        self.is_stored = bool(part)
        self.prepare()
        self.fields = {name: field for name, field in self.fields.items() if name not in hidden}
        for name in self.fields:
            *steps, last = name.split(NEST)
            holder = _holder(part, steps)
            if last in holder:
                self.initial[name] = holder[last]

    @cached_property
    def edited_spec(self) -> StudySpec:
        """Unlike `spec`, with a block that is only being added."""
        return StudySpec.model_validate(self.design)

    def prepare(self) -> None:
        """Adds the fields and choices that depend on the study."""

    def unfolds(self) -> bool:
        """Whether the folded fields hold something to see."""
        folded = [self[name] for name in self.folded if name in self.fields]
        return any(
            field.errors or (field.value() and field.value() is not True) for field in folded
        )

    def shown(self) -> object:
        """All that saving would replace."""
        return [self.initial, self.part.get("choices")]

    def drops_hidden_parts(self) -> bool:
        """Whether saving removes something that the researcher has not asked to remove."""
        return False

    def apply(self, part: Design) -> None:
        for name, value in self.cleaned_data.items():
            *steps, last = name.split(NEST)
            holder = _holder(part, steps)
            field = self.fields[name]
            if isinstance(field, NamedLines):
                holder[last] = field.tables(value, holder.get(last, []))
            elif isinstance(field, Wordings):
                # Wordings in a language that is switched off wait for its return.
                holder[last] = holder.get(last, {}) | value
            elif isinstance(field, forms.MultipleChoiceField):
                holder[last] = in_stored_order(value, holder.get(last, []))
            elif value in ("", None):
                holder.pop(last, None)
            else:
                holder[last] = value


def in_stored_order(ticked: list[str], stored: list[str]) -> list[str]:
    """Ticks have no order, so the same ones must not count as a change of the design."""
    return stored if set(ticked) == set(stored) else ticked


def _holder(part: Design, steps: list[str]) -> Design:
    for step in steps:
        part = part.setdefault(step, {})
    return part


def _fee_fields(hint: str) -> dict[str, forms.Field]:
    amounts = {
        "finished": "Fee for finishing",
        "screened_out": "Fee for the screened out",
        "bonus": "Bonus for finishing",
    }
    fields: dict[str, forms.Field] = {
        f"fees{NEST}currency": forms.CharField(
            label="Currency of the fees", required=False, help_text=hint
        )
    }
    for key, label in amounts.items():
        fields[f"fees{NEST}{key}"] = forms.DecimalField(
            label=label, required=False, min_value=0, decimal_places=2
        )
    return fields


class SettingsForm(PartForm):
    languages = ticks(
        "Languages",
        help_text="The arms' languages are always on offer. Add any other on the Texts page.",
    )
    photos_per_class = forms.IntegerField(label="Photos of each class that a participant sees")
    judgements = forms.IntegerField(
        label="People per photo", help_text="More than one are spread evenly over the arms."
    )
    confidence = radios("Ask for confidence", CONFIDENCE.items())
    block_order = radios(
        "Order of the blocks",
        [("fixed", "As listed"), ("counterbalanced", "Counterbalanced between people")],
    )
    minimum_age = forms.IntegerField()
    lease_minutes = forms.FloatField(
        label="Minutes for which a place is kept",
        help_text="After this, the place and the photos of someone who left go to someone else.",
    )
    show_score = forms.BooleanField(
        label="Show people their score beside the classifier's at the end", required=False
    )
    quality__fast_seconds = forms.FloatField(label="Seconds per photo that count as too fast")
    quality__exclude = ticks(
        "Exclude people by rule when they are flagged for",
        FLAGS.items(),
        help_text="Other flags only mark people, and leave the decision to you.",
    )
    retention__recruiter_ids_days = forms.IntegerField(label="Days to keep recruiter ids")
    retention__abandoned_answers_days = forms.IntegerField(
        label="Days to keep unfinished answers", required=False, help_text="Empty: for good."
    )

    def prepare(self) -> None:
        tags = dict.fromkeys(
            [*self.spec.languages, *COLUMN_LANGUAGES, *languages_to_edit(self.spec)]
        )
        self.offer("languages", [(tag, described(tag)) for tag in tags])
        self.fields |= _fee_fields("Three letters, such as GBP. Payments made stay as recorded.")


class AnalysisForm(PartForm):
    analysis__reference_classifier = forms.ChoiceField(
        label="Classifier to compare people with", required=False
    )
    analysis__seed = forms.IntegerField(
        label="Seed", help_text="The same seed gives the same intervals in every report."
    )

    def prepare(self) -> None:
        names = set(self.study.collection.classifiers.values_list("name", flat=True))
        names.update(filter(None, [self.spec.analysis.reference_classifier]))
        usual = "The best in cross-validation"
        self.offer(
            "analysis__reference_classifier",
            [(n, classifier_name(n)) for n in sorted(names)],
            usual,
        )
        for number, question in enumerate(self.spec.questions):
            field: forms.Field
            labels = [choice.label.english for choice in question.choices]
            if question.type == "scale":
                steps = [
                    (n, f"Below {n}, against {n}{f' ({text})' if text else ''} and above")
                    for n, text in enumerate(labels, start=1)
                ]
                field = forms.TypedChoiceField(coerce=int, choices=[("", "No"), *steps[1:]])
            elif question.type == "choice":
                field = ticks("", zip(map(str, question.values), labels, strict=True))
                field.help_text = "Tick the two groups to compare, or none."
            elif question.is_numeric:
                field = forms.IntegerField(help_text="The lowest number of the high group.")
            else:
                continue
            field.required = False
            field.label = f"Compare groups by: {question.text.english or question.key}"
            # Numbered, as a key may itself hold the separator.
            name = f"cut_{number}"
            self.fields[name] = field
            self.initial[name] = self.part["analysis"]["cuts"].get(question.key)

    def shown(self) -> object:
        """With the questions' order, as the fields go by number."""
        return [super().shown(), [question.key for question in self.spec.questions]]

    def apply(self, part: Design) -> None:
        before, cuts = part["analysis"]["cuts"], {}
        for number, question in enumerate(self.spec.questions):
            cut = self.cleaned_data.pop(f"cut_{number}", None)
            if isinstance(cut, list) and set(cut) == set(before.get(question.key, [])):
                cut = before.get(question.key)  # Ticks cannot say which group is the low one.
            if cut not in (None, "", []):
                cuts[question.key] = cut
        part["analysis"]["cuts"] = cuts
        super().apply(part)


class KeyedForm(PartForm):
    """For an item that participants know by a text, and tables by a key."""

    wording = "name"
    fallback_key = "item"
    key = forms.CharField(
        label="Short name in tables",
        required=False,
        help_text="Small letters, digits and _. Leave it empty to have one made.",
    )

    def prepare(self) -> None:
        label = "Question" if self.wording == "text" else "Name that participants see"
        self.fields[self.wording] = Wordings(self.spec.languages, label=label)
        self.order_fields([self.wording])

    def clean(self) -> None:
        wordings = self.cleaned_data.get(self.wording)
        if wordings is not None and not any(wordings.values()) and self.needs_wording():
            self.add_error(self.wording, "Participants would see nothing here. Enter its wording.")

    def needs_wording(self) -> bool:
        """An item that is stored without a name goes by its key, and may stay so."""
        return not self.is_stored or any(self.part[self.wording].values())

    def apply(self, part: Design) -> None:
        key = part.get("key")
        super().apply(part)
        made = fresh_key(Text(part[self.wording]).english, self.taken_keys(), self.fallback_key)
        part.setdefault("key", key or made)

    def taken_keys(self) -> list[str]:
        questions = self.spec.questions + self.spec.photo_questions
        inside = [part for block in self.spec.blocks for _, part in parts_in(block)]
        keys = [str(getattr(part, "key", "")) for part in [*questions, *inside]]
        return [*TAKEN_KEYS, *TAKEN_WITH_BLOCKS, *self.spec.factor_keys, *keys]


class ClassForm(KeyedForm):
    fallback_key = "class"
    aliases = Lines(
        label="Folders of the collection",
        required=False,
        help_text="One to a line. A folder named like the short name needs no line.",
    )
    examples = Lines(
        label="Example photos",
        required=False,
        help_text="Up to three paths from the page Photos, one to a line. Nobody judges these.",
    )

    def prepare(self) -> None:
        super().prepare()
        label = "Description beneath the name, if any"
        self.fields["description"] = Wordings(self.spec.languages, label=label)
        self.order_fields(["name", "description", "examples"])

    def taken_keys(self) -> list[str]:
        return self.spec.class_keys


class FactorForm(KeyedForm):
    fallback_key = "factor"


class TreatmentForm(KeyedForm):
    fallback_key = "treatment"

    def prepare(self) -> None:
        super().prepare()
        self.fields["name"].label = "Name, which participants never see"

    def clean(self) -> None:
        """As in a study file, a key is enough."""
        names = self.cleaned_data.get("name")
        if names is not None and not any(names.values()) and not self.cleaned_data.get("key"):
            self.add_error("name", "Enter a name. One language is enough.")

    def taken_keys(self) -> list[str]:
        return [treatment.key for treatment in self.spec.treatments]


class ArmForm(KeyedForm):
    fallback_key = "arm"
    quota = forms.IntegerField(label="Participants wanted", initial=100)
    language = forms.ChoiceField(help_text="Add any other on the Texts page first.")
    home_class = forms.ChoiceField(
        required=False, help_text="The class that these people should know best, if any."
    )
    country = forms.ChoiceField(
        required=False, help_text="People who say that they live elsewhere are flagged."
    )

    def prepare(self) -> None:
        super().prepare()
        self.offer(
            "language", language_choices([*self.spec.languages, *languages_to_edit(self.spec)])
        )
        self.offer("home_class", [(item.key, item.title) for item in self.spec.classes], "None")
        self.offer("country", countries, "Any")

    def taken_keys(self) -> list[str]:
        return self.spec.arm_keys


class RecruiterForm(PartForm):
    preset = forms.ChoiceField(label="Platform", choices=list(PRESETS.items()))
    key = forms.CharField(
        label="Short name in tables",
        required=False,
        help_text="Leave it empty to use the platform's.",
    )
    id_parameter = forms.CharField(
        label="Parameter that holds a person's id",
        required=False,
        help_text="Needed for another panel. The named platforms bring their own.",
    )
    parameters = Lines(label="Further parameters to keep", required=False)

    def prepare(self) -> None:
        for outcome in get_args(Outcome):
            self.fields[f"codes{NEST}{outcome}"] = forms.CharField(
                label=f"{OUTCOMES[outcome]}: code", required=False
            )
            self.fields[f"urls{NEST}{outcome}"] = forms.CharField(
                label=f"{OUTCOMES[outcome]}: address to return to", required=False
            )
        self.fields[f"codes{NEST}finished"].help_text = "Empty: blindtaste makes one."
        self.fields[f"urls{NEST}finished"].help_text = "It may hold {id} and {code}."
        self.fields |= _fee_fields("Leave this and the fees empty to pay as the settings say.")

    def apply(self, part: Design) -> None:
        key = part.get("key")
        super().apply(part)
        taken = [recruiter.key for recruiter in self.spec.recruiters]
        part.setdefault("key", key or fresh_key(part["preset"], taken, "recruiter"))


class ModelForm(PartForm):
    name = forms.CharField(label="Short name in tables", help_text="Small letters, digits and _.")
    outcome = radios(
        "What it explains",
        [("correct", "Whether an answer is right"), ("confidence", "Confidence")],
    )
    terms = ticks("Explained by", required=True)
    per_class = forms.BooleanField(label="Also fit it for each class apart", required=False)

    def prepare(self) -> None:
        # Its own terms first, so that saving keeps their order in the report.
        names = term_names(self.spec)
        terms = dict.fromkeys([*self.part.get("terms", []), *names])
        self.offer("terms", [(term, names.get(term, term)) for term in terms])
