"""Correcting a collection, and undoing that."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.classifiers.upkeep import effects_of_deleting, find_classifier
from dashboard.access import collection_changes, roles
from dashboard.access.study_names import without_unknown_studies
from dashboard.api.inputs import Options
from dashboard.api.views.common import View, checked
from labelling.lib.errors import Refusal, some_of
from labelling.models import Collection, Mend, Photo
from labelling.photos import mending
from labelling.photos.narrowing import narrowed_to


class DryRun(Options):
    dry_run = fields.BooleanField(default=False, help_text="Only say what it would touch.")


class PhotoChange(Options):
    image = fields.CharField()
    true_class = fields.CharField(required=False, allow_null=True)
    split = fields.ChoiceField(Photo.Split.choices, required=False)
    withdrawn = fields.BooleanField(required=False)
    copy_of = fields.CharField(required=False, allow_null=True)


class Changes(DryRun):
    classes = fields.DictField(
        child=fields.CharField(),
        required=False,
        help_text="From old names to new ones. The name of another class merges the two.",
    )
    photos = PhotoChange(many=True, required=False)
    origin = fields.CharField(default="", max_length=200, help_text="Where they come from.")


class Undoing(DryRun):
    change = fields.IntegerField(min_value=1, max_value=2**62)


class ClassifierDeletion(DryRun):
    classifier = fields.CharField()


class ChangeOutcome(fields.Serializer):
    change = fields.IntegerField(allow_null=True, help_text="Its number, if it can be undone.")
    changes = fields.ListField(child=fields.CharField())
    effects = fields.ListField(child=fields.CharField())


class MadeChange(fields.ModelSerializer):
    change = fields.IntegerField(source="pk")

    class Meta:
        model = Mend
        fields = ["change", "summary", "origin", "undoes", "created_at"]

    def to_representation(self, mend: Mend) -> Any:
        shown = super().to_representation(mend)
        return without_unknown_studies(self.context["request"].user, shown)


class MendingView(View):
    def managed(self, slug: str) -> Collection:
        collection = roles.collection_for(self.request.user, slug, roles.Right.MANAGE)
        roles.check_may_change_studies(self.request.user, collection)
        return collection

    def mend(self, plan: mending.Plan, dry_run: bool) -> Response:
        effects = without_unknown_studies(self.request.user, mending.effects_of(plan))
        mend = None if dry_run else collection_changes.mend(self.request.user, plan)
        return Response({"change": mend and mend.pk, "changes": plan.lines(), "effects": effects})


class CollectionChanges(MendingView):
    @extend_schema(responses=MadeChange(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """What has been corrected since the import."""
        collection = roles.collection_for(request.user, slug)
        return self.listing(collection.mends.defer("photos"), MadeChange)

    @extend_schema(request=Changes, responses=ChangeOutcome)
    def post(self, request: Request, slug: str) -> Response:
        """Rename or merge classes, and correct, withdraw or restore photos."""
        collection, given = self.managed(slug), checked(Changes, request.data)
        wanted = _wanted(collection, given.get("photos", []))
        plan = mending.plan_changes(collection, wanted, given.get("classes"), given["origin"])
        return self.mend(plan, given["dry_run"])


class Undo(MendingView):
    @extend_schema(request=Undoing, responses=ChangeOutcome)
    def post(self, request: Request, slug: str) -> Response:
        """Undo a change."""
        collection, given = self.managed(slug), checked(Undoing, request.data)
        mend = get_object_or_404(collection.mends, pk=given["change"])
        return self.mend(mending.plan_undo(mend), given["dry_run"])


class DeleteClassifier(MendingView):
    @extend_schema(request=ClassifierDeletion, responses=ChangeOutcome)
    def post(self, request: Request, slug: str) -> Response:
        """Delete a classifier. This cannot be undone."""
        collection, given = self.managed(slug), checked(ClassifierDeletion, request.data)
        classifier = find_classifier(collection, given["classifier"])
        changes = [f"Delete the classifier {classifier}"]
        effects = without_unknown_studies(request.user, effects_of_deleting(classifier))
        if not given["dry_run"]:
            collection_changes.delete_classifier(request.user, classifier)
        return Response({"change": None, "changes": changes, "effects": effects})


def _wanted(collection: Collection, photos: list[dict[str, Any]]) -> dict[int, dict[str, Any]]:
    named = {photo.get(key) for photo in photos for key in ("image", "copy_of")} - {None}
    ids = dict(collection.photos.filter(narrowed_to(named, "name")).values_list("name", "pk"))
    if unknown := named - ids.keys():
        raise Refusal(f"'{collection}' has no photo {some_of(unknown)}. Give paths as imported.")
    wanted: dict[int, dict[str, Any]] = {}
    for photo in photos:
        if "true_class" in photo:
            photo["class"] = photo.pop("true_class") or ""
        if photo.get("copy_of"):
            photo["copy_of"] = ids[photo["copy_of"]]
        wanted.setdefault(ids[photo.pop("image")], {}).update(photo)
    return wanted
