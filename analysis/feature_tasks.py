"""The Celery task through which workers on other machines share the feature work."""

from analysis.models import FeatureSet
from studyapp.celery import app


@app.task
def compute_feature_chunk(feature_set_id: int, photo_ids: list[int]) -> None:
    from analysis.features import compute_chunk

    if feature_set := FeatureSet.objects.filter(pk=feature_set_id).first():
        compute_chunk(feature_set, photo_ids)
