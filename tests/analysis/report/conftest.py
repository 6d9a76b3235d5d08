import pytest

from analysis.report.elements import Figure, Gallery, Notice, Table
from analysis.report.exported_design import read_export
from analysis.report.outline import sections_of
from analysis.report.painters import painters_started
from analysis.taskkinds.base import twins_of
from benchmarks.report_synthetic import Effects, simulate, write_export
from labelling.design import template
from labelling.design.lifecycle import resized


class Outline:
    """A report's elements, without the time that drawing them takes."""

    def __init__(self, export, template=None):
        read = read_export(export, template)
        sections = list(sections_of(read, twins_of(read)))
        elements = [element for section in sections for element in section.elements]
        self.empty = [section.title for section in sections if not section.elements]
        self.titles, self.opening = [section.title for section in sections], elements[0]
        self.only_notices = [
            section.title
            for section in sections
            if all(isinstance(element, Notice) for element in section.elements)
        ]
        self.tables = {
            element.name: element.data for element in elements if isinstance(element, Table)
        }
        self.figures = {e.name: e for e in elements if isinstance(e, Figure | Gallery)}
        self.notices = "\n".join(
            element.text for element in elements if isinstance(element, Notice)
        )
        self.shown = {e.name: e.shown for e in elements if isinstance(e, Table)}
        self.notes = {e.name: e.note for e in elements if isinstance(e, Table)}
        self.brief = "\n".join(e for e in sections[0].elements if isinstance(e, str))
        sentences = [figure.sentence for figure in self.figures.values()]
        self.text = "\n".join([*(e for e in elements if isinstance(e, str)), *sentences])


@pytest.fixture(scope="session", autouse=True)
def shared_painters():
    """So that not every report waits for matplotlib to load."""
    with painters_started():
        yield


@pytest.fixture(scope="session")
def outline():
    return Outline


@pytest.fixture(scope="session")
def spec():
    return resized(template("food-origin"), quota=12)


@pytest.fixture
def tables(spec):
    return simulate(spec, seed=2, effects=Effects(0.45, machine=0.3, home=0.1))


@pytest.fixture
def export(tmp_path, spec, tables):
    """Writes `tables` as they stand when it is called."""
    return lambda design=spec: write_export(tmp_path / "export", design, tables)


@pytest.fixture
def no_predictors(monkeypatch):
    """Leaves out the one slow part, for tests that are about others."""
    from analysis.taskkinds.classify import OUTLINE

    monkeypatch.delitem(OUTLINE, "What predicts the class and the label")
