"""Write sections as one self-contained page, with each table and figure also as files."""

import base64
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.template.loader import get_template
from PIL import Image

from analysis.report.charts import WIDTH, Chart, photo_grid
from analysis.report.elements import (
    Element,
    Figure,
    Gallery,
    Notice,
    Picture,
    Section,
    Table,
    joined,
)
from analysis.report.painters import Job, drawing_meanwhile
from analysis.report.printing import latex, lay_out
from labelling.lib.progress import Progress, silent
from labelling.lib.table_writer import write_frame

THUMBNAIL = 320


def write_page(
    folder: Path,
    title: str,
    sections: Iterable[Section],
    lead: str = "",
    progress: Progress = silent,
    mark: str = "",
) -> Path:
    """Write report.html into `folder`, and return the page's path.

    Figures are drawn in other processes while `sections`, which may be lazy, are still coming.
    `mark`, such as "Simulated data", goes on the page and on every table and figure.
    """
    page = _Page(folder, mark)
    with drawing_meanwhile(progress) as draw:
        for section in sections:
            for name, chart in page.add(section):
                draw(Job(chart, folder / "figures" / name, mark))
        page.write_tables()
        template = get_template("report/page.html")
    for element in page.figures:
        if "pictures" not in element:
            drawn = folder / "figures" / f"{element['name']}.png"
            element["source"] = _inline("png", drawn.read_bytes())
    context = {"title": title, "lead": lead, "mark": mark, "sections": page.sections}
    path = folder / "report.html"
    path.write_text(template.render(context), encoding="utf-8")
    return path


class _Page:
    """Numbers the elements, writes the tables, and keeps what the template needs."""

    def __init__(self, folder: Path, mark: str) -> None:
        self.folder, self.mark = folder, mark
        self.sections: list[dict[str, Any]] = []
        self.figures: list[dict[str, Any]] = []
        self.tables = 0
        self.files: dict[str, list[tuple[Table, str]]] = {}
        """By name, each block's table with its LaTeX."""
        for part in ("tables", "figures"):
            (folder / part).mkdir(exist_ok=True)

    def add(self, section: Section) -> list[tuple[str, Chart]]:
        """Returns the charts that are now to be drawn."""
        elements = [self._context(element) for element in section.elements]
        bare = all(isinstance(element, Notice) for element in section.elements)
        self.sections.append({"title": section.title, "elements": elements, "bare": bare})
        return [(element["name"], element["chart"]) for element in elements if "chart" in element]

    def write_tables(self) -> None:
        for name, parts in self.files.items():
            tables, sources = zip(*parts, strict=True)
            write_frame(self.folder / "tables" / f"{name}.csv", joined(tables))
            (self.folder / "tables" / f"{name}.tex").write_text(
                "\n".join(sources), encoding="utf-8"
            )

    def _context(self, element: Element) -> dict[str, Any]:
        if isinstance(element, str):
            return {"kind": "paragraph", "text": element}
        if isinstance(element, Notice):
            return {"kind": "notice", "text": element.text}
        caption = f"{element.caption} ({self.mark.lower()})" if self.mark else element.caption
        own = self._table(element, caption) if isinstance(element, Table) else self._figure(element)
        own |= {"name": element.name, "caption": caption}
        return own

    def _table(self, table: Table, caption: str) -> dict[str, Any]:
        layout = lay_out(table)
        self.files.setdefault(table.name, []).append((table, latex(table, layout, caption)))
        rows = [list(zip(row, layout.numeric, strict=True)) for row in layout.rows[: table.rows]]
        heads = [re.sub(r"(?<=%) | (?=p$)", "\N{NO-BREAK SPACE}", head) for head in layout.heads]
        self.tables += bool(rows)
        return {
            "kind": "table" if rows else "file",
            "number": self.tables,
            "heads": list(zip(heads, layout.numeric, strict=True)),
            "rows": rows,
            "total": f"{len(layout.rows):,}" if len(layout.rows) > len(rows) else "",
            "grouped": table.grouped,
            "note": table.note,
        }

    def _figure(self, figure: Figure | Gallery) -> dict[str, Any]:
        context: dict[str, Any] = {"kind": "figure", "sentence": figure.sentence}
        if isinstance(figure, Gallery):
            small = [(_thumbnail(picture), picture.caption) for picture in figure.pictures]
            context["pictures"] = [(_inline("jpeg", jpeg), caption) for jpeg, caption in small]
            context["chart"] = photo_grid(small)
        else:
            context["chart"] = figure.chart
        self.figures.append(context)
        context |= {
            "number": len(self.figures),
            "width": round(100 * context["chart"].width / WIDTH),
        }
        return context


def _thumbnail(picture: Picture) -> bytes:
    source = io.BytesIO(picture.image) if isinstance(picture.image, bytes) else picture.image
    jpeg = io.BytesIO()
    with Image.open(source) as image:
        image.thumbnail((THUMBNAIL, THUMBNAIL))
        image.convert("RGB").save(jpeg, "JPEG", quality=82)
    return jpeg.getvalue()


def _inline(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
