import pytest

from lobsite.accounts.tokens import create_token
from tests.support.factories import make_site
from tests.support.terminal import Terminal


@pytest.fixture
def terminal(tmp_path):
    return Terminal(tmp_path)


@pytest.fixture
def site(live):
    return make_site()


@pytest.fixture
def owner(terminal, live, site):
    """A terminal that is logged in as the site's owner. `owner.write(text)` saves the site's file."""
    terminal.env |= {"LOBSITE_URL": live.url, "LOBSITE_TOKEN": create_token(site.owner, "laptop")}
    terminal.write = lambda text="": terminal.file.write_text(f'site = "{site.slug}"\n{text}')
    terminal.write()
    return terminal
