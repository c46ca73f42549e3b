"""Runs a post through the filter's layers."""

import json
import logging
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings

from forms.models import Form, Submission
from forms.origins import is_listed
from forms.spam import lists, spray
from forms.spam.text import message_of, quote, texts_of, typed_texts

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Verdict:
    is_spam: bool = False
    # Borderline: delivered, with a badge.
    suspicious: bool = False
    # Sentences for the owner.
    reasons: list[str] = field(default_factory=list)
    # For `remember`.
    fingerprint: str | None = None


def judge(
    form: Form, *, data: Mapping[str, Any], honeypots: Mapping[str, Any], origin: str | None, visitor: str
) -> Verdict:
    """Call it outside a transaction. It never raises: a fault in the filter must not cost a message."""
    reasons: list[str] = []
    try:
        reasons += _honeypot_reasons(honeypots)
        reasons += _origin_reasons(form, origin)
        content = _judge_content(form, data, visitor)
    except Exception as error:
        # Without the error's own message, which may quote the visitor.
        trace = "".join(traceback.format_tb(error.__traceback__))
        logger.error("The spam filter failed on form %s with %s\n%s", form.pk, type(error).__name__, trace)
        content = Verdict()
    return Verdict(True, False, reasons + content.reasons, content.fingerprint) if reasons else content


def remember(submission: Submission, verdict: Verdict) -> None:
    """Call it in the transaction that stores the submission."""
    if verdict.fingerprint:
        spray.note_sighting(submission, verdict.fingerprint)


def _honeypot_reasons(honeypots: Mapping[str, Any]) -> list[str]:
    # The value is kept, because a browser's autofill may have put something there that the owner needs.
    return [
        f"The hidden field {quote(name)} was filled in with {quote(_as_text(value))}."
        for name, value in honeypots.items()
        if _is_filled(value)
    ]


def _is_filled(value: Any) -> bool:
    if isinstance(value, list):
        return any(_is_filled(inner) for inner in value)
    # A script that builds FormData from its state sends false and null as words.
    return not (value is None or value is False or value in ("", "false", "null"))


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _origin_reasons(form: Form, origin: str | None) -> list[str]:
    origins = form.options.origins
    if not origins or origin in ("null", settings.BASE_URL):
        return []
    if origin is None:
        return ["The form lists its origins, and this post named none: it had no Origin or Referer header."]
    return (
        []
        if is_listed(origin, origins)
        else [f"It was posted from {quote(origin)}, which is not in the form's origins."]
    )


def _judge_content(form: Form, data: Mapping[str, Any], visitor: str) -> Verdict:
    options = form.options
    texts = texts_of(data)
    if lists.first_allowed(options.spam.allow, texts):
        return Verdict()
    reasons = []
    if entry := lists.first_blocked(options.spam.block, texts):
        reasons.append(f"It matches {quote(entry)} on the form's block list.")
    fingerprint = spray.fingerprint(form.site_id, message_of(typed_texts(texts, options), options))
    if fingerprint and spray.is_sprayed(fingerprint, visitor):
        reasons.append(f"The same long text came from more than {spray.MAX_ADDRESSES} network addresses in a day.")
    return Verdict(bool(reasons), False, reasons, fingerprint)
