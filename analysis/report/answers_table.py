"""One long table of answers from elsewhere, read as if it were an export."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from PIL import Image

from analysis.report.classified import NO_ANSWER
from analysis.report.export_files import ExportFolder
from analysis.report.number_formats import listed, some
from analysis.stats.means import ALL
from labelling.design.spec import plain_name
from labelling.lib.errors import Refusal
from labelling.lib.remarks import remark
from labelling.lib.tables import MissingColumns, column_name, read_table
from labelling.photos.names import PhotoNames, clean_name
from labelling.taskkinds.comparing import IMAGE_COLUMNS

USUAL_NAMES = {
    "participant": (
        *("participant_id", "rater", "rater_id", "worker", "worker_id", "workerid", "annotator"),
        *("annotator_id", "subject", "subject_id", "subj", "observer"),
    ),
    "image": ("imagename", "image_id", "photo", "stimulus", "item", "filename", "task", "question"),
    "true_class": ("truth", "ground_truth", "true_label", "gold"),
}
"""What other tools call our columns. The first that a table has stands in for ours."""
ANSWER_NAMES = ("answer", "response")
IS_MODEL = dict.fromkeys(("human", "person", "people", "participant"), 0.0)
IS_MODEL |= dict.fromkeys(("model", "machine", "classifier"), 1.0)
MISSING = ("na", "n/a", "#n/a", "nan")
"""How R, spreadsheets and Python write an empty cell."""
WRITTEN_FREELY = ("participant", "image", "image_2", "image_3", "chosen", "arm", "comment")
OF_THE_PERSON = ("arm", "status", "mode", "treatment", "flag_checks")
ANONYMOUS = (
    "The table has no column participant, so each answer is taken to come from a different "
    "person. If people gave several answers, intervals and p-values are too small, and nobody's "
    "reliability can be measured or allowed for. If a column does name them, say which: "
    "--columns participant=NAME."
)


def parse_columns(text: str) -> dict[str, str]:
    """From "participant=subj,label=answer" to the table's own name for each of ours."""
    pairs = [pair.partition("=")[::2] for pair in text.split(",") if pair.strip()]
    columns = {column_name(ours): column_name(theirs) for ours, theirs in pairs}
    if not all(columns) or not all(columns.values()):
        raise Refusal(f"'{text}' is no list of columns. Write it as participant=subj,label=answer.")
    if len(set(columns.values())) < len(pairs):
        raise Refusal(f"'{text}' names a column twice. Name each once.")
    return columns


