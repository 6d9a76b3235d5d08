"""The manual's commands run as shown, its study files are valid, and its links lead somewhere."""

import csv
import io
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from django.core.management import call_command, get_commands, load_command_class

from analysis.classifiers.training import train
from analysis.report import drawing, painters
from labelling.design import validate_study
from labelling.fieldwork.simulation import simulate
from labelling.photos.importing import import_images
from labelling.photos.sample import draw_pictures
from studyapp.cli import COMMANDS
from tests.builders import make_study, noise
from tests.chat_server import chat_server

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
OURS = [name for group in COMMANDS.values() for name in group]
WALK_THROUGHS = (
    *("first-study.md", "labelling.md", "rating.md", "tagging.md"),
    *("comparing.md", "experiments.md", "models.md"),
)
PER_CLASS = 20


def commands(page):
    lines = re.findall(
        r"^\s*(?:docker compose \S+ .*?)?blindtaste ([a-z].*)$", page.read_text("utf-8"), re.M
    )
    return [shlex.split(line, comments=True) for line in lines if line.split()[0] in get_commands()]


def study_files(page):
    return re.findall(r"^ *```toml\n(.*?)```", page.read_text("utf-8"), re.M | re.S)


def runs_here(words):
    """Those that serve, ask, replace the home or download models have their own tests."""
    if words[0] == "train":
        return "--features" in words and "--backbone" not in words
    others = ("serve", "demo", "createsuperuser", "backup", "restore", "ingredients", "similarity")
    return words[0] in OURS and words[0] not in others


def call(*words):
    call_command(*words, stdout=io.StringIO(), stderr=io.StringIO())


def ask_model(words):
    """A mock stands in for the server. A model that must be downloaded is only planned for."""
    if "--endpoint" not in words:
        call(*words, "--dry-run")
        return
    with chat_server() as server:
        words[words.index("--endpoint") + 1] = server.url
        call(*words)
        call(*(word for word in words if word != "--dry-run"))


def run(page):
    for words in filter(runs_here, commands(ROOT / "docs" / page)):
        if words[0] == "ask_model":
            ask_model(words)
        else:
            call(*words)


def rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    draw_pictures(folder, 60, size=48)
    return folder


@pytest.fixture
def quick_figures(monkeypatch):
    """Drawing is most of a report's time. So draw small, here, and no chart a second time."""
    save, drawn = drawing.save, {}

    def save_once(chart, stem, mark=""):
        files, key = [Path(f"{stem}.png"), Path(f"{stem}.pdf")], (repr(chart), mark)
        if key not in drawn:
            save(chart, stem, mark)
            drawn[key] = [file.read_bytes() for file in files]
        for file, content in zip(files, drawn[key], strict=True):
            file.write_bytes(content)

    monkeypatch.setattr(painters, "PAINTERS", 0)
    monkeypatch.setattr(drawing, "DPI", 30)
    monkeypatch.setattr(drawing, "save", save_once)


@pytest.fixture
def folder(transactional_db, quick_figures, tmp_path, monkeypatch):
    """The researcher's working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def photos(folder, pictures):
    """A folder for each of the food study's classes."""
    for source in pictures.iterdir():
        (folder / "photos" / source.name).mkdir(parents=True)
        for picture in sorted(source.iterdir())[:PER_CLASS]:
            shutil.copy(picture, folder / "photos" / source.name)


def put_pets(pictures, into):
    shutil.copytree(pictures / "china", into / "cat")
    shutil.copytree(pictures / "us", into / "dog")
    Path("pets.toml").write_text(study_files(ROOT / "docs/first-study.md")[0], "utf-8")


