"""Planning a quota."""

import re
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from analysis.models import Job
from analysis.report.plan_defaults import EFFECT_SIZE, MOST_QUOTAS, SHARES
from dashboard.lib.forms import Form
from dashboard.lib.views import posted, show
from dashboard.results.job_views import start
from labelling.models import Study


def _percent(name: str, label: str) -> forms.Field:
    return forms.FloatField(label=label, min_value=0, max_value=100, initial=100 * SHARES[name][0])


class PlanForm(Form):
    quotas = forms.CharField(
        label="Participants per arm",
        required=False,
        help_text="Give several to compare them: 50 100 200. Empty: the study's own quotas.",
    )
    judgements = forms.IntegerField(
        label="People per photo", min_value=1, required=False, help_text="Empty: as in the study."
    )
    accuracy = _percent("accuracy", "For classes: the percent of right answers that you expect")
    difference = _percent("difference", "For classes: the percentage points that you want to find")
    effect_size = forms.FloatField(
        label="For ratings: the difference that you want to find",
        initial=EFFECT_SIZE,
        help_text="In standard deviations of one rating. 0.2 is small, and 0.5 is medium.",
    )

    def clean_quotas(self) -> list[int]:
        # Not split at a comma alone, which may group the digits of one number.
        words = re.split(r"[,;]?\s+", self.cleaned_data["quotas"])
        words = [word for word in words if word]
        if len(words) > MOST_QUOTAS or not all(re.fullmatch(r"[1-9][0-9]{0,8}", w) for w in words):
            raise forms.ValidationError(
                f"Give up to {MOST_QUOTAS} whole numbers with spaces between: 50 100 1000."
            )
        return [int(word) for word in words]

    def options(self) -> dict[str, Any]:
        shares = {name: self.cleaned_data[name] / 100 for name in ("accuracy", "difference")}
        return self.cleaned_data | shares


def plan(request: HttpRequest, study: Study) -> HttpResponse:
    form = PlanForm(posted(request))
    if form.is_valid():
        return start(request, Job.Kind.PLAN, study, **form.options())
    return show(request, "study/plan", form=form)
