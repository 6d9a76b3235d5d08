"""Each feature, and how it is done through each interface.

A command is written as it is typed. A request is its method, its path and its fields:

    name=text    name=@file to upload    name:=JSON    name:=@file with JSON

After `>` stands a button to press on the page that follows. The files are those of `inputs`.
In braces: `me` is the interface, so that each makes a thing of its own; `people` is the number of
participants and `quota` a third of that; `out` is a fresh path; `endpoint` is the mock of a
model; `change` is the number of the last correction to `plates`.
"""

from collections.abc import Sequence
from typing import NamedTuple


class Feature(NamedTuple):
    name: str
    command: str = ""
    dashboard: str = ""
    api: str = ""


class Part(NamedTuple):
    """Its features are done in order, through one interface and then through the next."""

    features: Sequence[Feature]
    setup: Sequence[str] = ()
    """Commands that are not timed. They run once, and those of `reset` for each interface."""
    reset: Sequence[str] = ()


INTERFACES = Feature._fields[1:]


def in_home(call: str) -> str:
    return f'shell --command "from benchmarks.commands import inputs; inputs.{call}"'


SETUP = [
    "import_images plates photos --test-share 0.5",
    "new_study food --collection plates --quota {quota}",
    "open_study food",
    "simulate food",
    in_home("as_fieldwork('food')"),
]
"""For all parts: the collection `plates`, and the open study `food`, which people have filled."""


def task(name: str, quota: str = "{people}", collection: str = "plates") -> list[Feature]:
    """A study from its making to its report. The API can make none, so reads the command's."""
    own, commands = f"{name}-{{me}}", f"{name}-command"
    option, field = f"--template {name}", f"start=template:{name}"
    if name == "most-like":  # No template has this task.
        option, field = f"--file {name}.toml", f"start=file file=@{name}.toml"
    return [
        Feature(
            "new study",
            f"new_study {own} --collection {collection} --quota {quota} {option}",
            f"POST new-study/ slug={own} collection={collection} quota={quota} language=en {field}",
        ),
        Feature("open", f"open_study {own}", f"POST studies/{own}/open/"),
        Feature("simulate", f"simulate {own}", f"POST studies/{own}/simulate/ seed=0"),
        Feature("Live", "", f"GET studies/{own}/live/", f"GET studies/{commands}/results/"),
        Feature(
            "export",
            f"export {own} --out {{out}}",
            f"POST studies/{own}/results/ file_format=csv",
            f"POST studies/{commands}/export/",
        ),
        Feature(
            "report",
            f"report {own} --out {{out}}",
            f"POST studies/{own}/report/",
            f"POST studies/{commands}/report/",
        ),
        Feature("close", f"close_study {own}", f"POST studies/{own}/close/"),
    ]


BACKUP = [
    Feature("backup", "backup backup.zip"),
    Feature("restore", "BLINDTASTE_HOME={out} restore backup.zip"),
]

PHOTOS = [
    Feature(
        "import photos",
        "import_images {me} photos",
        "POST new-collection/ slug={me} file=@photos.zip test_percent=30 frame=square"
        " > Import these photos",
        "POST collections/{me}/photos/ file=@photos.zip",
    ),
    Feature(
        "import, with nothing new",
        "import_images {me} photos",
        "POST collections/{me}/add/ file=@photos.zip test_percent=30",
        "POST collections/{me}/photos/ file=@photos.zip",
    ),
    Feature(
        "train --features evf,histogram --models log",
        "train {me} --features evf,histogram --models log",
        "POST collections/{me}/train/ features=evf features=histogram models=log",
        """POST collections/{me}/train/ features:='["evf","histogram"]' models:='["log"]'""",
    ),
    Feature(
        "search with a photo",
        "similarity search {me} photos/us/1.jpg --representation histogram",
        "POST collections/{me}/explore/ file=@photos/us/1.jpg representation=histogram",
        "POST collections/{me}/search/ file=@photos/us/1.jpg representation=histogram",
    ),
    Feature(
        "delete a collection",
        "photos {me} --delete --yes",
        "POST collections/{me}/delete/ > Delete for good",
        "DELETE collections/{me}/",
    ),
]

PREDICTIONS = [
    Feature(
        "import predictions",
        "import_predictions plates predictions.csv",
        "POST collections/plates/predictions/ file=@predictions.csv",
        "POST collections/plates/predictions/ file=@predictions.csv",
    ),
]

MENDING = [
    Feature(
        "list the photos",
        "photos plates --out {out}.xlsx",
        "GET collections/plates/photos.xlsx",
        "GET collections/plates/photos/",
    ),
    Feature(
        "move a tenth of the photos",
        "import_images plates moved.csv --update",
        "POST collections/plates/corrections/ file=@moved.csv > Make these corrections",
        "POST collections/plates/changes/ photos:=@moved.json",
    ),
    Feature(
        "undo that",
        "photos plates --undo {change}",
        "POST collections/plates/undo/ change={change} > Make this change",
        "POST collections/plates/changes/undo/ change:={change}",
    ),
]

VERSIONS = [
    Feature(
        "make a version of each photo",
        "make_versions versioned --blur 2",
        "POST collections/versioned/versions/ blur=2",
        "POST collections/versioned/versions/ blur:=[2]",
    ),
    Feature(
        "remove those versions",
        "make_versions versioned --remove blur-2",
        "POST collections/versioned/versions/remove/ condition=blur-2",
        """POST collections/versioned/versions/remove/ conditions:='["blur-2"]'""",
    ),
]

