"""Pages that go on after a key, so that answers which arrive meanwhile shift nothing."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

USUAL_SIZE = 1000
LARGEST_SIZE = 10_000
AFTER = r"^[0-9]{1,18}(-[0-9]{1,18})?$"

Key = tuple[int, int]


class PageQuery(serializers.Serializer):
    after = serializers.RegexField(AFTER, default="0")
    page_size = serializers.IntegerField(min_value=1, max_value=LARGEST_SIZE, default=USUAL_SIZE)


class Pages(BasePagination):
    after: Key
    size: int
    last: Key | None = None
    """Where the next page goes on. None on the last page."""

    def begin(self, request: Request) -> "Pages":
        query = PageQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        first, _, second = query.validated_data["after"].partition("-")
        self.after, self.size = (int(first), int(second or 0)), query.validated_data["page_size"]
        self.address = request.build_absolute_uri()
        return self

    def cut(self, items: list[Any], key: Callable[[Any], Key]) -> list[Any]:
        """`items` has one more than fits the page, if there is another page."""
        if len(items) > self.size:
            self.last = key(items[self.size - 1])
        return items[: self.size]

    def paginate_queryset(self, queryset: QuerySet, request: Request, view: Any = None) -> Any:
        self.begin(request)
        items = queryset.filter(pk__gt=self.after[0]).order_by("pk")[: self.size + 1]
        return self.cut(list(items), lambda item: (item.pk, 0))

    def get_paginated_response(self, data: Any) -> Response:
        after = self.last and "-".join(map(str, self.last))
        following = after and replace_query_param(self.address, "after", after)
        return Response({"next": following, "results": data})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        following = {"type": "string", "format": "uri", "nullable": True}
        return {
            "type": "object",
            "required": ["next", "results"],
            "properties": {"next": following, "results": schema},
        }

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        size = {"type": "integer", "minimum": 1, "maximum": LARGEST_SIZE, "default": USUAL_SIZE}
        after = {"type": "string", "pattern": AFTER}
        return [
            {"name": "page_size", "in": "query", "schema": size, "description": "Rows at most."},
            {"name": "after", "in": "query", "schema": after, "description": "Taken from `next`."},
        ]
