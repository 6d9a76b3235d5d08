from typing import Any

from rest_framework.authentication import BaseAuthentication, get_authorization_header
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from dashboard.api.tokens import use_token


class TokenAuthentication(BaseAuthentication):
    """`Authorization: Bearer TOKEN`, or `Token TOKEN` as many clients spell it."""

    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        scheme, _, secret = get_authorization_header(request).decode("latin-1").partition(" ")
        if scheme.casefold() not in ("bearer", "token"):
            return None
        if token := use_token(secret.strip()):
            return token.user, token
        raise AuthenticationFailed("This token is unknown or revoked. Make one in the dashboard.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
