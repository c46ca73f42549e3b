from forms.models import Submission
from tests.support.factories import make_form


def test_it_stores_a_post_with_its_delivery(db, client):
    form = make_form(webhook="https://example.com/hook")
    reply = client.post(form.post_url, {"message": "Hi"}).json()
    submission = Submission.objects.get()
    assert (reply["ok"], reply["id"], submission.data) == (True, submission.public_id, {"message": "Hi"})
    assert submission.deliveries.count() == 1
    assert client.get(reply["next"]).status_code == 200
