"""What the API takes. Rules beyond the type of a field lie with the functions that it calls."""

from typing import Any

from rest_framework import serializers as fields

from analysis.jobs.control import KNOWN_SETS
from analysis.vision.catalogue import MODELS, PAPER_SETS
from labelling.lib import limits
from labelling.lib.errors import suggest
from labelling.lib.table_writer import WRITERS
from labelling.models import Collection, Run


class Options(fields.Serializer):
    """A misspelt option is refused: `publik` must not give an export that is not public."""

    def to_internal_value(self, data: Any) -> Any:
        checked = super().to_internal_value(data)
        for name in data:
            if name not in self.fields:
                advice = suggest(name, self.fields)
                raise fields.ValidationError({ascii(name): f"There is no such option. {advice}"})
        return checked


def _mode() -> fields.ChoiceField:
    explained = "By default real people's answers or, until one has come, the simulated."
    return fields.ChoiceField(Run.Mode.choices, required=False, help_text=explained)


class RunQuery(fields.Serializer):
    mode = _mode()


class ParticipantQuery(RunQuery):
    recruiter_ids = fields.BooleanField(default=False, help_text="For owners only.")


class PredictionQuery(fields.Serializer):
    classifier = fields.CharField(required=False, help_text="Only this one's.")


class StudyPredictionQuery(RunQuery, PredictionQuery):
    pass


class ReportOptions(Options):
    mode = _mode()


class ExportOptions(ReportOptions):
    format = fields.ChoiceField(list(WRITERS), source="file_format", default="csv")
    full = fields.BooleanField(default=False)
    public = fields.BooleanField(default=False)
    opinions = fields.ListField(
        child=fields.CharField(), required=False, help_text="With public: questions to keep exact."
    )
    recruiter_ids = fields.BooleanField(default=False, help_text="For owners only.")


def _model(required: bool = False) -> fields.CharField:
    explained = f"One of {', '.join(KNOWN_SETS)}. An administrator may name any model."
    return fields.CharField(required=required, max_length=200, help_text=explained)


class TrainOptions(Options):
    features = fields.ListField(child=fields.ChoiceField(PAPER_SETS), required=False, min_length=1)
    models = fields.ListField(child=fields.ChoiceField(MODELS), required=False, min_length=1)
    backbone = _model()


class IngredientOptions(Options):
    backbone = _model()
    vocabulary = fields.FileField(required=False, help_text="A corrected vocabulary.csv.")


class SimilarityOptions(Options):
    representations = fields.ListField(
        child=_model(required=True), required=False, min_length=1, max_length=20
    )


class Upload(Options):
    file = fields.FileField()


class TextUpload(Upload):
    encoding = fields.CharField(
        required=False, max_length=40, help_text="Of names and tables that are not UTF-8."
    )


class ImportUpload(TextUpload):
    dry_run = fields.BooleanField(
        required=False, help_text="Store nothing. The job's outcome has what was understood."
    )
    update = fields.BooleanField(  # type: ignore[assignment]
        required=False, help_text="Correct the classes and columns of photos that are there."
    )
    keep_copies = fields.BooleanField(required=False, help_text="Set no photo aside as a copy.")
    ignore_lookalikes = fields.BooleanField(
        required=False, help_text="Let look-alikes fall on both sides of the split."
    )
    classes = fields.FileField(required=False, help_text="Each class's family and recipe.")
    test_share = fields.FloatField(
        min_value=0,
        max_value=1,
        required=False,
        help_text="Default: 0.3, and later that of the first import.",
    )
    lossless = fields.BooleanField(required=False, help_text="Store PNG in place of JPEG.")
    frame = fields.ChoiceField(Collection.Frame.choices, required=False)
    size = fields.IntegerField(
        min_value=limits.SMALLEST_FRAME, max_value=limits.FRAME_PIXELS, required=False
    )


class NewName(Options):
    slug = fields.CharField()


class SearchUpload(Upload):
    representation = _model()
    count = fields.IntegerField(min_value=1, max_value=100, required=False)


class DownloadQuery(fields.Serializer):
    see_codes = fields.BooleanField(
        default=False,
        help_text="Get a report or full export with another coder's codes, and leave those "
        "comments to others to code.",
    )
