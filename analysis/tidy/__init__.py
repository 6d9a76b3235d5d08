"""The tidy tables, which the export and the API both read. They load no pandas."""

from analysis.raters.stored import model_responses_of
from analysis.tidy.columns import (
    PREDICTION_COLUMNS,
    Variable,
    participant_columns,
    response_columns,
)
from analysis.tidy.model_tables import MODEL_COLUMNS, ModelResponses, model_rows
from analysis.tidy.responses import Responses, response_rows
from analysis.tidy.rows import (
    class_names,
    classifiers_of,
    erased_of,
    judged_photos,
    number_of,
    participant_batch,
    participant_rows,
    participants_of,
    prediction_batch,
    prediction_rows,
    reference_labels,
    responses_of,
    study_labels,
)

__all__ = [
    "MODEL_COLUMNS",
    "PREDICTION_COLUMNS",
    "ModelResponses",
    "Responses",
    "Variable",
    "class_names",
    "classifiers_of",
    "erased_of",
    "judged_photos",
    "model_responses_of",
    "model_rows",
    "number_of",
    "participant_batch",
    "participant_columns",
    "participant_rows",
    "participants_of",
    "prediction_batch",
    "prediction_rows",
    "reference_labels",
    "response_columns",
    "response_rows",
    "responses_of",
    "study_labels",
]
