"""The body that a delivery sends. It is built afresh from the rows, so no second copy of a message is stored."""

from collections.abc import Iterable

from forms.models import Form, Upload
from forms.uploads import describe
from webhooks.models import Delivery
from webhooks.payload import build_body


def body_of(delivery: Delivery, form: Form, uploads: Iterable[Upload]) -> bytes:
    site, name = form.site.slug, form.name
    if (submission := delivery.submission) is None:
        return build_body(
            site=site, form=name, id=delivery.sample["id"], data=delivery.sample["data"], created_at=delivery.created_at
        )
    return build_body(
        site=site,
        form=name,
        id=submission.public_id,
        data=submission.data,
        created_at=submission.created_at,
        files=[describe(upload) for upload in uploads],
    )
