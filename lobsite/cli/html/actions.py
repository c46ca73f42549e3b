"""Where a form on a page sends its posts."""

import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from lobsite.cli.html.pages import PageForm

_SERVICES = {
    "formspree.io": "Formspree",
    "api.web3forms.com": "Web3Forms",
    "formsubmit.co": "FormSubmit",
    "usebasin.com": "Basin",
    "getform.io": "Getform",
}
_ROUTES = (r"/p/(?P<site>[^/]*)/f(/(?P<form>.*?))?/?", r"/f/(?P<site>[^/]*)(/(?P<form>.*?))?/?")


@dataclass(frozen=True)
class Target:
    """An address in the shape of one of Lobsite's. Any of its parts may be empty."""

    host: str
    site: str
    form: str


def target_of(form: PageForm) -> Target | None:
    host, path = _host_and_path(form.action)
    for route in () if host in _SERVICES else _ROUTES:
        if found := re.fullmatch(route, path):
            return Target(host, found["site"], found["form"] or "")
    return None


def other_service(form: PageForm) -> str | None:
    is_netlify = "netlify" in form.attributes or form.attributes.get("data-netlify", "false") != "false"
    return _SERVICES.get(_host_and_path(form.action)[0], "Netlify Forms" if is_netlify else None)


def _host_and_path(address: str) -> tuple[str, str]:
    try:
        parts = urlsplit(address)
    except ValueError:
        return "", ""
    return (parts.hostname or "").removeprefix("www."), unquote(parts.path)
