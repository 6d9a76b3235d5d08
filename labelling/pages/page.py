"""What all participant pages share: language, layout and headers."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ObjectDoesNotExist
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.template.loader import get_template
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from labelling.design import StudySpec
from labelling.design.languages import COLUMN_LANGUAGES, closest, direction, own_name
from labelling.design.wording.phrases import shipped_languages
from labelling.design.wording.speaking import speaking
from labelling.lib.errors import StoreDown
from labelling.pages.inline import content_policy, inlined
from labelling.pages.markup import formatted

logger = logging.getLogger(__name__)


@dataclass
class Page:
    """The surroundings of a page: its study, its language and its own address."""

    spec: StudySpec | None
    language: str
    path: str = ""
    query: QueryDict | None = None
    test: bool = False
    withdraw_url: str = ""
    stale: bool = False
    """Whether to say that the form which they sent last was out of date."""

    def url(self, language: str) -> str:
        if not self.query:
            return f"{self.path}?lang={language}"
        query = self.query.copy()
        query["lang"] = language
        return f"{self.path}?{query.urlencode()}"

    def html(self, name: str, context: Mapping[str, Any] | None = None) -> str:
        """`inline` in the context is the style and script of a page that needs its own."""
        spec, language = self.spec, self.language
        languages = spec.languages if spec else list(COLUMN_LANGUAGES)
        shared = {
            "page": self,
            "direction": direction(language),
            "action": self.url(language),
            "others": [(c, own_name(c), self.url(c)) for c in languages if c != language],
            "title": spec.texts.title.get(language) if spec else "",
            "footer": formatted(spec.texts.footer.get(language)) if spec else "",
            "inline": inlined(),
        }
        with speaking(spec, language, html=True):
            return get_template(f"labelling/{name}.html").render(shared | dict(context or {}))

    def show(
        self, name: str, context: Mapping[str, Any] | None = None, status: int = 200
    ) -> HttpResponse:
        back = (context or {}).get("back")
        target = urlsplit(back.url) if back and back.fields else None
        origin = f"{target.scheme}://{target.netloc}" if target else ""
        inline = (context or {}).get("inline", inlined())
        return self.send(self.html(name, context), content_policy(inline, origin), status)

    def send(self, html: str, policy: str, status: int = 200) -> HttpResponse:
        body = html.encode(errors="replace")  # A form that comes back may hold half a character.
        headers = {
            "Content-Length": len(body),
            "Content-Language": self.language,
            "Content-Security-Policy": policy,
            # The back button must ask again, to show the next unanswered step.
            "Cache-Control": "no-store",
            # The address holds the participant's token.
            "Referrer-Policy": "no-referrer",
            "X-Robots-Tag": "noindex",
        }
        return HttpResponse(body, status=status, headers=headers)


def chosen_language(request: HttpRequest, spec: StudySpec | None, usual: str = "") -> str:
    """`?lang=`, else the usual one, else the browser's, as far as the study offers them."""
    offered = spec.languages if spec else shipped_languages()
    accepted = request.META.get("HTTP_ACCEPT_LANGUAGE", "").partition(",")[0].partition(";")[0]
    return closest((request.GET.get("lang", ""), usual, accepted), offered) or offered[0]


def participant_view(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """No cookie is needed: the token in the address does the work of a session and of CSRF."""

    @csrf_exempt
    @xframe_options_exempt
    @require_http_methods(["GET", "HEAD", "POST"])
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: str) -> HttpResponse:
        try:
            return view(request, **kwargs)
        except (Http404, ObjectDoesNotExist):
            return plain_page(request).show("not_found", status=404)
        except (OperationalError, InterfaceError, StoreDown):
            logger.exception("The database or the file store failed during a participant's step")
            return try_again(request, plain_page(request), "trouble", 503)

    return guarded


def plain_page(request: HttpRequest) -> Page:
    return Page(None, chosen_language(request, None), request.path, request.GET)


def try_again(request: HttpRequest, page: Page, why: str, status: int) -> HttpResponse:
    """A page whose one button sends the same form once more, so that nothing typed is lost."""
    sent = [(name, value) for name, values in request.POST.lists() for value in values]
    response = page.show("try_again", {"why": why, "sent": sent}, status)
    response["Retry-After"] = "60" if status == 429 else "5"
    return response
