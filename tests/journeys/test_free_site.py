"""A Free site, from its deploy to the owner's mailbox, through the real `lobsite serve` and a real mail server."""

import re

import httpx
from playwright.sync_api import expect

from forms.models.mail import Mail
from lobsite.accounts.tokens import create_token
from tests.support.browser import assert_accessible, sign_in
from tests.support.factories import make_form, make_site, make_user
from tests.support.outbox import html_of, text_of
from tests.support.remote import RemoteApi
from tests.support.smtp import MailServer
from tests.support.waiting import PATIENCE_SECONDS, wait_until


def post(address, **fields):
    return httpx.post(address, data=fields, timeout=PATIENCE_SECONDS).raise_for_status().json()["id"]


def test_a_post_becomes_a_mail_and_spam_does_not(live, receiver, tmp_path):
    owner = make_user()
    token = create_token(owner, "journey")
    with RemoteApi(live, token) as api:
        site = api.post("sites/").json()["slug"]
    (tmp_path / "lobsite.toml").write_text(f'site = "{site}"\n[forms.contact]\nwebhook = "{receiver.url}"\n')
    deployed = live.run("deploy", env={"LOBSITE_URL": live.url, "LOBSITE_TOKEN": token}, cwd=tmp_path)
    assert "Standard" in deployed.stdout + deployed.stderr

    spam = post(f"{live.url}/f/{site}/contact", message="Buy", _gotcha="filled")
    real = post(f"{live.url}/f/{site}/contact", email="ana@example.com", message="Één vraag\r\n안녕", _subject="Hoi")

    (message,) = live.mail.wait_for(owner.email)
    assert (message["Subject"], message["Reply-To"]) == ("Hoi", "ana@example.com")
    assert "Één vraag\n안녕" in text_of(message)
    assert real in html_of(message)
    assert not Mail.objects.filter(submission__public_id=spam).exists()
    assert receiver.requests == []


def test_a_colleague_confirms_gets_a_test_mail_and_unsubscribes(live, open_page):
    colleague = "colleague@example.com"
    form = make_form(make_site(plan="free"), notify=[colleague])
    owners_page, their_page = open_page(), open_page(java_script_enabled=False)
    sign_in(owners_page, live, form.site.owner)
    owners_page.goto(f"{live.url}/sites/{form.site.slug}/forms/contact/mail/")

    owners_page.get_by_role("button", name="Send confirmation").click()
    (asking,) = live.mail.wait_for(colleague)
    their_page.goto(re.search(r"http\S+/mail/confirm/\S+", text_of(asking))[0])
    their_page.get_by_role("button", name="Confirm").click()
    expect(their_page.get_by_role("heading")).to_have_text("Your address is confirmed")

    owners_page.get_by_role("button", name="Send a test mail").click()
    expect(owners_page.locator("#mail-history .badge")).to_have_text(["Sent", "Sent"])
    assert_accessible(owners_page)

    post(form.post_url, message="Hi")
    their_page.goto(live.mail.wait_for(colleague, 3)[2]["List-Unsubscribe"].strip(" <>"))
    their_page.get_by_role("button", name="Unsubscribe").click()
    expect(their_page.get_by_role("heading")).to_have_text("You are unsubscribed")
    post(form.post_url, message="Hi again")
    assert "Hi again" in text_of(live.mail.wait_for(form.site.owner.email)[0])


def test_mail_outlasts_a_mail_server_that_is_down_a_crash_and_a_new_secret_key(start_server):
    mail = MailServer()
    server = start_server(email_url=mail.url)
    form = make_form(make_site(plan="free"))
    post(form.post_url, message="Still here")
    wait_until(Mail.objects.filter(reason="The mail server can't be reached.").exists, "a failed attempt")

    server.kill()
    server.env["LOBSITE_SECRET_KEY"] = "another-key-" + "fedcba9876543210" * 3
    with mail:
        server.start()
        (message,) = mail.wait_for(form.site.owner.email)

    assert "Still here" in text_of(message)
    assert "Still here" not in server.log
