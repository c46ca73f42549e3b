from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from lobsite.manifest.syntax import MAX_BYTES
from tests.lobsite.dashboard.deploys.posting import inputs_of
from tests.support.factories import make_member, make_submission

FILE = '[forms.contact]\nsubject = "</textarea><script>é"\n'
TABLES = {"contact": {"subject": "</textarea><script>é"}}


@pytest.fixture
def send(client, site):
    def send_(page=None, **values):
        page = page or client.get(f"/sites/{site.slug}/config/")
        return client.post(f"/sites/{site.slug}/config/deploy/", inputs_of(page) | values)

    return send_


def live(site):
    return dict(site.forms.filter(closed_at=None).values_list("name", "config"))


def upload(content):
    return SimpleUploadedFile("lobsite.toml", content)


def test_it_reviews_pasted_text_before_deploying_it(site, deploy_file, send):
    deploy_file("[forms.old]")

    review = send(source=FILE)

    assert "This closes <strong>old</strong>" in review.text
    assert "<script>é" not in review.text
    assert live(site) == {"old": {}}
    assert inputs_of(send(review, step="edit"))["source"] == FILE.replace("\n", "\r\n")
    assert send(review, step="deploy").status_code == 302
    assert live(site) == TABLES


@pytest.mark.parametrize("content", [FILE.encode(), FILE.replace("\n", "\r\n").encode("utf-8-sig")])
def test_it_deploys_an_uploaded_file(site, send, content):
    send(send(file=upload(content)), step="deploy")

    assert live(site) == TABLES


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (FILE.encode("utf-16"), "save it as UTF-8"),
        (FILE.encode("cp1252"), "not UTF-8"),
        (b"#" * (MAX_BYTES + 1), "larger than"),
        (b"", "is empty"),
    ],
    ids=["utf-16", "cp1252", "large", "empty"],
)
def test_it_explains_an_upload_that_it_cannot_read(send, content, words):
    response = send(file=upload(content))

    assert words in response.text
    assert inputs_of(response)["source"] == ""


def test_it_quotes_the_line_at_fault_and_keeps_the_text(send):
    source = "\r\n[forms.a]\r\nsubject = “Hi”"

    response = send(source=source)

    assert '<div class="mono verbatim">subject = “Hi”</div>' in response.text
    assert inputs_of(response)["source"] == source


def test_it_downloads_a_file_that_changes_nothing(client, site, deploy_file, send):
    deploy_file(FILE)

    download = client.get(f"/sites/{site.slug}/config/lobsite.toml")

    assert download["Content-Disposition"] == 'attachment; filename="lobsite.toml"'
    assert "says the same as the live" in send(file=upload(download.content)).text


def test_it_refuses_a_stale_file_until_it_is_compared_again(client, site, deploy_file, send):
    page = client.get(f"/sites/{site.slug}/config/")
    review = send(page, source=FILE)
    deploy_file("[forms.theirs]")

    refusals = [send(page, source=FILE), send(review, step="deploy"), send(review, step="deploy", expected="")]

    assert [refused.status_code for refused in refusals] == [409, 409, 409]
    assert live(site) == {"theirs": {}}
    compared = send(refusals[1], step="compare")
    assert "This closes <strong>theirs</strong>" in compared.text
    send(compared, step="deploy")
    assert live(site) == TABLES


def test_it_asks_before_a_file_or_a_rollback_purges(client, site, deploy_file, send):
    deploy_file("[forms.contact]")
    make_submission(site.forms.get(), created_at=timezone.now() - timedelta(days=40))

    asked = send(send(source="[forms.contact]\nretention_days = 30"), step="deploy")
    assert "Delete 1 stored submission for good" in asked.text
    assert site.deploys.count() == 1
    send(asked, step="deploy", confirm="on")
    deploy_file("[forms.contact]")

    url = f"/sites/{site.slug}/history/2/rollback/"
    asked = client.post(url, inputs_of(client.get(url)))
    assert "Delete 1 stored submission for good" in asked.text
    assert live(site) == {"contact": {}}
    client.post(url, inputs_of(asked) | {"confirm": "on"})
    assert live(site) == {"contact": {"retention_days": 30}}


def test_it_refuses_a_stale_rollback_and_shows_it_afresh(client, site, deploy_file):
    deploy_file(FILE)
    deploy_file("[forms.contact]")
    url = f"/sites/{site.slug}/history/1/rollback/"
    page = client.get(url)
    deploy_file("[forms.contact]\n[forms.theirs]")

    refused = client.post(url, inputs_of(page))

    assert (refused.status_code, site.deploys.count()) == (409, 3)
    assert "This closes <strong>theirs</strong>" in refused.text
    client.post(url, inputs_of(refused))
    assert (live(site), site.deploys.get(number=4).rollback_of) == (TABLES, 1)


def test_it_does_not_roll_back_to_an_address_that_is_refused_today(client, site, deploy_file, settings):
    deploy_file('[forms.contact]\nwebhook = "https://127.0.0.1/hook"')
    deploy_file("[forms.contact]")
    url = f"/sites/{site.slug}/history/1/rollback/"
    page = client.get(url)
    settings.WEBHOOK_ALLOW_NETWORKS = []

    assert "no longer allowed" in client.post(url, inputs_of(page)).text
    assert live(site) == {"contact": {}}


def test_it_shows_a_viewer_only_a_webhooks_host_and_lets_them_change_nothing(client, site, deploy_file):
    deploy_file('[forms.contact]\nwebhook = "https://127.0.0.1:8443/s3cret"')
    deploy_file('[forms.contact]\nwebhook = "https://127.0.0.1/?s3cret"')
    root = f"/sites/{site.slug}"
    showing = ["config/", "config/lobsite.toml", "history/1/", "history/2/", "history/1/lobsite.toml"]
    assert all("s3cret" in client.get(f"{root}/{path}").text for path in showing)

    client.force_login(make_member(site, "viewer"))

    for path in [*showing, "history/"]:
        text = client.get(f"{root}/{path}").text
        assert "https://127.0.0.1/…" in text
        assert not any(hidden in text for hidden in ("s3cret", ":8443", 'name="expected"', "rollback/"))
    for path in ["new-form/", "config/deploy/", "history/1/rollback/", "forms/contact/settings/"]:
        assert (client.get(f"{root}/{path}").status_code, client.post(f"{root}/{path}").status_code) == (403, 403)
    assert client.post(f"{root}/forms/contact/settings/close/").status_code == 403


@pytest.mark.parametrize("number", [0, 2, 10**30])
def test_it_has_no_page_for_a_deploy_that_never_was(client, site, deploy_file, number):
    deploy_file(FILE)

    assert client.get(f"/sites/{site.slug}/history/{number}/").status_code == 404


def test_it_lists_more_deploys_with_no_more_queries(client, site, deploy_file):
    counts = []
    for total in (1, 8):
        for number in range(total):
            deploy_file(f"[forms.f{number}]")
        with CaptureQueriesContext(connection) as queries:
            assert "Deploy 1<" in client.get(f"/sites/{site.slug}/history/").text
        counts.append(len(queries))

    assert counts[0] == counts[1]
