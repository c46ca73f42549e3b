from datetime import timedelta

import pytest

from tests.support.api import Api
from tests.support.factories import make_form
from tests.support.sending import after_sending, make_delivery, send_webhooks
from webhooks import resending

pytestmark = pytest.mark.django_db


@pytest.fixture
def form(receiver):
    return make_form(webhook=receiver.url)


@pytest.fixture
def owner(form):
    return Api(form.site.owner)


def route(form, rest=""):
    return f"sites/{form.site.slug}/forms/{form.name}/deliveries/{rest}"


def test_it_lists_deliveries_newest_first_with_their_attempts(form, owner, receiver):
    receiver.answers = [lambda handler: handler.reply(502, b"upstream down")]
    waiting, done = after_sending(make_delivery(form)), after_sending(make_delivery(form))

    assert [row["id"] for row in owner.everything(route(form), page_size=1)] == [done.public_id, waiting.public_id]
    [row] = owner.everything(route(form), status="pending")
    [attempt] = row["attempts"]
    assert (row["submission"], row["status"]) == (waiting.submission.public_id, "pending")
    assert row["next_attempt_at"] == f"{waiting.next_attempt_at:%Y-%m-%dT%H:%M:%SZ}"
    assert (attempt["number"], attempt["status_code"], attempt["manual"]) == (1, 502, False)
    assert (attempt["error"], attempt["reply"]) == ("answered 502 Bad Gateway", "upstream down")
    whole = owner.get(f"deliveries/{done.public_id}/").json()
    assert (whole["request_body"].encode(), whole["attempts"][0]["error"]) == (receiver.requests[1].body, None)
    assert owner.get(route(form), {"status": "lost"}).status_code == 400
    assert Api(form.site.owner, "read").everything(route(form))[1]["attempts"][0]["reply"] is None


def test_a_form_without_a_webhook_has_none_and_sends_none(form, owner):
    plain = make_form(form.site, "plain")

    assert owner.everything(route(plain)) == []
    assert owner.post(route(plain, "test/")).status_code == 409


def test_a_resend_is_accepted_once_and_marked_manual(form, owner):
    path = f"deliveries/{after_sending(make_delivery(form)).public_id}/"

    assert [owner.post(f"{path}resend/").status_code for _ in range(2)] == [202, 409]
    send_webhooks()
    assert [attempt["manual"] for attempt in owner.get(path).json()["attempts"]] == [False, True]


def test_a_bulk_resend_can_be_followed(form, owner, receiver, settings):
    settings.WEBHOOK_RETRY_DELAYS = [timedelta(0)]
    receiver.answers = [500, 500]
    assert after_sending(make_delivery(form)).status == "failed"
    assert owner.get(route(form, "resend/")).status_code == 404

    started = owner.post(route(form, "resend/"), {"since": "2020-01-01"})
    send_webhooks()

    assert (started.status_code, started.json()["pending"]) == (202, 1)
    assert owner.get(route(form, "resend/")).json() == started.json() | {"pending": 0, "delivered": 1}


def test_test_events_are_rate_limited(form, owner, monkeypatch):
    monkeypatch.setitem(resending.PER_HOUR, "test events", 1)

    sent, refused = (owner.post(route(form, "test/")) for _ in range(2))

    assert (sent.status_code, sent.json()["submission"][:9]) == (202, "sub_test_")
    assert (refused.status_code, int(refused["Retry-After"]) > 3000) == (429, True)
