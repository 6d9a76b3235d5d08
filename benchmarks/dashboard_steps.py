"""What benchmarks/dashboard.py asks of the dashboard. A test holds that it misses no route."""

import io
import zipfile
from collections.abc import Mapping
from random import Random
from typing import NamedTuple

from labelling.photos.sample import draw_plate

STUDY, PHOTOS, LABELS = "studies/big/", "collections/big/", "studies/label/labels/"
TASKS = ("rate", "label", "pair")
YES = {"confirmed": ""}


class Step(NamedTuple):
    name: str
    path: str
    """Below /admin/. {job}, {comment} and {code} stand for the last that was on a page."""
    form: Mapping[str, object] | None = None
    """Posted if it is given. A file is its name and its content."""
    button: tuple[str, str] | None = None
    """A page and one of its buttons, whose form is sent as it is shown, apart from `form`."""
    awaits_job: bool = False
    """Its job may finish before the next step. Any other job is stopped at once."""


def _below(folder: str, pages: str) -> list[str]:
    return [folder, *(folder + page for page in pages.split())]


PAGES = [
    *_below("", "jobs/ jobs/1/ log/ account/ new-study/ new-collection/"),
    *_below(
        PHOTOS,
        """add/ classifiers/ explore/ log/ versions/ corrections/ photos.xlsx photos/1.jpg photos/
        photos/?page=99999 photos/?only=judged photos/?only=text photos/?only=two-classes
        photos/?name=777 photos/?split=test&page=99""",
    ),
    *_below(
        STUDY,
        """design/ settings/ analysis/ design/arms/us/ design/questions/age/ design/questions/
        design/blocks/?task=rate texts/ texts.xlsx texts/upload/ study.toml upload/ preview/
        preview/Questionnaire/?lang=de pack/ check/ plan/ simulate/ links/ links/us.png
        links/us/mturk.xml live/ participants/ participants/?flag=speed&page=3
        participants/real/7/ participants/real/7/erase/ payments/ payments.csv coding/ codes/1/
        comments/next/ comments/{comment}/ comments/{comment}.jpg agreement/ models/ results/
        team/ log/""",
    ),
    *("studies/fresh/check/", "collections/unlabelled/", LABELS, LABELS + "?list=sure"),
    *("studies/rate/design/blocks/ratings/", "studies/pair/design/blocks/pairs/"),
    *(
        f"studies/{task}/{page}/"
        for task in TASKS
        for page in ("live", "design", "check", "participants", "payments", "models", "results")
    ),
]


def pages(turn: int) -> list[Step]:
    return [Step(f"/admin/{path}", path) for path in PAGES]


def with_people(turn: int) -> list[Step]:
    person, why = f"{STUDY}participants/real/{100 + turn}/", {"reason": "a test"}
    coded, resolved = f"{STUDY}comments/{{comment}}/", f"{STUDY}comments/{{comment}}/resolve/"
    team, code = STUDY + "team/", f"{STUDY}codes/{{code}}/"
    paid = {"mark": "approved", "ticked": [f"p{200 + 20 * turn + n:05d}" for n in range(1, 20)]}
    return [
        Step("find by recruiter id", STUDY + "participants/find/", {"wanted": f"{turn + 1:024x}"}),
        Step("exclude", person + "exclude/", why),
        Step("restore", person + "restore/", why),
        Step("erase", person + "erase/", {}),
        Step("approve 19 people's pay", STUDY + "payments/", paid),
        Step("go to the next comment", STUDY + "comments/next/"),
        Step("code a comment", coded, {"codes": 1}),
        Step("list the differences", STUDY + "agreement/"),
        Step("resolve a difference", resolved, {"codes": 1}),
        Step("add a code", STUDY + "coding/", {"name": f"New {turn}"}),
        Step("rename a code", code, {"name": f"Newer {turn}"}),
        Step("delete a code", code + "delete/", {}),
        Step("merge two codes", f"{STUDY}codes/{2 + turn}/merge/", {"target": 1}),
        Step("invite a colleague", team, {"username": f"c{turn}", "role": "coder"}),
        Step("change a role", team + "1/", {"role": "owner"}),
        Step("make an API token", "account/", {}, ("account/", "token")),
        Step("forget a model", STUDY + "models/forget/", YES | {"model": f"model-{turn}"}),
    ]


def with_photos(turn: int) -> list[Step]:
    some, mark = {"photos": range(1 + 60 * turn, 61 + 60 * turn)}, PHOTOS + "photos/mark/"
    withdraw, undo = some | {"action": "withdraw"}, (PHOTOS + "corrections/", "Undo")
    rename, names = PHOTOS + "rename-class/", ["us", "america"][:: (-1) ** turn]
    classifier = {"classifier": f"model-{47 - turn}"}
    labels = (LABELS, "Give the chosen classes")
    return [
        Step("tag 60 photos", mark, some | {"action": "tag", "tag": "face"}),
        Step("ask to withdraw 60 photos", mark, withdraw),
        Step("withdraw 60 photos", mark, withdraw | YES),
        Step("ask to undo that", PHOTOS + "undo/", {}, undo),
        Step("undo that", PHOTOS + "undo/", YES, undo),
        Step("move 60 photos to a class", mark, some | YES | {"action": "move", "to": "china"}),
        Step("rename a class", rename, YES | dict(zip(("old", "new"), names, strict=True))),
        Step("ask to delete a classifier", PHOTOS + "classifiers/delete/", classifier),
        Step("delete a classifier", PHOTOS + "classifiers/delete/", classifier | YES),
        Step("rename a collection", PHOTOS + "rename/", {"slug": "other"}),
        Step("rename it back", "collections/other/rename/", {"slug": "big"}),
        Step("decide 48 photos' classes", LABELS + "decide/", {"photo-*": "soup"}, labels),
        Step("undo the decision", LABELS + "undo/", {}, (LABELS, "Undo this")),
    ]


