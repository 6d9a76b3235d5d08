"""Tokens for the API. Each researcher has at most one, and it has their roles."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.utils import timezone

from dashboard.api.models import Token


def issue_token(user: Any) -> str:
    """Replaces the user's token. This is the only time that it can be seen."""
    secret = secrets.token_hex(20)
    fresh = {"digest": _digest(secret), "created_at": timezone.now(), "used_at": None}
    Token.objects.update_or_create(user=user, defaults=fresh)
    return secret


def revoke_token(user: Any) -> None:
    Token.objects.filter(user=user).delete()


def token_of(user: Any) -> Token | None:
    return Token.objects.filter(user=user).first()


def use_token(secret: str) -> Token | None:
    """None unless it belongs to an account that is switched on."""
    known = Token.objects.filter(digest=_digest(secret), user__is_active=True)
    token, now = known.select_related("user").first(), timezone.now()
    if token and (token.used_at is None or now - token.used_at > timedelta(hours=1)):
        Token.objects.filter(pk=token.pk).update(used_at=now)
    return token


def _digest(secret: str) -> str:
    # Unlike a password, 160 random bits need no slow hash.
    return hashlib.sha256(secret.encode()).hexdigest()
