"""The pages that visitors see. They need no cookie, no script and, once the form is found, no database."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import get_language

from forms.decoding.controls import separate
from forms.decoding.post import Post
from forms.models import Form
from forms.options import FormOptions
from forms.problems import Code, Refused
from lobsite.challenge import markup
from lobsite.challenge.policy import WIDGET_SOURCES
from lobsite.intake.inputs import inputs_for, label_of
from lobsite.intake.redirects import Trail

# No frame-ancestors, as owners embed these pages. No form-action, as browsers would hold the redirect to it.
_SOURCES = {"default-src": ["'none'"], "base-uri": ["'none'"], "style-src": ["'self'"], "img-src": ["data:"]}
_WORTH_SENDING_AGAIN = {Code.CHALLENGE_FAILED, Code.FILES_TOO_BIG, Code.RATE_LIMITED, Code.UNAVAILABLE}


def form_page(form: Form) -> HttpResponse:
    context = _form_context(form) | {
        "inputs": inputs_for(form.options.fields, {}, ()),
        "action": reverse("post", args=[form.site.slug, form.name]),
    }
    return _page("intake/form.html", context, has_widget=form.options.challenge)


def thanks_page(trail: Trail) -> HttpResponse:
    return _page("intake/thanks.html", _way_back(trail))


def notice_page(refused: Refused) -> HttpResponse:
    return _page("intake/notice.html", {"message": refused.problems[0].message}, refused.code.status)


def refusal_page(refused: Refused, form: Form | None, post: Post, trail: Trail, path: str) -> HttpResponse:
    """Holds the visitor's text: in a form, if sending it again can help, and else to copy."""
    options = form.options if form else FormOptions()
    data = separate(post.fields, options)[0]
    can_help = refused.code in _WORTH_SENDING_AGAIN or refused.code.status == Code.TYPE_TEXT.status
    inputs = inputs_for(options.fields, data, refused.problems)
    context = {
        "messages": [problem.message for problem in refused.problems if not problem.field],
        "has_field_errors": any(problem.field for problem in refused.problems),
        **_way_back(trail),
    }
    if not (can_help and post.is_whole):
        kept = [found for found in inputs if found.value.strip() and found.widget != "hidden"]
        return _page("intake/refused.html", context | {"inputs": kept}, refused.code.status)
    lost_files = post.files if options.files or form is None else []
    context |= {
        "inputs": inputs,
        "action": path + trail.query,
        "lost_files": [file.name for file in lost_files],
        "file_inputs": [
            (name, label_of(name))
            for name in dict.fromkeys(file.field for file in lost_files)
            if name not in options.fields and f"{name}[]" not in options.fields
        ],
        **(_form_context(form) if form else {"has_files": bool(post.files)}),
    }
    return _page("intake/form.html", context, refused.code.status, has_widget=options.challenge)


def _form_context(form: Form) -> dict[str, Any]:
    return {
        "title": label_of(form.name),
        "site_name": form.site.name,
        "has_files": form.options.files,
        "script": markup.script_tag(form),
        "widget": markup.widget(form),
    }


def _way_back(trail: Trail) -> dict[str, Any]:
    is_ours = (trail.back or "").startswith(f"{settings.BASE_URL}/")
    return {"back": trail.back, "back_host": None if is_ours else urlsplit(trail.back or "").hostname}


def _page(template: str, context: dict[str, Any], status: int = 200, *, has_widget: bool = False) -> HttpResponse:
    sources = dict(_SOURCES)
    if has_widget:
        sources |= {directive: [*sources.get(directive, []), *more] for directive, more in WIDGET_SOURCES.items()}
    headers = {
        "Content-Security-Policy": "; ".join(f"{name} {' '.join(allowed)}" for name, allowed in sources.items()),
        "Content-Language": get_language(),
        "Vary": "Accept-Language",
    }
    html = render_to_string(template, context | {"language": get_language()})
    return HttpResponse(html, status=status, headers=headers)
