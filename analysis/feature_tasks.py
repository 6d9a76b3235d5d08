"""The Celery task through which workers on other machines share the feature work."""

from celery import shared_task

from analysis.models import FeatureSet


@shared_task(ignore_result=True)
def compute_feature_chunk(feature_set_id: int, photo_ids: list[int]) -> None:
    from analysis.features import compute_chunk

    if feature_set := FeatureSet.objects.filter(pk=feature_set_id).first():
        compute_chunk(feature_set, photo_ids)
