import pytest

from tests.support.api import Api
from tests.support.factories import make_site


@pytest.fixture
def site(db):
    return make_site()


@pytest.fixture
def api(site):
    return Api(site.owner)
