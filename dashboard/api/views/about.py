"""The API's description. It holds no data, so anyone may read it."""

from functools import cache

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe


@require_safe
def index(request: HttpRequest) -> JsonResponse:
    names = ("docs", "schema", "studies", "collections", "jobs")
    return JsonResponse(
        {name: request.build_absolute_uri(reverse(f"api:{name}")) for name in names}
    )


@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_schema(), "application/json")


@require_safe
def docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api/docs.html")


@csrf_exempt
def unknown(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"detail": "There is no such route. /api/docs/ lists them."}, status=404)


@cache
def _schema() -> bytes:
    from drf_spectacular.generators import SchemaGenerator
    from drf_spectacular.renderers import OpenApiJsonRenderer

    return OpenApiJsonRenderer().render(SchemaGenerator().get_schema(public=True), None, {})
