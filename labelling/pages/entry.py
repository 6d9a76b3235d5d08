"""The public links: choosing an arm, and consent."""

import re

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.crypto import constant_time_compare

from labelling.design.spec import ArmSpec
from labelling.design.storage import spec_of
from labelling.design.wording.countries import country_name
from labelling.fieldwork.coming_back import known_by_id, link_of_submission, return_link
from labelling.fieldwork.consent import TurnedAway, check_admission, start
from labelling.fieldwork.throttle import client_bucket
from labelling.lib.prepared_queries import prepared
from labelling.lib.tokens import new_token
from labelling.models import Participant, Return, Run, Study
from labelling.pages.content import consent_context, outcome_context
from labelling.pages.cookie import remember, remembered
from labelling.pages.page import Page, chosen_language, participant_view, try_again
from labelling.recruiting.recruiters import Arrival, id_parameter, recognise
from labelling.recruiting.way_back import WayBack, way_back


def _study(slug: str) -> Study:
    for study in _studies_named(slug):
        return study
    raise Http404


@prepared
def _studies_named(slug: str) -> QuerySet[Study]:
    return Study.objects.defer("definition").filter(slug=slug)


@participant_view
def choose_arm(request: HttpRequest, slug: str) -> HttpResponse:
    study = _study(slug)
    spec = spec_of(study)
    language = chosen_language(request, spec)
    query = f"?{request.GET.urlencode()}" if request.GET else ""
    arms = [
        (
            _arm_name(arm, language),
            reverse("labelling:consent", args=[slug, arm.key]) + query,
        )
        for arm in spec.arms
    ]
    if len(arms) == 1:
        return HttpResponseRedirect(arms[0][1])
    if study.state != Study.State.OPEN and _mode(request, study) == Run.Mode.REAL:
        # Any arm's page says so, and lets those who have begun go on.
        any_arm = reverse("labelling:consent", args=[slug, spec.arms[0].key])
        return HttpResponseRedirect(Page(spec, language, any_arm, request.GET).url(language))
    by_country = all(arm.country for arm in spec.arms)
    page = Page(spec, language, request.path, request.GET)
    return page.show("choose_arm", {"arms": arms, "by_country": by_country})


def _arm_name(arm: ArmSpec, language: str) -> str:
    return arm.name.get(language) or country_name(arm.country or "", language) or arm.key


@participant_view
def consent(request: HttpRequest, slug: str, arm: str) -> HttpResponse:
    study = _study(slug)
    spec, arm, mode = spec_of(study), arm.casefold(), _mode(request, study)
    if arm not in spec.arm_keys:
        raise Http404
    language = chosen_language(request, spec, spec.arm(arm).language)
    page = Page(spec, language, request.path, request.GET, test=mode == Run.Mode.TEST)
    arrival, sent = recognise(spec, request.GET.dict()), request.POST
    if arrival.lacks_id:
        context = outcome_context(spec, language, "lacks_id", WayBack(""))
        return page.show("turned_away", context | {"parameter": id_parameter(arrival.recruiter)})
    earlier = remembered(request, study, mode)
    if welcome := _welcome_back(request, page, study, mode, arrival, earlier):
        return welcome
    context = consent_context(spec, language) | {"preview": arrival.is_preview}
    form_key = sent.get("form_key", "")
    form_key = form_key if re.fullmatch(r"[0-9a-f]{32}", form_key) else new_token()
    try:
        if request.method != "POST" or arrival.is_preview:
            check_admission(study, mode, arm, arrival)
        elif sent.get("action") in ("language", "go_on"):
            check_admission(study, mode, arm, arrival)
            context["ticked"] = "consent" in sent
        elif sent.get("action") == "decline":
            raise TurnedAway("no_consent")
        elif sent.get("consent", "").casefold() in ("", "0", "no", "off", "false"):
            context["unticked"] = True
        elif sent.get("version", context["version"]) != context["version"]:
            context["reworded"] = True
        else:
            client = client_bucket(request)
            link = start(
                study, mode, arm, language, arrival, form_key, client=client, earlier=earlier
            )
            response = _redirect_to(link, page)
            if isinstance(link, Participant):
                remember(response, study, mode, link)
            return response
    except TurnedAway as turned:
        if turned.outcome == "crowded":
            return try_again(request, page, "crowded", 429)
        return _turn_away(page, study, arrival, turned.outcome)
    return page.show("consent", context | {"form_key": form_key})


def _welcome_back(
    request: HttpRequest,
    page: Page,
    study: Study,
    mode: str,
    arrival: Arrival,
    earlier: Participant | None,
) -> HttpResponse | None:
    """In place of the consent form, for someone whose submission or browser has been here."""
    if arrival.submission:
        known = known_by_id(study, mode, arrival) if request.method != "POST" else None
        link = link_of_submission(known, arrival) if known else None
        return _redirect_to(link, page) if link else None
    if not earlier or arrival.is_preview or (earlier.is_done and not earlier.finished_at):
        return None
    if arrival.external_id and known_by_id(study, mode, arrival) != earlier:
        return None
    # "I am someone else" names whom, so that it does not hold for good in a bookmark or on Back.
    is_other = request.GET.get("other_than") == str(earlier.number)
    is_second_tap = request.POST.get("form_key") == earlier.form_key
    if is_other or is_second_tap or request.POST.get("action") == "decline":
        return None
    if request.POST.get("action") == "go_on":
        return _redirect_to(return_link(earlier, arrival), page)
    query = request.GET.copy()
    query["other_than"] = str(earlier.number)
    someone_else = "" if arrival.external_id else f"{request.path}?{query.urlencode()}"
    return page.show("been_here", {"finished": earlier.finished_at, "someone_else": someone_else})


def _redirect_to(link: Participant | Return, page: Page) -> HttpResponse:
    if isinstance(link, Participant):
        return HttpResponseRedirect(reverse("labelling:step", args=[link.token]))
    url = reverse("labelling:return", args=[link.token])
    return HttpResponseRedirect(f"{url}?lang={page.language}")


def _mode(request: HttpRequest, study: Study) -> str:
    """A mistyped test link must not turn a rehearsal into real data."""
    if "test" not in request.GET:
        return Run.Mode.REAL
    if not constant_time_compare(request.GET["test"], study.test_key):
        raise Http404
    return Run.Mode.TEST


def _turn_away(page: Page, study: Study, arrival: Arrival, outcome: str) -> HttpResponse:
    back = way_back(arrival, "full" if outcome == "closed" else outcome, study.code)
    if outcome == "closed" and study.state == Study.State.DRAFT:
        outcome = "not_yet_open"
    return page.show("turned_away", outcome_context(spec_of(study), page.language, outcome, back))
