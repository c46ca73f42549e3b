import stat

from lobsite.accounts.tokens import create_token
from tests.support.environment import CA_FILE, free_port

WRONG_TOKEN = "lob_" + "0" * 48


def test_it_saves_a_checked_token_for_its_owner_alone(terminal, live, site):
    token = create_token(site.owner, "laptop")

    result = terminal.run("login", f" {live.url}/sites/ ", input=f"\ufeff{token}\r\n")

    assert site.owner.email in result.stdout
    assert token not in result.stdout + result.stderr
    (saved,) = terminal.home.rglob("login.toml")
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert terminal.json("rollback", "--list", "--site", site.slug) == []

    elsewhere = terminal.run("pull", "--site", site.slug, status=1, LOBSITE_URL=f"http://127.0.0.1:{free_port()}")
    assert "not logged in to" in elsewhere.stderr

    terminal.run("logout")
    assert token not in saved.read_text()


def test_it_asks_for_the_token_on_a_terminal_without_showing_it(terminal, live, site):
    token = create_token(site.owner, "laptop")

    status, shown = terminal.converse("login", live.url, prompt="Token: ", answer=token)

    assert status == 0
    assert site.owner.email in shown
    assert token not in shown


def test_it_explains_a_bad_token_in_one_line_and_saves_nothing(terminal, live):
    result = terminal.run("login", live.url, input=WRONG_TOKEN, status=1)

    assert result.stderr.startswith(f"lobsite: {live.url} refused the token")
    assert result.stderr.count("\n") == 1
    assert not list(terminal.home.rglob("login.toml"))


def test_it_explains_a_server_that_is_down_in_one_line(terminal):
    url = f"http://127.0.0.1:{free_port()}"

    result = terminal.run("pull", "--site", "a", "--json", status=1, LOBSITE_URL=url, LOBSITE_TOKEN=WRONG_TOKEN)

    assert result.stderr == f"lobsite: can't reach {url}: Connection refused\n"
    assert '"code": "unreachable"' in result.stdout


def test_it_trusts_only_a_known_certificate_and_knows_another_kind_of_server(terminal, receiver):
    receiver.otherwise = 404
    env = {"LOBSITE_URL": receiver.url, "LOBSITE_TOKEN": WRONG_TOKEN}

    assert "certificate is not trusted" in terminal.run("init", status=1, **env).stderr
    assert not receiver.requests
    assert "does not answer like a Lobsite" in terminal.run("init", status=1, SSL_CERT_FILE=str(CA_FILE), **env).stderr
    assert not list(terminal.folder.iterdir())


def test_it_starts_without_django_and_makes_no_data_folder(owner):
    owner.write("[forms.contact]")

    imports = owner.run("deploy", PYTHONPROFILEIMPORTTIME="1").stderr

    assert " lobsite.cli.listen\n" in imports
    assert "django" not in imports
    assert sorted(owner.home.rglob("*")) == [owner.folder, owner.file]
