"""Reading the export's `model_responses`. They never join the rows of people."""

import pandas as pd

from analysis.report.export_reader import Export

TABLE = "model_responses"
REASONS = ["refused", "invalid"]


def model_rows(export: Export, block: str) -> pd.DataFrame:
    """One block's rows, as text. A `rater` is a model in one language."""
    rows = export.folder.table(TABLE, ["model", "image"])
    rows = rows.assign(**{name: "" for name in ("language", "missing") if name not in rows})
    export.folder.check(TABLE, rows, "model", rows["model"] == "", "Name the model.")
    unknown = ~rows["missing"].isin(["", *REASONS])
    export.folder.check(TABLE, rows, "missing", unknown, "Write refused or invalid, or nothing.")
    several = rows.groupby("model")["language"].transform("nunique") > 1
    rater = rows["model"].mask(several, rows["model"] + " (" + rows["language"] + ")")
    rows = rows.assign(rater=rater.replace("human", "human (model)"))
    return export.in_block(rows, block)


def answered(rows: pd.DataFrame) -> pd.DataFrame:
    """Those with an answer. One that the export had to call `answer_…` gets its own name back."""
    rows = rows[rows["missing"] == ""]
    taken = ("model", "language", "repeat", "raw", "missing", "prompt")
    return rows.assign(**{own: rows[f"answer_{own}"] for own in taken if f"answer_{own}" in rows})
