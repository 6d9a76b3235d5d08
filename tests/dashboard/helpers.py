"""Researchers who know only what the pages say, and a study with something on every page."""

import io
import zipfile
from types import SimpleNamespace

from bs4 import BeautifulSoup
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from analysis.coding import scheme, work
from analysis.jobs.work import run_job
from analysis.models import Code, Job
from benchmarks.dashboard_browser import sent_by
from dashboard.access.roles import set_role
from labelling.design.storage import spec_of
from labelling.recruiting.recruiters import Arrival, recruiter_named
from tests.builders import noise, take_part

PROLIFIC_ID = "5f1c0ffee5f1c0ffee5f1c0f"
PASSWORD = "a long enough password"


def url(name, *args):
    return reverse(f"admin:{name}", args=args)


class Researcher:
    def __init__(self, name, study=None, role=None, **fields):
        self.user = User.objects.create_user(name, password=PASSWORD, is_staff=True, **fields)
        if study:
            set_role(study, self.user, role)
        self.client = Client()
        self.client.force_login(self.user)

    def open(self, name, /, *args, **query):
        return Page(self.client, self.client.get(url(name, *args), query, follow=True))

    def post(self, name, /, *args, **data):
        return Page(self.client, self.client.post(url(name, *args), data, follow=True))


class Page:
    def __init__(self, client, response):
        self.client, self.response = client, response
        self.html = response.content.decode()
        self.soup = BeautifulSoup(self.html, "html.parser")
        query = response.request.get("QUERY_STRING")
        self.url = response.request["PATH_INFO"] + (f"?{query}" if query else "")

    @property
    def text(self):
        return " ".join(self.soup.main.get_text(" ").split())

    @property
    def errors(self):
        return " ".join(note.text for note in self.soup.select(".note.error, .errorlist"))

    def press(self, label, changes=None, **named):
        """Sends the button's form as a browser would. None clears a field."""
        (button,) = [
            each
            for each in self.soup.select("button")
            if each.get("aria-label", each.text) == label
        ]
        form, data = button.find_parent("form"), sent_by(button)
        changes = (changes or {}) | named
        assert set(changes) <= {field["name"] for field in form.select("[name]")}
        data = {name: value for name, value in (data | changes).items() if value is not None}
        target = button.get("formaction") or form.get("action") or self.url
        if target.startswith("?"):
            target = self.url.partition("?")[0] + target
        return Page(self.client, self.client.post(target, data, follow=True))


def zipped_photos(classes=("oak", "maple"), each=6):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in classes:
            for number in range(each):
                with archive.open(f"{name}/{number}.png", "w") as file:
                    noise(f"{name}{number}", (64, 64)).save(file, "PNG")
    return SimpleUploadedFile("photos.zip", content.getvalue())


def run_last_job():
    job = Job.objects.latest("pk")
    run_job(job.pk)
    job.refresh_from_db()
    return job


def from_prolific(study, external_id=PROLIFIC_ID, **fields):
    arrival = Arrival(recruiter_named(spec_of(study), "prolific"), external_id)
    return take_part(study, arrival=arrival, **fields)


def add_code(study, name, parent=None):
    scheme.save_code(code := Code(study=study, name=name, parent=parent))
    return code


def finished_job(kind, name, **fields):
    stored = default_storage.save(f"jobs/{kind}/{name}", ContentFile(b"results"))
    return Job.objects.create(kind=kind, state="done", files={name: stored}, **fields)


def furnish(study):
    """Returns the team, and by each route's name its arguments."""
    team = {role: Researcher(role, study, role) for role in ("owner", "analyst", "coder")}
    person = from_prolific(study, comment="There is rice")
    trial, code = person.trials.first(), add_code(study, "Ingredients")
    work.code_comment(team["owner"].user, trial, [code])
    work.code_comment(team["coder"].user, trial, [])
    report = finished_job("report", "report.html", study=study)
    member = study.memberships.get(role="coder")
    further = {
        "photo": [trial.photo_id],
        "add_item": ["questions"],
        **dict.fromkeys(["edit_item", "arrange"], ("questions", "age")),
        "preview_page": ["Photo"],
        "qr": ["us"],
        "mturk": ["us", "mturk"],
        **dict.fromkeys(["participant", "exclude", "restore", "erase"], ("real", person.number)),
        "role": [member.pk],
        **dict.fromkeys(["code", "merge_code", "delete_code"], (code.pk,)),
        **dict.fromkeys(["comment", "comment_photo", "resolve"], (trial.pk,)),
        **dict.fromkeys(["job", "retry", "discard", "read_again", "confirm_import"], (report.pk,)),
        "job_file": [report.pk, "report.html"],
    }

    def address(pattern):
        route = str(pattern.pattern)
        slug = {"studies": [study.slug], "collections": [study.collection.slug]}
        found = url(
            pattern.name, *slug.get(route.split("/")[0], []), *further.get(pattern.name, [])
        )
        return found + "?lang=de" * (pattern.name == "preview_page")

    return SimpleNamespace(team=team, person=person, address=address)
