from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.models import Job
from analysis.report.plan_defaults import EFFECT_SIZE, MOST_QUOTAS, SHARES
from dashboard.access import roles
from dashboard.api.inputs import Options
from dashboard.api.views.common import View, checked, starts_job


class PlanOptions(Options):
    quotas = fields.ListField(
        child=fields.IntegerField(min_value=1),
        max_length=MOST_QUOTAS,
        required=False,
        help_text="Per arm. By default the study's own.",
    )
    judgements = fields.IntegerField(min_value=1, required=False)
    conditions = fields.IntegerField(min_value=1, required=False)
    effect_size = fields.FloatField(default=EFFECT_SIZE, help_text="In standard deviations.")

    def get_fields(self) -> dict[str, fields.Field]:
        return super().get_fields() | {
            name: fields.FloatField(min_value=0, max_value=1, default=default, help_text=meaning)
            for name, (default, meaning) in SHARES.items()
        }


class Plan(View):
    @starts_job(PlanOptions)
    def post(self, request: Request, slug: str) -> Response:
        """Work out the photos that quotas need, and the precision and power that they give."""
        study = roles.study_for(request.user, slug, roles.right_to_start(Job.Kind.PLAN))
        return self.start(Job.Kind.PLAN, study, checked(PlanOptions, request.data))
