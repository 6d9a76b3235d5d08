"""What the OpenAPI schema cannot read off the views."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema

FAILURES = {
    "400": "Bad input. The message names the cause.",
    "401": "No valid token.",
    "403": "Your role does not allow this.",
    "404": "There is no such thing, or it is not shared with you.",
}
DETAIL = {"type": "object", "required": ["detail"], "properties": {"detail": {"type": "string"}}}


class Schema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            content = {"application/json": {"schema": DETAIL}}
            for status, meaning in FAILURES.items():
                operation["responses"][status] = {"description": meaning, "content": content}
        return operation

    def get_summary(self) -> str:
        return self.get_description().partition("\n")[0]


class TokenScheme(OpenApiAuthenticationExtension):
    target_class = "dashboard.api.authentication.TokenAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
