import io

import pytest
from django.core import serializers
from django.core.management import CommandError, call_command
from django.test import Client

from dashboard.api.models import Token
from dashboard.api.tokens import issue_token


def status_with(header):
    return Client().get("/api/studies/", headers={"Authorization": header}).status_code


def test_the_command_replaces_and_revokes_a_token_that_is_never_stored(admin_user):
    old = issue_token(admin_user)

    call_command("api_token", "admin", stdout=(printed := io.StringIO()))

    new = printed.getvalue().strip()
    assert [status_with(f"Bearer {old}"), status_with(f"Token {new}")] == [401, 200]
    assert new not in serializers.serialize("json", Token.objects.all())
    call_command("api_token", "admin", "--revoke", stdout=printed)
    assert status_with(f"Bearer {new}") == 401


def test_an_unknown_login_gets_no_token(admin_user):
    with pytest.raises(CommandError, match="Did you mean 'admin'"):
        call_command("api_token", "admn")


def test_a_token_stops_with_its_account(admin_user):
    token = issue_token(admin_user)
    admin_user.is_active = False
    admin_user.save()

    assert status_with(f"Bearer {token}") == 401


@pytest.mark.parametrize("header", ["Bearer", "Bearer  ", "Bearer ä b", "Basic YTpi", ""])
def test_a_malformed_header_is_a_stranger(db, header):
    assert status_with(header) == 401


def test_a_dashboard_login_reads_but_changes_nothing_without_its_csrf_token(study, admin_user):
    client = Client(enforce_csrf_checks=True)
    client.force_login(admin_user)

    assert client.get("/api/studies/food/").status_code == 200
    assert client.post("/api/studies/food/export/").status_code == 403