def with_designs(turn: int) -> list[Step]:
    def saved(name: str, page: str, form: Mapping[str, object]) -> Step:
        return Step(name, page, form, (page, "Save"))

    language = {"language": "de", "action": ["drop", "add"][turn % 2]}
    return [
        Step("move a factor", STUDY + "design/factors/type/arrange/", {"action": "down"}),
        saved("raise a quota", STUDY + "design/arms/us/", {"quota": 1020 + turn}),
        saved("save the settings", STUDY + "settings/", {"lease_minutes": 40 + turn}),
        saved("save the analysis", STUDY + "analysis/", {"analysis__seed": 1 + turn}),
        saved("reword a text", STUDY + "texts/", {"texts.title:en": f"Title {turn}"}),
        *(
            saved(f"reword a text: {task}", f"studies/{task}/texts/", {"texts.title:en": turn})
            for task in TASKS
        ),
        Step("offer or drop a language", "studies/pair/texts/language/", language),
    ]


def with_jobs(turn: int) -> list[Step]:
    plate, zipped = io.BytesIO(), io.BytesIO()
    draw_plate("us", Random(turn), 200).save(plate, "JPEG")
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("us/plate.jpg", plate.getvalue())
    table = {"file": ("table.csv", b"image,label\nus/0000004.jpg,us\n")}
    upload = {"file": ("photos.zip", zipped.getvalue()), "test_percent": 30}
    new = upload | {"slug": f"small-{turn}", "frame": "square"}
    asked = {"where": "siglip", "language": "en", "repeats": 1}
    started = {
        "an export": (STUDY + "results/", {"file_format": "csv"}),
        "a report": (STUDY + "report/", {}),
        "an export again": (f"jobs/{1 + turn}/retry/", {}),
        "a simulation": (STUDY + "simulate/", {"seed": 0}),
        "a plan": (STUDY + "plan/", {"accuracy": 50, "difference": 5, "effect_size": 0.2}),
        "a consensus": (LABELS + "consensus/", {}),
        "a model": (STUDY + "models/ask/", asked),
        "a batch's check": (STUDY + "payments/", table),
        "a further import": (PHOTOS + "add/", upload),
        "training": (PHOTOS + "train/", {"features": "evf", "models": "nb"}),
        "an import of predictions": (PHOTOS + "predictions/", table),
        "versions": (PHOTOS + "versions/", {"greyscale": "on"}),
        "a search": (PHOTOS + "explore/", {"file": ("plate.jpg", plate.getvalue())}),
        "similarity": (PHOTOS + "similarity/", {"representations": "histogram"}),
        "ingredients": (PHOTOS + "ingredients/", {}),
    }
    return [
        *(Step(f"start {name}", *sent) for name, sent in started.items()),
        Step("upload photos", "new-collection/", new, awaits_job=True),
        Step("read them again", "jobs/{job}/read-again/", {"test_percent": 50}, awaits_job=True),
        Step("import them", "jobs/{job}/import/", {}, awaits_job=True),
        Step("delete a job", "jobs/{job}/discard/", {}),
        Step("show the labels", LABELS),
        Step("download a job's file", "jobs/{job}/files/consensus.csv"),
    ]


def with_studies(turn: int) -> list[Step]:
    """Last of the repeated steps, as each study that is left makes a correction slower."""

    def new(slug: str, start: str) -> Mapping[str, object]:
        chosen = {"collection": "big", "language": "en", "original": "fresh"}
        return chosen | {"slug": f"{slug}-{turn}", "start": start}

    return [
        Step("make a study to rate", "new-study/", new("rate", "template:rate")),
        Step("delete a draft", f"studies/rate-{turn}/delete/", {}),
        Step("copy a study", "new-study/", new("copy", "copy")),
        Step("open a draft", f"studies/copy-{turn}/open/", {}),
        Step("close a study", f"studies/copy-{turn}/close/", {}),
    ]


REPEATED = {
    "pages": pages,
    "people": with_people,
    "photos": with_photos,
    "designs": with_designs,
    "jobs": with_jobs,
    "studies": with_studies,
}
"""In this order. Each is given the number of its turn."""

ONCE = [
    Step("work out the consensus", LABELS + "consensus/", {}, awaits_job=True),
    Step("adopt every photo's consensus", LABELS + "adopt/", {"at_least": 50}),
    Step("undo that", LABELS + "undo/", {}, (LABELS, "Undo this")),
    Step("remove versions", "collections/unused/versions/remove/", {"condition": "greyscale"}),
    Step("delete a collection", "collections/unused/delete/", YES),
]
"""These change every photo of a collection."""
