from typing import Any

from django import forms

from analysis.models import Job
from analysis.vision.catalogue import BACKBONES
from analysis.vision.classifier_names import MODELS
from dashboard.lib.forms import Form, radios, ticks, upload
from dashboard.photos.tags import TAGS
from labelling.lib import limits
from labelling.lib.text_encodings import ENCODINGS
from labelling.models import Collection, Photo
from labelling.photos.classes import classes_with_photos

TABLES = ".csv,.tsv,.txt,.xlsx,.parquet,.jsonl"
FEATURES = {
    "evf": "Brightness, contrast and eight more simple measures",
    "histogram": "Colours",
    "lbp": "Texture (LBP)",
    "sift": "Local shapes (SIFT)",
    "dnn": "VGG-16, a pretrained network (slow, and a large download)",
}
NEWER_MODELS = [(name, name) for name in BACKBONES if name not in FEATURES]


def _test_percent(required: bool = True) -> forms.Field:
    return forms.FloatField(
        label="Percent of test photos",
        min_value=0,
        max_value=100,
        initial=30 if required else None,
        required=required,
        help_text="Classifiers learn from the rest. Where people guess a known class, they see the "
        "test photos alone. Other studies, such as ratings or labelling, can use all photos."
        + ("" if required else " Empty: as in the collection's first import."),
    )


class MorePhotosForm(Form):
    file = upload(
        "Zip of photos",
        ".zip",
        help_text="A folder for each class, such as oak/ and maple/, or photos without a class. "
        "Folders such as train/ and test/, and a table photos.csv, are understood too.",
    )
    test_percent = _test_percent(required=False)
    classes = upload(
        "Table of classes (optional)",
        TABLES,
        required=False,
        help_text="For similarity: the columns class, family and recipe.",
    )
    keep_copies = forms.BooleanField(
        label="Keep copies", required=False, help_text="Set no photo aside as a copy of another."
    )
    ignore_lookalikes = forms.BooleanField(
        label="Ignore look-alikes",
        required=False,
        help_text="For different things in one setting, which would all fall on one side.",
    )

    def given(self) -> dict[str, Any]:
        given = super().given()
        given.pop("slug", None)
        given.pop("test_percent", None)
        if (percent := self.cleaned_data["test_percent"]) is not None:
            given["test_share"] = percent / 100
        return given


class NewCollectionForm(MorePhotosForm):
    field_order = ["slug", "file", "test_percent", "frame", "size", "lossless"]
    slug = forms.CharField(
        label="Name", max_length=100, help_text="Letters, digits and dashes, such as leaves."
    )
    test_percent = _test_percent()
    frame = radios(
        "Shape",
        [
            (Collection.Frame.SQUARE, "Cut all to squares, so that shape gives no class away"),
            (Collection.Frame.KEEP, "Keep each photo's shape"),
        ],
        initial=Collection.Frame.SQUARE,
    )
    size = forms.IntegerField(
        label="Size in pixels (optional)",
        min_value=limits.SMALLEST_FRAME,
        max_value=limits.FRAME_PIXELS,
        required=False,
        help_text="Empty: the largest, up to 800, that nearly all photos fill.",
    )
    lossless = forms.BooleanField(
        label="Store losslessly",
        required=False,
        help_text="For noise, low contrast and drawings, which JPEG would change. Larger files.",
    )


class CorrectionsForm(Form):
    file = upload(
        "Corrected table or zip",
        f"{TABLES},.zip",
        help_text="A table needs only the column image, and the rows and columns that change.",
    )


class ReadAgainForm(Form):
    """Other options for a file that is uploaded already."""

    test_percent = _test_percent(required=False)
    encoding = forms.ChoiceField(
        label="Encoding of names and tables",
        required=False,
        choices=[("", "UTF-8"), *((key, f"{name} ({key})") for key, name in ENCODINGS.items())],
    )

    @classmethod
    def showing(cls, job: Job) -> "ReadAgainForm":
        share = job.options.get("test_share")
        percent = "" if share is None else f"{100 * share:g}"
        return cls(initial={"test_percent": percent, "encoding": job.options.get("encoding")})

    def options_for(self, job: Job) -> dict[str, Any]:
        options: dict[str, Any] = {"encoding": self.cleaned_data["encoding"] or None}
        if job.kind == Job.Kind.IMPORT and self.cleaned_data["test_percent"] is not None:
            options["test_share"] = self.cleaned_data["test_percent"] / 100
        return options


class TrainForm(Form):
    features = ticks(
        "What the classifiers look at",
        FEATURES.items(),
        initial=["evf", "histogram", "lbp"],
        required=True,
    )
    backbone = forms.ChoiceField(
        label="Also a newer pretrained model",
        required=False,
        choices=[("", "None"), *NEWER_MODELS],
        help_text="As a rule the most accurate. The server needs the vision extra for it.",
    )
    models = ticks(
        "Kinds of classifier",
        MODELS.items(),
        initial=["nb", "log", "rf"],
        required=True,
    )


class PredictionsForm(Form):
    file = upload(
        "Table of predictions",
        TABLES,
        help_text="The columns image (the photo's path in the zip) and label. Optional: "
        "classifier, and a probability for each class, such as p_oak.",
    )


class SearchForm(Form):
    file = upload("Photo", "image/*,.heic")
    representation = forms.ChoiceField(
        label="Compare by",
        required=False,
        choices=[("", "A pretrained model, if there is one"), ("histogram", "Colours")],
        help_text="The first look-up has to describe every photo, so it takes longest.",
    )


class SimilarityForm(Form):
    representations = ticks(
        "Compare",
        [*FEATURES.items(), *NEWER_MODELS],
        help_text="With none ticked, the usual set. Pretrained models are downloaded first.",
    )


class IngredientsForm(Form):
    vocabulary = upload(
        "Corrected vocabulary (optional)",
        TABLES,
        required=False,
        help_text="The vocabulary.csv from an earlier run's zip, with your corrections.",
    )


class PhotoFilter(Form):
    photo_class = forms.TypedChoiceField(label="Class", required=False, coerce=int)
    split = forms.ChoiceField(
        required=False,
        choices=[
            ("", "Both"),
            (Photo.Split.TEST, "Test: for participants"),
            (Photo.Split.TRAIN, "Training"),
        ],
    )
    only = forms.ChoiceField(
        label="Show",
        required=False,
        choices=[
            ("", "All"),
            ("judged", "Judged by a real participant"),
            *((tag, f"Tagged {tag}") for tag in TAGS),
            ("unlabelled", "Without a class"),
            ("withdrawn", "Withdrawn"),
            ("copies", "Copies"),
            ("two-classes", "Same picture under two classes"),
        ],
    )
    name = forms.CharField(label="File name has", required=False)

    def __init__(self, data: Any, collection: Collection) -> None:
        super().__init__(data)
        self.offer("photo_class", classes_with_photos(collection).values_list("pk", "name"), "All")