DESIGN = [
    Feature("list the commands", "--help"),
    Feature(
        "plan",
        "plan food",
        "POST studies/food/plan/ accuracy=50 difference=5 effect_size=0.2",
        "POST studies/food/plan/",
    ),
    Feature("links", "links food", "GET studies/food/links/"),
    Feature("download the study file", "update_study food", "GET studies/food/study.toml"),
    Feature(
        "change an open study",
        "update_study food --file larger.toml --yes",
        "POST studies/food/upload/ file=@larger.toml > Replace these and save",
    ),
    Feature("texts left to translate", "texts food", "GET studies/food/texts/"),
    Feature("translators' sheet", "texts food --out {out}.xlsx", "GET studies/food/texts.xlsx"),
    Feature(
        "take a translation back",
        "texts food --file translated.csv --yes",
        "POST studies/food/texts/upload/ file=@translated.csv > Save the changes",
    ),
]

PAYMENTS = [
    Feature(
        "check a batch file",
        "payments food --batch batch.csv",
        "POST studies/food/payments/ file=@batch.csv",
        "POST studies/food/payments/batch/ file=@batch.csv",
    ),
    Feature(
        "who is owed what",
        "payments food",
        "GET studies/food/payments/",
        "GET studies/food/payments/",
    ),
    Feature(
        "Prolific's lists",
        "payments food --prolific {out}",
        "GET studies/food/payments.csv?file=prolific-us-approve.txt",
        "GET studies/food/payments/prolific/",
    ),
    Feature(
        "mark everybody as paid",
        "payments food --mark paid --who-file people.txt",
        "POST studies/food/payments/ mark=paid who:=@pasted.json",
        "POST studies/food/payments/marks/ mark=paid who:=@people.json",
    ),
    Feature(
        "the ledger",
        "payments food --ledger",
        "GET studies/food/payments.csv?file=ledger.csv",
        "GET studies/food/payments/ledger/",
    ),
]

CODING = [
    Feature("coding scheme", "", "GET studies/food/coding/"),
    Feature("code a comment", "", "GET studies/food/comments/next/ > Save and go on"),
    Feature("coders' agreement", "", "GET studies/food/agreement/"),
]

EXPORTS = [
    Feature(
        f"{kind} export",
        f"export food --{kind} --out {{out}}",
        f"POST studies/food/results/ file_format=csv {kind}=on",
        f"POST studies/food/export/ {kind}:=true",
    )
    for kind in ("full", "public")
]

MODELS = [
    Feature(
        "ask an endpoint, as often as there are people",
        "ask_model food --model {me} --endpoint {endpoint} --limit {people}",
        "POST studies/food/models/ask/ where={endpoint} model={me} language=en repeats=1"
        " limit={people} > Send them",
        "POST studies/food/ask_model/ model={me} endpoint={endpoint} limit:={people}",
    ),
    Feature(
        "forget its answers",
        "ask_model food --forget {me}",
        "POST studies/food/models/forget/ model={me} confirmed=",
        "DELETE studies/food/models/?model={me}",
    ),
]

LABELS = [
    Feature(
        "consensus",
        "consensus labels --out {out}.csv",
        "POST studies/labels/labels/consensus/",
        "POST studies/labels/consensus/",
    ),
    Feature("review the labels", "", "GET studies/labels/labels/"),
    Feature(
        "adopt the labels",
        "consensus labels --adopt",
        "GET studies/labels/labels/ > Adopt",
        "POST studies/labels/adoption/",
    ),
    Feature(
        "undo the adoption",
        "consensus labels --undo",
        "GET studies/labels/labels/ > Undo this",
        "DELETE studies/labels/adoption/",
    ),
]

SIMILARITY = [
    Feature(
        "similarity on given vectors",
        "similarity evaluate --embeddings vectors.npy --labels labels.csv --out {out}",
    ),
]

IMPORT_VERSIONED = "import_images versioned photos --test-share 0.5"

PARTS = {
    # First, so that it saves the same home whichever parts are run.
    "backup": Part(BACKUP),
    "photos": Part(PHOTOS),
    "predictions": Part(PREDICTIONS),
    "mending": Part(MENDING),
    "versions": Part(VERSIONS, [IMPORT_VERSIONED]),
    "design": Part(DESIGN, reset=["update_study food --file food.toml --yes"]),
    "payments": Part(PAYMENTS, reset=[in_home("clear_ledger()")]),
    "coding": Part(CODING),
    "exports": Part(EXPORTS),
    "models": Part(MODELS),
    "classify": Part(task("food-origin", quota="{quota}")),
    **{name: Part(task(name)) for name in ("rate", "tag", "pair", "odd-one-out", "most-like")},
    "timed": Part(
        task("glance", collection="versioned"),
        [IMPORT_VERSIONED, "make_versions versioned --blur 2"],
    ),
    "labels": Part(
        LABELS,
        [
            "import_images unlabelled unlabelled",
            "new_study labels --collection unlabelled --template label --quota {people}"
            " --classes soup,salad,cake",
            "open_study labels",
            "simulate labels",
            in_home("as_real('labels')"),
        ],
    ),
    "similarity": Part(SIMILARITY, [in_home("write_vectors()")]),
}
