from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from dashboard.lib.forms import Form, radios, upload
from labelling.design import StudySpec, parse_study
from labelling.lib import limits
from labelling.lib.errors import Refusal
from labelling.recruiting.ledger import MARKS


class StudyFileField(forms.FileField):
    """Cleans to a StudySpec."""

    widget = forms.FileInput({"accept": ".toml"})

    def clean(self, data: Any, initial: Any = None) -> StudySpec | None:
        if not (file := super().clean(data, initial)):
            return None
        try:
            return parse_study(file.read(limits.STUDY_FILE_BYTES + 1), file.name)
        except Refusal as refusal:
            raise ValidationError(str(refusal)) from refusal


class StudyFileForm(Form):
    file = StudyFileField(label="Study file")


class ExportForm(Form):
    file_format = radios(
        "Format",
        [("csv", "CSV"), ("xlsx", "Excel"), ("parquet", "Parquet")],
        initial="csv",
    )
    full = forms.BooleanField(
        label="With the photos, classifiers and codes: all that the report needs", required=False
    )
    public = forms.BooleanField(
        label="For an open archive: new ids, no times or free text, rare answers pooled",
        required=False,
    )
    recruiter_ids = forms.BooleanField(
        label="With recruiter ids, which identify people", required=False
    )


class SimulateForm(Form):
    participants = forms.IntegerField(
        label="Simulated participants",
        min_value=1,
        required=False,
        help_text="Empty: as many as the quotas.",
    )
    seed = forms.IntegerField(min_value=0, max_value=2**32 - 1, initial=0)


class FindForm(Form):
    wanted = forms.CharField(max_length=300)


class ReasonForm(Form):
    reason = forms.CharField(max_length=500)


class BatchForm(Form):
    file = upload("The recruiter's batch file", ".csv,.tsv,.txt,.xlsx")


class MarkForm(Form):
    who = forms.CharField(
        label="Tick people below, or paste a list",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="Participants, codes or recruiter ids, such as a list for Prolific.",
    )
    mark = forms.ChoiceField(label="What to record", choices=[("", "Choose"), *MARKS.items()])
