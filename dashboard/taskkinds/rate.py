"""The task `rate` in the dashboard."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import nsmallest
from itertools import chain
from statistics import fmean
from typing import Any

from django import forms
from django.db.models import QuerySet

from dashboard.design.key_names import QUESTION_TYPES
from dashboard.design.question_forms import PhotoQuestionForm
from dashboard.design.sections import Section, describe_question
from dashboard.taskkinds.base import (
    DashboardTask,
    Panel,
    Strip,
    Table,
    answer_columns,
    withdrawn_photos,
)
from labelling.design.spec import QuestionSpec
from labelling.models import Trial

PHOTOS_SHOWN = 6


class ScaleForm(PhotoQuestionForm):
    fallback_key = "scale"
    SPARE_ROWS = 7
    type = forms.ChoiceField(
        label="Kind of answer",
        choices=[(name, QUESTION_TYPES[name]) for name in ("scale", "slider", "number")],
        help_text="A scale has a choice for each point, and those between its ends may stay "
        "empty. A slider has two choices, which name its ends.",
    )


class Task(DashboardTask):
    name = "Rate on scales"
    about = "People see one photo, and rate it on scales, on sliders or with a number."
    lists = {
        "scales": Section(
            "Scales", "scale", "Each photo is rated on all of these.", ScaleForm, describe_question
        )
    }

    def procedure(self) -> str:
        scales = "; ".join(map(_described, self.block.scales))
        return f"They rate each photo on: {scales}."

    def planned_analysis(self) -> str:
        return (
            "Each photo's ratings are averaged, and the reliability of these means is estimated. "
            "Comparisons of groups treat both the people and the photos as samples."
        )

    def panel(self, trials: QuerySet[Trial]) -> Panel | None:
        scales, arms = self.block.scales, self.spec.arms
        answers, photos, their_arms = answer_columns(trials, "photo", "participant__arm")
        if not answers:
            return None
        groups = [(arm.title, [arm.key]) for arm in arms if len(arms) > 1]
        groups.append(("All", self.spec.arm_keys))
        rows = []
        for scale in scales:
            by_arm = _ratings_by(their_arms, answers, scale)
            pooled = [list(chain(*(by_arm[key] for key in keys))) for _, keys in groups]
            means = [f"{fmean(own):,.2f}" if own else "–" for own in pooled]
            rows.append((scale.text.english or scale.key, means))
        by_photo = _ratings_by(photos, answers, scales[0])
        for photo in withdrawn_photos(trials):
            by_photo.pop(photo, None)
        table = Table("", [title for title, _ in groups], rows)
        hint = "The report says whether the differences are more than chance."
        return Panel("Mean ratings", hint, [table], list(_strips(by_photo, scales[0])))


def _described(scale: QuestionSpec) -> str:
    low, high = scale.ends
    unlimited = scale.type == "number" and scale.maximum is None
    return f"“{scale.text.english}” (a {scale.type} from {low}{'' if unlimited else f' to {high}'})"


def _ratings_by(
    groups: Sequence[Any], answers: Sequence[dict[str, Any]], scale: QuestionSpec
) -> dict[Any, list[float]]:
    ratings, key = defaultdict(list), scale.key
    for group, answer in zip(groups, answers, strict=True):
        if (rating := answer.get(key)) is not None:
            ratings[group].append(rating)
    return ratings


def _mean_of(ratings: list[float]) -> str:
    return f"{fmean(ratings):,.1f} ({len(ratings):,} rating{'' if len(ratings) == 1 else 's'})"


def _strips(by_photo: dict[int, list[float]], scale: QuestionSpec) -> Iterator[Strip]:
    means = {photo: fmean(own) for photo, own in by_photo.items()}
    for end, sign in (("Highest", -1), ("Lowest", 1)):
        ranks = ((sign * mean, -len(by_photo[photo]), photo) for photo, mean in means.items())
        shown = [(photo, _mean_of(by_photo[photo])) for *_, photo in nsmallest(PHOTOS_SHOWN, ranks)]
        if shown:
            yield Strip(f"{end}: {scale.text.english or scale.key}", shown)
