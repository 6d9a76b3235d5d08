"""Making versions of a collection's photos, and removing them."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.models import Job
from dashboard.access import collection_changes
from dashboard.api.inputs import Options
from dashboard.api.views.common import checked, starts_job
from dashboard.api.views.corrections import ChangeOutcome, MendingView
from labelling.photos.distortions import KINDS, distortions_at


def _levels(name: str) -> fields.Field:
    meaning = KINDS[name].meaning.capitalize()
    return fields.ListField(child=fields.FloatField(), required=False, help_text=f"{meaning}.")


class VersionOptions(Options):
    contrast = _levels("contrast")
    noise = _levels("noise")
    blur = _levels("blur")
    rotation = _levels("rotation")
    greyscale = fields.BooleanField(default=False)
    seed = fields.IntegerField(default=0, help_text="Of the noise.")


class VersionRemoval(Options):
    conditions = fields.ListField(
        child=fields.CharField(), help_text="Such as blur-2. An empty list removes all versions."
    )


class Versions(MendingView):
    @starts_job(VersionOptions)
    def post(self, request: Request, slug: str) -> Response:
        """Start making versions of every photo, as conditions."""
        collection, given = self.managed(slug), checked(VersionOptions, request.data)
        # A wrong level is refused now, and not by the job.
        distortions_at({name: given.get(name, []) for name in KINDS}, given["greyscale"])
        return self.start(Job.Kind.VERSIONS, collection, given)


class RemoveVersions(MendingView):
    @extend_schema(request=VersionRemoval, responses=ChangeOutcome)
    def post(self, request: Request, slug: str) -> Response:
        """Remove versions. Making them again gives the same pixels."""
        collection, given = self.managed(slug), checked(VersionRemoval, request.data)
        lines = collection_changes.remove_versions(request.user, collection, given["conditions"])
        return Response({"change": None, "changes": lines, "effects": []})
