"""A study's design: its overview, and a form for each part."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from dashboard.access import log, roles
from dashboard.design import changes, forms
from dashboard.design.blocks import add_block, sections_of, shorten
from dashboard.design.changes import Design, design_of, editing, item_of, items_of, key_of
from dashboard.design.places import Places
from dashboard.design.sections import Section
from dashboard.fieldwork.forms import StudyFileForm
from dashboard.lib.views import attachment, posted, show
from dashboard.taskkinds.base import task_class, unused_parts
from labelling.assignment.runs import locked
from labelling.design import StudySpec, dump_study, shareable
from labelling.design.differences import AskAbout, WouldLose, revise_with_consent
from labelling.design.languages import own_name
from labelling.design.spec import TASKS
from labelling.design.storage import spec_of
from labelling.design.study_file import with_codes_kept
from labelling.lib.errors import Refusal
from labelling.models import Study
from labelling.taskkinds import block_named, trials_each

ITEM_GONE = (
    "Someone renamed or removed this while you were editing, so nothing was saved. Copy what "
    "you typed to its new place, or save again to add it anew."
)


def overview(request: HttpRequest, study: Study) -> HttpResponse:
    spec = spec_of(study)
    sections = [
        (place, section, _rows(spec, place, section))
        for place, section in sections_of(spec).items()
        if place != "blocks" or spec.blocks
    ]
    return show(
        request,
        "design/overview",
        spec=spec,
        trials=trials_each(spec),
        sections=sections,
        unused=unused_parts(spec),
        tasks=[(task, task_class(task).title(task), task_class(task).about) for task in TASKS],
        languages=[own_name(code) for code in spec.languages],
    )


def _rows(spec: StudySpec, place: str, section: Section) -> list[tuple[str, str, str]]:
    *path, name = place.split(".")
    holder = block_named(spec, path[1]) if path else spec.analysis if name == "models" else spec
    return [
        (getattr(item, "key", "") or item.name, *section.describe(item))
        for item in getattr(holder, name)
    ]


def _section(study: Study, place: str) -> Section:
    if section := sections_of(spec_of(study)).get(place):
        return section
    raise Http404


def edit_settings(request: HttpRequest, study: Study) -> HttpResponse:
    return _edit(request, study, forms.SettingsForm, lambda design: design, "the settings", "")


def edit_analysis(request: HttpRequest, study: Study) -> HttpResponse:
    return _edit(request, study, forms.AnalysisForm, lambda design: design, "the analysis", "")


def edit_item(request: HttpRequest, study: Study, section: str, key: str = "") -> HttpResponse:
    shown = _section(study, section)
    what = f"the {shown.noun} {key}" if key else f"a new {shown.noun}"
    task = request.GET.get("task", TASKS[0])
    if task not in TASKS:
        raise Http404

    def find(design: Design) -> Design:
        if section == "blocks":
            if key:
                return item_of(design, section, key)
            return add_block(design, task, study.collection)
        items = items_of(design, section)
        # A form whose item has gone meanwhile keeps what was typed, as a new item.
        gone = request.method == "POST" and key not in map(key_of, items)
        if key and not gone:
            return item_of(design, section, key)
        items.append({})
        return items[-1]

    return _edit(request, study, shown.form, find, what, section, is_new=not key)


def _edit(
    request: HttpRequest,
    study: Study,
    form_class: type[forms.PartForm],
    find: Callable[[Design], Design],
    what: str,
    anchor: str,
    is_new: bool = False,
) -> HttpResponse:
    def form_for(design: Design, data: Any = None) -> forms.PartForm:
        unused = unused_parts(spec_of(study)) if form_class is forms.SettingsForm else ()
        return form_class(data, find(design), study, design, unused)

    form = form_for(design_of(study), posted(request))
    seen = request.POST.get("seen", changes.fingerprint(form.shown()))
    losses = None
    if form.is_bound and form.is_valid():
        try:
            accepted = request.POST.get("accepted", "")
            ask_about = AskAbout.REMOVALS if form.drops_hidden_parts() else AskAbout.ANSWERS
            with editing(study, accepted, ask_about) as design:
                current = form_for(design)
                # After one warning, saving again replaces the other person's version.
                seen_before, seen = seen, changes.fingerprint(current.shown())
                if seen != seen_before and not is_new and not current.is_stored:
                    raise Refusal(ITEM_GONE)
                changes.check_unchanged(current.shown(), seen_before)
                form.apply(current.part)
        except WouldLose as warning:
            losses = warning.losses
        except Refusal as refusal:
            # A new item has no name yet by which its place could go.
            message = str(refusal)
            form.add_error(None, message if is_new else Places(study).worded(message, False))
        else:
            name = f" ({key_of(current.part)})" if is_new else ""
            log.changed(request.user, study, f"Saved {what}{name}")
            messages.success(request, f"Saved {what}.")
            return _to_overview(study, anchor)
    return show(request, "design/part", form=form, seen=seen, what=what, losses=losses)


@require_POST
def arrange(request: HttpRequest, study: Study, section: str, key: str) -> HttpResponse:
    """Move an item up or down, or remove it."""
    action = request.POST.get("action")
    noun = _section(study, section).noun
    if action not in ("up", "down", "remove"):
        raise Refusal("Choose whether to move it up or down, or to remove it.")
    what = f"the {noun} {key}"
    try:
        with editing(study, request.POST.get("accepted", "")) as design:
            items, item = items_of(design, section), item_of(design, section, key)
            if action == "remove":
                also = changes.remove_item(design, section, item)
                if section == "blocks":
                    shorten(design)
                done = f"Removed {what}" + (f", also from {', '.join(also)}" if also else "")
            else:
                step = 1 if action == "down" else -1
                new_place = max(items.index(item) + step, 0)
                items.remove(item)
                items.insert(new_place, item)
                done = f"Moved {what} {action}"
    except WouldLose as warning:
        title = f"Remove {what}?" if action == "remove" else f"Move {what} {action}?"
        return _confirm(request, title, warning, action=action)
    log.changed(request.user, study, done)
    if action == "remove":
        messages.success(request, f"{done}.")
    return _to_overview(study, section)


def _to_overview(study: Study, anchor: str) -> HttpResponse:
    return redirect(reverse("admin:design", args=[study.slug]) + (f"#{anchor}" if anchor else ""))


def download_file(request: HttpRequest, study: Study) -> HttpResponse:
    spec = spec_of(study)
    if not roles.may(request.user, study, roles.Right.MANAGE):
        spec = shareable(spec)
    log.downloaded(request.user, study, "The study file")
    return attachment(dump_study(spec), f"{study.slug}.toml", "application/toml")


def upload_file(request: HttpRequest, study: Study) -> HttpResponse:
    files: Any = request.FILES or None
    if "content" in request.POST:
        # A browser does not send a file again, so the page that asks carries its content.
        files = {"file": SimpleUploadedFile("study.toml", request.POST["content"].encode())}
    form = StudyFileForm(posted(request), files)
    seen = request.POST.get("seen", changes.fingerprint(design_of(study)))
    if form.is_valid():
        spec = with_codes_kept(form.cleaned_data["file"], spec_of(study))
        try:
            with locked(study.pk) as current:
                design = design_of(current)
                seen_before, seen = seen, changes.fingerprint(design)
                changes.check_unchanged(design, seen_before)
                accepted = request.POST.get("accepted", "")
                revise_with_consent(current, spec, accepted, ask_about=AskAbout.REPLACEMENTS)
        except WouldLose as warning:
            title = "Replace the design with this file?"
            return _confirm(request, title, warning, content=dump_study(spec), seen=seen)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            log.changed(request.user, study, "Replaced the design with an uploaded study file")
            messages.success(request, "The study now follows the file.")
            return _to_overview(study, "")
    return show(request, "design/file", form=form, seen=seen)


def _confirm(request: HttpRequest, title: str, warning: WouldLose, **sent: str) -> HttpResponse:
    """A page that lists what would go, and sends the fields `sent` again if the user agrees."""
    return show(request, "design/confirm", title=title, losses=warning.losses, sent=sent)
