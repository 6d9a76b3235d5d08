"""Making the report, from an export or a study."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.report.exported_design import read_export
from analysis.report.outline import sections_of
from analysis.report.page import write_page
from analysis.report.sections import summary
from analysis.taskkinds.base import twins_of
from labelling.lib.folders import check_writable, staged
from labelling.lib.progress import Progress, silent
from labelling.lib.scratch import scratch_folder

if TYPE_CHECKING:
    from labelling.models import Study

MARKS = {"simulated": "Simulated data", "test": "Test data"}


def write_report(
    source: Path,
    out: Path,
    template: str | None = None,
    progress: Progress = silent,
    task: str | None = None,
    columns: Mapping[str, str] | None = None,
    photos: Path | None = None,
) -> Path:
    """Write report.html, tables/ and figures/ into `out`, and return the page's path.

    `source` is an export or one table of answers, which the last three arguments describe.
    """
    export = read_export(source, template, task, columns, photos)
    twins = twins_of(export, progress)
    page = Path(out) / "report.html"
    with staged(out, "report", [page.name]) as folder:
        write_page(
            folder,
            summary.title(export),
            sections_of(export, twins, progress),
            summary.lead(export, twins),
            progress=progress,
            mark=MARKS.get(export.mode, ""),
        )
    return page


def report_study(
    study: "Study", out: Path, mode: str | None = None, progress: Progress = silent
) -> Path:
    """The report of a study in the database, by way of a full export."""
    from analysis.export import export_study

    check_writable(out, "report", ["report.html"])
    with scratch_folder() as scratch:
        export_study(study, scratch, mode=mode, full=True, progress=progress)
        return write_report(scratch, out, progress=progress)
