import pytest

from tests.support.factories import make_form


@pytest.fixture
def form(db):
    return make_form()
