"""Participants need no session, login or message, so their requests skip that middleware."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve

from labelling.pages.page import plain_page

PREFIXES = ("/p/", "/photo/", "/s/", "/r/")
View = Callable[[HttpRequest], HttpResponse]


def participant_shortcut(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        path = request.path_info
        if not path.startswith(PREFIXES):
            return get_response(request)
        try:
            # Chat apps and people drop the last slash.
            match = resolve(path if path.endswith(("/", ".jpg")) else f"{path}/", "labelling.urls")
        except Resolver404:
            return plain_page(request).show("not_found", status=404)
        return match.func(request, **match.kwargs)

    return middleware
