import pytest

from tests.builders import make_study
from tests.dashboard.helpers import Researcher


@pytest.fixture
def owner(study):
    return Researcher("owner", study, "owner")


@pytest.fixture
def draft(db):
    return make_study("draft", opened=False)


@pytest.fixture
def author(draft):
    return Researcher("author", draft, "owner")
