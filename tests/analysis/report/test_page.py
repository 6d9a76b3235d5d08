import io
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as MatplotlibFigure
from matplotlib.text import Text
from PIL import Image

from analysis.report import charts, drawing
from analysis.report.drawing import STYLE
from analysis.report.elements import Figure, Gallery, Picture, Section, Table
from analysis.report.page import write_page
from labelling.lib.tables import read_table
from tests.builders import noise

TEXTS = ["=1+1", "NA", "007", "<b>", r"50% & \more_", "[x] $^~#{", "*a\nb"]
CHART = charts.bars([r"$\oops$", "下厨房"], {"_a": [1, 2], "b": [2, 1]}, "50% & more")


def jpeg():
    Image.new("RGB", (40, 30), "red").save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    texts = pd.DataFrame({"text": TEXTS, "n": range(len(TEXTS))})
    blocks = [
        "<script>",
        Table("short", "50% & more", texts, note="a_b"),
        Table("long", "Long", pd.concat([texts] * 10), rows=3),
        Figure("bars", "Bars", "They differ.", CHART),
        Gallery("photos", "Photos", "One is red.", [Picture(jpeg(), "<i>")]),
    ]
    write_page(folder, "<Title>", [Section("Only", blocks)], mark="Simulated data")
    return folder


def test_text_stays_text_on_the_page_and_in_csv(folder):
    page = (folder / "report.html").read_text()

    assert not re.search("<script>|<Title>|<i>|<td><b>", page)
    assert "<td>&lt;b&gt;</td>" in page
    assert read_table(folder / "tables/short.csv", ["text"])["text"].tolist() == TEXTS


def test_the_page_loads_nothing_from_elsewhere(folder):
    addresses = re.findall(r'(?:src|href)="([^"]{4})', (folder / "report.html").read_text())

    assert set(addresses) == {"data"}


def test_every_figure_is_a_png_and_a_pdf(folder):
    names = {path.name for path in (folder / "figures").iterdir()}

    assert names == {"bars.png", "bars.pdf", "photos.png", "photos.pdf"}


@pytest.fixture
def gallery(tmp_path):
    """Of one photo, twice as wide as high, whose upper half is red and whose lower is blue."""
    photo = Image.new("RGB", (80, 40), "blue")
    photo.paste("red", (0, 0, 80, 20))
    # More colours than a palette holds, as a real photo has.
    photo.paste(noise(1).resize((60, 6)), (10, 3))
    photo.save(file := io.BytesIO(), "PNG")
    drawing.save(charts.photo_grid([(file.getvalue(), "")]), tmp_path / "gallery")
    return tmp_path / "gallery"


def test_a_photo_is_upright_and_keeps_its_shape(gallery):
    pixels = np.asarray(Image.open(gallery.with_suffix(".png")))
    red, blue = (np.argwhere((pixels == rgb).all(axis=2)) for rgb in ([255, 0, 0], [0, 0, 255]))
    (top, left), (bottom, right) = red.min(axis=0), blue.max(axis=0)
    assert red[:, 0].max() < blue[:, 0].min()
    assert (right - left) / (bottom - top) == pytest.approx(2, rel=0.05)
    # The first of six in a row.
    assert right / pixels.shape[1] == pytest.approx(1 / 6, abs=0.02)


def test_the_pdf_holds_the_photo_likewise(gallery):
    """A PDF compresses a photo's pixels as a PNG does."""
    pdf = gallery.with_suffix(".pdf").read_bytes()
    pattern = rb"/Subtype /Image\s+/Width (\d+)\s+/Height (\d+).*?stream\n(.*?)\nendstream"
    width, height, compressed = re.search(pattern, pdf, re.DOTALL).groups()
    size = int(width), int(height)

    photo = Image.frombytes("RGB", size, compressed, "zip", "RGB")

    middle = size[0] // 2
    column = [photo.getpixel((middle, size[1] * part // 16)) for part in (2, 7, 9, 14)]
    assert column == [(255, 255, 255), (255, 0, 0), (0, 0, 255), (255, 255, 255)]


def test_the_mark_is_in_every_caption(folder):
    captions = re.findall("<figcaption.*?</figcaption>", (folder / "report.html").read_text())

    assert ["simulated data" in caption for caption in captions] == [True] * 4
    assert "simulated data" in (folder / "tables/short.tex").read_text()


def test_latex_escapes_text(folder):
    assert r"50\% \& \textbackslash{}more\_ & 4 \\" in (folder / "tables/short.tex").read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(folder, tmp_path):
    tables = "".join(path.read_text() for path in folder.glob("tables/*.tex"))
    head = r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{head}\n{tables}\\end{{document}}")

    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert run.returncode == 0, run.stdout[-800:]


@pytest.mark.parametrize(
    ("label", "font"),
    [
        ("Борщ", "NotoSans-Regular"),
        ("下厨房 ラーメン 김치", "WenQuanYiMicroHei"),
        ("طعام", "NotoSansArabic"),
        ("אוכל", "NotoSansHebrew"),
        ("खाना", "NotoSansDevanagari"),
    ],
)
def test_a_pdf_embeds_truetype_from_the_fonts_that_we_install(tmp_path, label, font):
    drawing.save(charts.bars([label], {"": [1]}, "Answers"), tmp_path / "chart")

    pdf = (tmp_path / "chart.pdf").read_bytes()
    names = re.findall(r"/FontName /(?:\w+\+)?([\w-]+)", pdf.decode("latin-1"))
    assert all(name.startswith(("NotoSans-Regular", font)) for name in names)
    assert any(name.startswith(font) for name in names)
    assert b"/Type3" not in pdf
    assert pdf.count(b"/FontFile2") == len(names)


def test_pages_can_be_written_from_several_threads(tmp_path):
    def write(name):
        (tmp_path / name).mkdir()
        write_page(tmp_path / name, name, [Section("", [Figure("bars", "", "", CHART)])])
        return (tmp_path / name / "figures/bars.png").read_bytes()

    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(write, "abc"))) == 1


@pytest.mark.parametrize("classes", [2, 3, 8])
def test_long_titles_of_matrices_are_whole_and_inside_the_figure(classes):
    titles = ["Random forest on saturation variation", "Model SmolVLM-256M-Instruct (zh-hans)"]
    names = [f"Deutsche Küche {number}" for number in range(classes)]
    chart = charts.heat_maps(dict.fromkeys(titles, np.eye(classes)), names, names, "True class")
    with rc_context(STYLE):
        figure = MatplotlibFigure((chart.width, chart.height), layout="constrained")
        FigureCanvasAgg(figure)
        chart.draw(figure)
        figure.canvas.draw()

    drawn = [text for axes in figure.axes for text in axes.findobj(Text) if text.get_size() == 10]
    first, second = (text for text in drawn if text.get_text()[:5] in ("Rando", "Model"))
    assert "…" not in first.get_text() + second.get_text()
    assert first.get_window_extent().x1 < second.get_window_extent().x0
    assert second.get_window_extent().x1 <= figure.bbox.x1