class AnswersTable(ExportFolder):
    """`everyone` and `responses` are made from people's rows, and `models` has the other rows.

    `answer` is our name for the column in which the task has its answers, if there is just one.
    """

    is_one_table = True

    def __init__(self, file: Path, columns: Mapping[str, str], answer: str | None) -> None:
        # Nothing beside the file is read: its folder may hold anything.
        self.path, self.files, self.about = file, {}, {"study": file.name}
        self.notes: list[str] = []
        self.pictures: dict[str, Path] = {}
        rows = self._read(columns, answer)
        if rows.empty:
            raise Refusal(f"{file.name} has a header and no answers. Check that it is whole.")
        rows = self._in_milliseconds(self._without_missing_marks(rows))
        self.check("responses", rows, "image", rows["image"] == "", "Name the photo.")
        if "true_class" in rows and "label" in rows:
            rows = self._with_truth(rows)
        if "condition" in rows and "image_2" not in rows:
            rows = self._with_versions(rows)
        rows, self.models = self._people_and_models(rows)
        self.names_people = "participant" in rows
        rows = self._numbered(rows) if self.names_people else self._anonymous(rows)
        self.everyone = self._everyone(rows)
        self.responses = rows.drop(columns=list(OF_THE_PERSON), errors="ignore")
        if file.stem == "responses" and ExportFolder(file.parent).find("participants"):
            self._note(
                "The participants table beside this file was not read, so drop-outs and excluded "
                "people count too. To leave them out, name the folder."
            )

    def find(self, name: str) -> Path | None:
        return self.path if name == "responses" else None

    def label(self, name: str) -> str:
        return self.path.name

    def table(
        self, name: str, required: Sequence[str], numeric: Sequence[str] = ()
    ) -> pd.DataFrame:
        if name == "predictions" and "label" in self.models:
            # A model that gave no label was wrong, as a person is who ran out of time.
            labels = self.models["label"].replace("", NO_ANSWER)
            return self.models.assign(classifier=self.models["model"], label=labels)[[*required]]
        if name == "model_responses" and len(self.models) and "label" not in self.models:
            return self.models
        if name == "photos" and self.pictures:
            return pd.DataFrame({"image": list(self.pictures), "file": list(self.pictures)})
        return super().table(name, required, numeric)

    def photo(self, file: str) -> Path | None:
        return self.pictures.get(file)

    def find_pictures(self, folder: Path) -> None:
        """In a folder that the user has named, the file of each photo in the answers."""
        if not folder.is_dir():
            raise Refusal(f"There is no folder {folder}. Check the path.")
        endings = Image.registered_extensions()
        files = (file for file in folder.rglob("*") if file.suffix.casefold() in endings)
        paths = {clean_name(file.relative_to(folder).as_posix()): file for file in files}
        cells = pd.unique(self.responses.filter(IMAGE_COLUMNS).to_numpy().ravel())
        names = PhotoNames(paths)
        meant = {cell: names.matching(cell) for cell in cells if cell}
        self.pictures = {cell: paths[found[0]] for cell, found in meant.items() if len(found) == 1}
        if missing := [cell for cell in meant if cell not in self.pictures]:
            self._note(f"{folder.name} has no picture, or several, for {listed(missing)}.")

    def _note(self, sentence: str) -> None:
        self.notes.append(sentence)
        remark(sentence)

    def _read(self, columns: Mapping[str, str], answer: str | None) -> pd.DataFrame:
        """With our names for the columns: those that the user gave first, then the usual ones."""
        theirs = list(columns.values())
        required = theirs if "image" in columns else ["image", *theirs]
        photos = [] if "image" in columns else USUAL_NAMES["image"]
        aliases = {name: "image" for name in photos if name not in theirs}
        expected = [name for name in ("participant", "true_class") if name not in columns]
        known = [name for names in USUAL_NAMES.values() for name in names if name in theirs]
        try:
            rows = read_table(self.path, required, aliases, optional=[*expected, *known, "*"])
        except MissingColumns as refusal:
            raise Refusal(f"{refusal} Or say which is which: --columns image=NAME.") from refusal
        if displaced := [name for name in columns if name in rows and name not in theirs]:
            self._note(f"--columns replaces the table's own {listed(displaced)}.")
        rows = rows.drop(columns=displaced).rename(columns=dict(zip(theirs, columns, strict=True)))
        for ours, names in (USUAL_NAMES | ({answer: ANSWER_NAMES} if answer else {})).items():
            found = [name for name in names if name in rows and name not in columns]
            if found and ours not in rows:
                remark(f"{self.path.name}: the column {found[0]} is read as {ours}.")
                rows = rows.rename(columns={found[0]: ours})
        return rows

    def _without_missing_marks(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A mark stays where it is a class: some photos' truth, and most labels of those."""
        marks, emptied = set(MISSING), {}
        if "true_class" in rows and "label" in rows:
            truth, label = rows["true_class"].str.casefold(), rows["label"].str.casefold()
            marks -= {mark for mark in marks if (label[truth == mark] == mark).mean() > 0.5}
        for name in rows.columns.difference(WRITTEN_FREELY):
            spellings = [cell for cell in rows[name].unique() if cell.casefold() in marks]
            if number := int((marked := rows[name].isin(spellings)).sum()):
                emptied[name] = f"{some(number, 'cell')} under {name} ({listed(spellings)})"
                rows[name] = rows[name].mask(marked, "")
        if emptied:
            self._note(f"Read as empty: {listed(emptied.values())}.")
        # A column of whole numbers that has gaps is often saved as 1.0, 2.0, and so on.
        for name in rows.columns.intersection(["true_class", "label"]):
            rows[name] = rows[name].str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
        return rows

    def _in_milliseconds(self, rows: pd.DataFrame) -> pd.DataFrame:
        if "seconds" not in rows or "response_ms" in rows:
            return rows
        times = (self.numbers("responses", rows, "seconds") * 1000).round(6)
        return rows.drop(columns="seconds").assign(response_ms=times.astype(str).fillna(""))

    def _with_truth(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A truth that stands in one row of a photo holds for all of them."""
        given = rows["true_class"].where(rows["true_class"] != "")
        photo = [rows[name] for name in ("block", "condition", "image") if name in rows]
        first = given.groupby(photo).transform("first").fillna("")
        plain = {name: plain_name(name) for name in rows["true_class"].unique()}
        differs = given.notna() & (given.map(plain) != first.map(plain))
        remedy = "An earlier row gives this image another class. Give each photo its own name."
        self.check("responses", rows, "true_class", differs, remedy)
        rows = rows.assign(true_class=first)
        if "correct" not in rows:
            # An empty label is a time-out, and counts as wrong.
            timed_out = (rows["label"] == "") & (first != "")
            rows["correct"] = timed_out.map({True: "0", False: ""})
        return rows

    def _with_versions(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A name that comes in several conditions is a base, with a photo for each of them."""
        versions = rows.groupby("image")["condition"].transform("nunique") > 1
        if not versions.any():
            return rows
        named = rows["image"] + " (" + rows["condition"] + ")"
        base = rows.get("base", rows["image"])
        return rows.assign(
            image=rows["image"].mask(versions, named), base=base.mask(base == "", rows["image"])
        )

    def _people_and_models(self, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        if "kind" not in rows:
            return rows, pd.DataFrame({"model": []})
        remedy = "Write human or model. If the column means something else, rename it."
        is_model = self.coded("responses", rows, "kind", IS_MODEL, remedy)
        self.check("responses", rows, "kind", is_model.isna(), remedy)
        if is_model.all():
            raise Refusal(f"{self.path.name} has only models' answers. Add people's.")
        rows = rows.drop(columns="kind")
        models = rows[is_model == 1].assign(model=rows.get("participant", "model"))
        self.check("responses", models, "participant", models["model"] == "", "Name the model.")
        return rows[is_model == 0], models

    def _numbered(self, rows: pd.DataFrame) -> pd.DataFrame:
        nameless = rows["participant"] == ""
        self.check("responses", rows, "participant", nameless, "Say who gave this answer.")
        names = ("participant", "block", "trial_type", "condition", "image", "image_2", "image_3")
        again = int(rows.duplicated([name for name in names if name in rows]).sum())
        if again:
            self._note(
                f"In {some(again, 'row')}, someone answers an item that they have answered before. "
                "All of these count. To set repeats aside, add a column trial_type with main or "
                "repeat."
            )
        if "position" in rows:
            return rows
        return rows.assign(position=(rows.groupby("participant").cumcount() + 1).astype(str))

    def _anonymous(self, rows: pd.DataFrame) -> pd.DataFrame:
        self._note(ANONYMOUS)
        return rows.assign(participant="line " + rows.index.astype(str))

    def _everyone(self, rows: pd.DataFrame) -> pd.DataFrame:
        own = [name for name in OF_THE_PERSON if name in rows]
        for name in own:
            differs = rows[name] != rows.groupby("participant")[name].transform("first")
            remedy = "An earlier row of this participant differs. Mend it, or rename the column."
            self.check("responses", rows, name, differs, remedy)
        people = rows.drop_duplicates("participant")[["participant", *own]]
        return people.assign(arm=people.get("arm", ALL), status=people.get("status", "complete"))