def put_answers_from_elsewhere():
    answers = pd.DataFrame(
        [
            (f"p{person}", f"{photo}.jpg", "ab"[photo % 2], "ab"[photo % 2 ^ (photo == person)])
            for person in range(3)
            for photo in range(4)
        ],
        columns=["participant", "image", "true_class", "label"],
    )
    answers.assign(condition=["sharp", "sharp", "blur", "blur"] * 3).to_csv(
        "answers.csv", index=False
    )
    theirs = answers.rename(columns={"true_class": "category", "label": "object_response"})
    theirs.assign(rt=1.5).to_excel("trials.xlsx", index=False)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_study_files_are_valid_and_links_lead_somewhere(page):
    for name, *arguments in commands(page):
        parser = load_command_class(get_commands()[name], name).create_parser("blindtaste", name)
        parser.parse_args(arguments)
    least = {"classes": [{"key": "a"}, {"key": "b"}], "arms": [{"key": "c"}]}
    known = dict(least)
    for text in study_files(page):
        known |= tomllib.loads(text)
        validate_study(known)
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_overview_lists_exactly_our_commands():
    apps = ("labelling", "analysis", "dashboard", "dashboard.api", "hosting")
    defined = {name for name, app in get_commands().items() if app in apps}

    assert set(OURS) == defined | {"createsuperuser"}


def test_the_readme_leads_to_every_page_and_its_table_to_every_walk_through():
    readme = (ROOT / "README.md").read_text("utf-8")
    table = readme[readme.index("| I want to") :].split("\n\n")[0]

    assert set(re.findall(r"docs/([\w-]+\.md)", readme)) == {page.name for page in PAGES[1:]}
    assert set(re.findall(r"docs/([\w-]+\.md)", table)) == {*WALK_THROUGHS, "dashboard.md"}


def test_the_first_study_goes_from_photos_to_a_report_and_a_model_takes_it(folder, pictures):
    put_pets(pictures, folder / "photos")

    run("first-study.md")
    run("models.md")

    assert "Cat or dog?" in Path("report/report.html").read_text("utf-8")
    assert len(rows("data/responses.csv")) == 12 * 6
    assert len(rows("pets-export/model_responses.csv")) == 12 * 6 // 2
    assert rows("pets-report/tables/models_vs_people.csv")


def test_labelling_goes_from_photos_without_a_class_to_training(folder):
    (folder / "unsorted").mkdir()
    for number in range(60):
        noise(number, (48, 48)).save(folder / f"unsorted/{number}.png")

    run("labelling.md")

    assert len(rows("courses.csv")) == 60


@pytest.mark.parametrize(
    ("page", "tables"),
    [
        ("rating.md", ["liking-report/tables/norms.csv"]),
        ("tagging.md", ["contents-report/tables/tags.csv"]),
        (
            "comparing.md",
            ["favourite-report/tables/ranking.csv", "alike-report/tables/embedding.csv"],
        ),
    ],
)
def test_a_walk_through_gives_a_result_for_each_photo(photos, page, tables):
    run(page)

    for table in tables:
        assert len({row["image"] for row in rows(table)}) == 3 * PER_CLASS


def test_a_timed_experiment_goes_from_photos_to_a_report(photos):
    put_answers_from_elsewhere()

    run("experiments.md")

    assert rows("quick-report/tables/timing_flags.csv")
    assert {row["condition"] for row in rows("results/tables/conditions.csv")} == {"sharp", "blur"}


def test_the_other_pages_commands_run(folder, photos, pictures, admin_user):
    run("photos.md")
    collection = import_images("food", folder / "photos").collection
    train(collection, ["evf"], ["nb"])
    simulate(make_study("demo", collection, quota=1, photos_per_class=2))
    make_study("food", collection, quota=1, photos_per_class=2)
    photo = collection.photos.dealable().first()
    Path("predictions.csv").write_text(f"classifier,image,label\nmine,{photo},kochbar\n")
    Path("submissions.csv").write_text("code\nABC\n")
    Path("recipes.csv").write_text(f"image,ingredients\nphotos/{photo},2 eggs; salt\n")
    Path("dishes.csv").write_text("dish,family\nchina,rice\n")
    shutil.copytree("photos", "dish-photos")
    put_pets(pictures, folder / "pets")
    import_images("pets", folder / "pets")
    put_answers_from_elsewhere()

    for page in PAGES[1:]:
        if page.name not in (*WALK_THROUGHS, "deploying.md"):
            run(page.name)

    for made in ("results/report.html", "archive/codebook.csv", "payments.csv", "current.toml"):
        assert Path(made).stat().st_size
