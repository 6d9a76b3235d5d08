"""An export as typed tables, checked against its design."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import pandas as pd

from analysis.report.export_files import ExportFolder
from analysis.report.names import Names
from analysis.report.number_formats import listed, some
from analysis.stats.means import ALL
from analysis.tidy.columns import participant_columns, response_columns
from labelling.design import StudySpec
from labelling.design.spec import QuestionSpec, plain_name
from labelling.lib.errors import Refusal, some_of
from labelling.lib.remarks import remark
from labelling.lib.table_writer import Column
from labelling.lib.tables import column_name

STATUSES = ["complete", "in_progress", "abandoned", "excluded", "surplus"]
MODES = ["real", "test", "simulated"]
TRIAL_TYPES = ["main", "practice", "check", "repeat"]
ONE_TRIAL = ("participant", "block", "trial_type", "position", "image", "image_2", "image_3")
"""No two rows of `responses` agree in all of these."""
OF_EXPERIMENTS = ("condition", "base", "timed_out", "timing_flag")
FROM_FILE, FROM_ROWS = "study.toml", "the tables alone"


class Export:
    """What every study has. `participants` is everyone, `people` those who count, and `responses`
    their rows, as text for each block's twin to type.

    `notes` tell the reader of whatever had to be decided in reading.
    """

    def __init__(
        self,
        folder: ExportFolder,
        spec: StudySpec,
        design_source: str,
        everyone: pd.DataFrame,
        responses: pd.DataFrame,
    ) -> None:
        self.folder, self.spec, self.design_source = folder, spec, design_source
        self.classes, self.arms, self.names = spec.class_keys, spec.arm_keys, Names(spec)
        self.names_people = folder.names_people
        """If not, the table came without `participant`, and each answer has one of its own."""
        self.notes: list[str] = []
        self.note_unused(
            "participants", everyone, [*participant_columns(spec, True), Column("treatment")]
        )
        always = map(Column, ["block", "trial_type", *OF_EXPERIMENTS])
        self.note_unused("responses", responses, [*response_columns(spec), *always])
        self._check_people(everyone, responses)
        self.mode, self.participants = self._one_mode(self._typed_participants(everyone))
        complete = self.participants["status"] == "complete"
        self.people = self.participants[complete].set_index("participant")
        self.responses = self._counted(responses)

    @property
    def lists_every_section(self) -> bool:
        """A study like the first, of one block with factors, is also told what it could not
        measure. Any other gets only what its design asks."""
        return bool(self.spec.factors and not self.spec.blocks and not self.folder.is_one_table)

    def responses_of(self, block: str, required: Sequence[str] = ()) -> pd.DataFrame:
        if missing := [name for name in required if name not in self.responses]:
            raise Refusal(
                f"{self.folder.label('responses')} has no column {listed(missing)}. "
                f"Going by {self.design_source}, the answers are there."
            )
        return self.in_block(self.responses, block)

    def tells_design(self, rows: pd.DataFrame, column: str) -> bool:
        """Whether the rows have this column of blocks. In a study without blocks, a question may
        have its name, and the column then holds the answers."""
        return column in rows and all(own.key != column for own in self.spec.photo_questions)

    def in_block(self, rows: pd.DataFrame, block: str) -> pd.DataFrame:
        return rows[rows["block"] == block] if self.tells_design(rows, "block") else rows

    def of_type(self, rows: pd.DataFrame, trial_type: str) -> pd.DataFrame:
        if self.tells_design(rows, "trial_type"):
            return rows[rows["trial_type"] == trial_type]
        return rows if trial_type == "main" else rows[:0]

    @cached_property
    def answering_arms(self) -> list[str]:
        present = set(self.responses["arm"].unique())
        return [arm for arm in self.arms if arm in present]

    def _counted(self, responses: pd.DataFrame) -> pd.DataFrame:
        rows = responses[responses["participant"].isin(self.people.index)]
        blocks = [block.key for block in self.spec.all_blocks]
        if "block" not in rows and len(blocks) > 1:
            raise Refusal(
                f"{self.folder.label('responses')} has no column block, but going by "
                f"{self.design_source} there are several. Export again."
            )
        return rows.assign(
            **{
                column: self.one_of("responses", rows, column, keys)
                for column, keys in (("block", blocks), ("trial_type", TRIAL_TYPES))
                if self.tells_design(rows, column)
            },
            arm=rows["participant"].map(self.people["arm"]).astype(str),
            response_ms=self.folder.numbers("responses", rows, "response_ms"),
        )

    @cached_property
    def photos(self) -> pd.DataFrame:
        table = self.folder.table("photos", ["image"])
        twice = table["image"].duplicated()
        self.folder.check("photos", table, "image", twice, "It is there twice. Export again.")
        if "file" in table:
            # A withdrawn photo is never shown.
            withdrawn = self.folder.truths("photos", table, "withdrawn") == 1
            table["file"] = table["file"].mask(withdrawn, "")
        return table.set_index("image")

    def class_keys(self, column: pd.Series) -> pd.Series:
        """Classes by their keys, however they were spelled. Other text stays as it is."""
        return _respelled(column, self.spec.class_spellings())

    def note(self, sentence: str) -> None:
        """Tell the reader, once, of something that had to be decided."""
        if sentence not in self.notes:
            self.notes.append(sentence)

    def note_unused(self, name: str, table: pd.DataFrame, ours: Iterable[Column]) -> None:
        """Columns that no export of this design has. One may be a misspelt column of ours."""
        known = {column_name(column.name) for column in ours}
        if unused := [column for column in table if column not in known]:
            sentence = (
                f"{self.folder.label(name)}: these columns are not used: {', '.join(unused)}."
            )
            if sentence not in self.notes:
                remark(sentence)
            self.note(sentence)

    def _check_people(self, everyone: pd.DataFrame, responses: pd.DataFrame) -> None:
        check, ids = self.folder.check, everyone["participant"]
        twice = ids.duplicated() | (ids == "")
        check("participants", everyone, "participant", twice, "Give each row its own id.")
        strangers = ~responses["participant"].isin(ids)
        remedy = "Participants has no such row. Use tables from one export."
        check("responses", responses, "participant", strangers, remedy)
        check("responses", responses, "image", responses["image"] == "", "Name the photo.")
        trial = [name for name in ONE_TRIAL if name in responses]
        remedy = "This answer is there twice. Remove one."
        check("responses", responses, "participant", responses.duplicated(trial), remedy)

    def one_of(self, name: str, table: pd.DataFrame, column: str, keys: list[str]) -> pd.Series:
        given = self.class_keys(table[column]) if keys is self.classes else table[column]
        values = _respelled(given, {plain_name(key): key for key in keys})
        remedy = f"Going by {self.design_source}, it is one of {some_of(keys, 8)}."
        if column not in ("status", "trial_type"):
            remedy += " If that is another study, put this one's study.toml into the export."
        self.folder.check(name, table, column, ~values.isin(keys), remedy)
        if keys is self.classes or (keys is self.arms and len(keys) > 1):
            self.folder.check(name, table, column, values == ALL, "It names the total. Rename it.")
        return values

    def _typed_participants(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(
            arm=self.one_of("participants", table, "arm", self.arms),
            status=self.one_of("participants", table, "status", STATUSES),
            **self.questions("participants", table, self.spec.questions),
        )

    def questions(
        self, name: str, table: pd.DataFrame, questions: list[QuestionSpec]
    ) -> dict[str, pd.Series]:
        typed = {}
        for question in questions:
            key = question.key
            if key not in table or question.type == "text":
                continue
            if question.type in ("number", "slider"):
                typed[key] = self.folder.numbers(name, table, key)
            elif question.type == "scale":
                typed[key] = self.scale(name, table, key, len(question.choices))
            else:
                cased = table[key].str.upper if question.type == "country" else table[key].str.lower
                typed[key] = cased().where(table[key] != "")
        return typed

    def scale(self, name: str, table: pd.DataFrame, column: str, top: int) -> pd.Series:
        steps = {str(step): float(step) for step in range(1, top + 1)}
        return self.folder.coded(
            name, table, column, steps, f"Write 1 to {top}, or leave it empty."
        )

    def _one_mode(self, table: pd.DataFrame) -> tuple[str, pd.DataFrame]:
        """Real, test and simulated people never share a result."""
        modes = pd.Series(self.folder.about.get("mode", "real"), table.index)
        if "mode" in table:
            modes = table["mode"].str.casefold().where(lambda own: own.isin(MODES), modes)
        if "source" in table:
            modes = modes.mask(table["source"].str.casefold() == "simulated", "simulated")
        present = [mode for mode in MODES if (modes == mode).any()]
        mode = next(iter(present), self.folder.about.get("mode", "real"))
        if len(present) > 1:
            others = some(int((modes != mode).sum()), f"{' or '.join(present[1:])} participant")
            self.notes.append(f"The export also holds {others}, left out of every result.")
        return mode, table[modes == mode]


def _respelled(column: pd.Series, spellings: Mapping[str, str]) -> pd.Series:
    known = {name: spellings.get(plain_name(name), name) for name in column.unique()}
    return column.map(known).astype(str)


def distinct_names(column: pd.Series) -> list[str]:
    """Each name once, in the spelling in which it first appears."""
    spellings: dict[str, str] = {}
    for name in column.unique():
        if name:
            spellings.setdefault(plain_name(name), name)
    return sorted(spellings.values())
