import pytest

from tests.support.accounts import client_of
from tests.support.factories import make_form, make_user


@pytest.fixture
def staff(db):
    return client_of(make_user("staff@example.com", staff=True))


@pytest.fixture
def form(db):
    return make_form(webhook="https://hooks.example/catch/token-in-path")
