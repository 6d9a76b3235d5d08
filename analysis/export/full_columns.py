"""The columns of the tables that `export --full` adds."""

from collections.abc import Iterable

from analysis.tidy.columns import (
    CLASSIFIER,
    IMAGE,
    OWN_BASE,
    PARTICIPANT,
    POSITION,
)
from labelling.design.variables import LIST_MARK, YES_NO, Public, Variable, count, kept


def share(name: str, description: str) -> Variable:
    return Variable(name, "number", description, "0 to 1", Public.KEEP)


def probability_columns(labels: Iterable[str]) -> list[Variable]:
    shares = [share(f"p_{label}", f"The probability given to '{label}'.") for label in labels]
    return [CLASSIFIER, IMAGE, *shares]


def photo_columns(further: Iterable[str]) -> list[Variable]:
    """The imported table's further columns may name people, so a public export has none."""
    columns = list(COLUMNS["photos"])
    for name in further:
        free = name
        while any(column.name == free for column in columns):
            free = f"imported_{free}"
        columns.append(Variable(free, "text", f"The column {name} of the imported table."))
    return columns


TRUE_CLASS = kept("true_class", "The photo's class.")
CODE = kept("code", "A code of the scheme for comments.")
SCORES = [
    count("n_test", "The test photos scored."),
    share("accuracy", "The share of them that were labelled rightly."),
    share("ci_low", "The lower end of the accuracy's 95% interval."),
    share("ci_high", "The upper end of the accuracy's 95% interval."),
]
COLUMNS = {
    "classifiers": [
        CLASSIFIER,
        kept("features", "The features that it reads. Empty if it was imported."),
        kept("model", "The kind of model. Empty if it was imported."),
        count("dimensions", "The number of features."),
        count("n_train", "The training photos."),
        *SCORES,
        share("cv_accuracy", "Its accuracy in cross-validation on the training photos."),
        kept("setting", "The parameters that tuning chose."),
        count("reference", "Whether it is the study's reference classifier.", YES_NO),
    ],
    "classifier_confusion": [
        CLASSIFIER,
        TRUE_CLASS,
        kept("label", "The class that the classifier gave."),
        count("count", "The test photos, judged or not, with this class and label."),
    ],
    "audit": [
        kept("cue", "Something other than the subject that may give the class away."),
        kept("description", "The cue in words."),
        count("visible", "Whether people and classifiers can see the cue.", YES_NO),
        *SCORES,
        share("chance", "The share of the commonest class."),
        count("shortcut", "Whether the interval lies above chance.", YES_NO),
    ],
    "audit_duplicates": [
        IMAGE,
        TRUE_CLASS,
        kept("other_image", "A photo like it in another class."),
        kept("other_class", "That photo's class."),
        kept("kind", "How alike they are.", "copy; lookalike"),
    ],
    "photos": [
        IMAGE,
        TRUE_CLASS,
        kept("file", "The photo as shown. Empty if it has been withdrawn."),
        kept("tags", f"The researchers' tags, joined by {LIST_MARK}."),
        count("withdrawn", "Whether the photo has been withdrawn.", YES_NO),
        count("feature_row", "Its row in each file of features/, counted from 0."),
        kept("split", "Its side of the split.", "train; test"),
        kept("condition", "Its condition, as imported."),
        kept("base", f"The picture that it is a version of. {OWN_BASE}"),
        Variable("group", "text", "Photos of one group are on one side of the split."),
        Variable("title", "text", "Its recipe's title."),
        Variable("ingredients", "text", "Its recipe's ingredients."),
    ],
    "ingredient_tags": [
        IMAGE,
        kept("asked", f"The tags that name an ingredient, joined by {LIST_MARK}."),
        kept("recipe", "Those of them that the photo's recipe has, or none."),
        kept(
            "model",
            "Those of them that the ingredient model names, or none. Empty if there is no model, "
            "or it was trained on this photo.",
        ),
    ],
    "codes": [
        CODE,
        kept("parent", "The code above it."),
        kept("name", "The code's name."),
        kept("description", "When it applies."),
        count("count", "The comments with this code or one under it."),
        Variable("examples", "text", "Some of those comments."),
    ],
    "codings": [PARTICIPANT, POSITION, CODE],
    "coding_agreement": [
        CODE,
        count("n", "The comments that two people coded."),
        share("agreement", "The share of them on which the two agreed about this code."),
        Variable(
            "kappa", "number", "Cohen's kappa. Empty where undefined.", "-1 to 1", Public.KEEP
        ),
    ],
}
