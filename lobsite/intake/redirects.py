"""Where a visitor goes after a post."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs, urljoin, urlsplit, urlunsplit

from django.core import signing
from django.http import HttpRequest
from django.utils.encoding import iri_to_uri

from forms.decoding.controls import REDIRECTS, as_list
from forms.models import Form
from forms.origins import is_listed, origin_of
from lobsite.intake.visits import Visit

LONGEST_TARGET = 2000
PARAMETER = "via"


@dataclass(frozen=True)
class Trail:
    """The visitor's way back and way on. Our own pages carry it, signed, in their address."""

    back: str | None = None
    target: str | None = None

    @property
    def query(self) -> str:
        if not self.back and not self.target:
            return ""
        return f"?{PARAMETER}={_signer().sign_object([self.back, self.target])}"


def carried_trail(request: HttpRequest) -> Trail | None:
    # Not `request.GET`, which is decoded by whatever charset the post's Content-Type names.
    if query := request.META.get("QUERY_STRING"):
        try:
            return Trail(*_signer().unsign_object(parse_qs(query)[PARAMETER][0]))
        except (KeyError, signing.BadSignature):
            return None
    return None


def trail_of(request: HttpRequest, visit: Visit, form: Form, fields: Mapping[str, Any]) -> Trail:
    if carried := carried_trail(request):
        return carried
    posted = (value for name in REDIRECTS for value in as_list(fields.get(name)) if isinstance(value, str))
    target = next(filter(None, (_allowed_target(value, visit.page, form.options.origins) for value in posted)), None)
    if visit.page and urlsplit(visit.page).path.rstrip("/") == request.path.rstrip("/"):
        # It came from the ready-made page or, without one, from an error page.
        return Trail(form.post_url if form.options.fields else None, target)
    return Trail(visit.page, target)


def next_url(form: Form, trail: Trail) -> str:
    return trail.target or iri_to_uri(form.options.redirect) or f"{form.post_url}/thanks/{trail.query}"


def _allowed_target(posted: str, page: str | None, origins: list[str]) -> str | None:
    posted = posted.strip()
    if not posted or len(posted) > LONGEST_TARGET or "\\" in posted or not posted.isprintable():
        return None
    try:
        resolved = urljoin(page or "", posted)
    except ValueError:
        return None
    origin = origin_of(resolved)
    if origin is None or not (is_listed(origin, origins) if origins else origin == origin_of(page or "")):
        return None
    # Built on the origin that was checked, so that a browser can't find another one in it.
    target = origin + iri_to_uri(urlunsplit(urlsplit(resolved)._replace(scheme="", netloc="")))
    return target if len(target) <= LONGEST_TARGET else None


def _signer() -> signing.Signer:
    return signing.Signer(salt="trail", sep=".")
