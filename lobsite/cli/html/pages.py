"""The forms in a built site, as a browser would send them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urljoin

import webencodings

from lobsite.cli.terminal import Failure

SUFFIXES = (".html", ".htm", ".xhtml")
BUTTONS = ("submit", "image", "button", "reset")
# How far into a page a browser looks for its charset.
PRESCAN_BYTES = 1024

_META_CHARSET = re.compile(rb"""<meta\s[^>]*charset\s*=\s*["']?([\w:.-]+)""", re.IGNORECASE)

Attributes = dict[str, str]


@dataclass
class Control:
    tag: str
    attributes: Attributes
    line: int
    label: str = ""
    options: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The field that it posts: `topics[]` posts `topics`."""
        return self.attributes.get("name", "").strip().removesuffix("[]")

    @property
    def type(self) -> str:
        default = {"input": "text", "button": "submit"}.get(self.tag)
        return (self.attributes.get("type", "").lower() or default) if default else self.tag

    @property
    def values(self) -> list[str]:
        """What a visitor can choose between. Empty for a control that is typed into."""
        offered = [self.attributes.get("value", "on")] if self.type in ("radio", "checkbox") else self.options
        return [" ".join(value.split()) for value in offered if value.strip()]


@dataclass
class PageForm:
    page: Path
    line: int
    attributes: Attributes
    # Without those that are disabled, which a browser leaves out.
    controls: list[Control] = field(default_factory=list)
    has_challenge: bool = False
    charset: str = "utf-8"
    # The page's public address, if it names one.
    canonical: str = ""
    base: str = ""

    @property
    def action(self) -> str:
        return joined(self.base, self.attributes.get("action", "").strip())

    @property
    def is_posted(self) -> bool:
        return self.attributes.get("method", "").lower() == "post"

    def named(self, name: str) -> list[Control]:
        return [control for control in self.controls if control.name == name]

    def ways_to_send(self) -> Iterator["PageForm"]:
        """A submit button may replace the form's action, method and enctype."""
        buttons = [control.attributes for control in self.controls if control.type in ("submit", "image")]
        for button in buttons or [{}]:
            own = {key: button[f"form{key}"] for key in ("action", "method", "enctype") if f"form{key}" in button}
            yield replace(self, attributes=self.attributes | own)


def joined(base: str, address: str) -> str:
    try:
        return urljoin(base, address) if address else ""
    except ValueError:
        return address


def pages_in(folder: Path) -> list[Path]:
    if not folder.exists():
        raise Failure("no_pages", f"there is no {folder}. Build the site first, and name the folder of its HTML.")
    pages = [folder] if folder.is_file() and folder.suffix.lower() in SUFFIXES else []
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name != "node_modules" and not name.startswith("."))
        pages += [Path(parent, name) for name in sorted(files) if name.lower().endswith(SUFFIXES)]
    if not pages:
        hint = "Name a configuration with --file." if folder.suffix == ".toml" else "Is the site built?"
        raise Failure("no_pages", f"{folder} holds no HTML page. {hint}")
    return pages


def forms_in(page: Path) -> list[PageForm]:
    source = page.read_bytes()
    declared = _META_CHARSET.search(source, 0, PRESCAN_BYTES)
    charset = webencodings.lookup(declared[1].decode()) if declared else None
    text, charset = webencodings.decode(source, charset or webencodings.UTF8)
    if not re.search("<form", text, re.IGNORECASE):
        return []
    reader = _Reader(page)
    reader.feed(text)
    reader.close()
    # A UTF-16 page posts UTF-8.
    posts_in = "utf-8" if charset.name.startswith("utf-16") else charset.name
    return [replace(form, charset=posts_in, **reader.addresses) for form in reader.finished_forms()]  # type: ignore[arg-type]


@dataclass
class _Label:
    target: str | None
    words: list[str] = field(default_factory=list)
    control: Control | None = None


class _Reader(HTMLParser):
    CDATA_CONTENT_ELEMENTS = ("script", "style", "textarea", "title")  # type: ignore[misc]

    def __init__(self, page: Path) -> None:
        super().__init__()
        self.addresses: dict[str, str] = {}
        self._page = page
        self._forms: list[PageForm] = []
        self._form: PageForm | None = None
        self._controls: list[tuple[Control, PageForm | None]] = []
        self._labels: list[_Label] = []
        self._label: _Label | None = None
        self._select: Control | None = None
        self._in_option_text = False
        self._disabled_fieldsets: list[bool] = []

    def finished_forms(self) -> list[PageForm]:
        by_id = {form.attributes["id"]: form for form in reversed(self._forms) if "id" in form.attributes}
        controls_by_id = {control.attributes.get("id"): control for control, _ in self._controls}
        for label in self._labels:
            if control := controls_by_id.get(label.target) if label.target else label.control:
                control.label = control.label or " ".join("".join(label.words).split())
        for control, around in self._controls:
            if form := by_id.get(control.attributes["form"]) if "form" in control.attributes else around:
                form.controls.append(control)
        return self._forms

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        # Of two attributes with one name, the first counts.
        attributes = {name: value or "" for name, value in reversed(attrs)}
        self._in_option_text = False
        match tag:
            # A browser ignores the start of a form within a form.
            case "form" if self._form is None:
                self._form = PageForm(self._page, self.getpos()[0], attributes)
                self._forms.append(self._form)
            case "input" | "textarea" | "select" | "button":
                self._add(Control(tag, attributes, self.getpos()[0]))
            case "option" if self._select and "disabled" not in attributes:
                self._select.options.append(attributes.get("value", ""))
                self._in_option_text = "value" not in attributes
            case "label":
                self._label = _Label(attributes.get("for"))
                self._labels.append(self._label)
            case "fieldset":
                self._disabled_fieldsets.append("disabled" in attributes)
            case "altcha-widget" if self._form:
                self._form.has_challenge = True
            case "base":
                self.addresses.setdefault("base", attributes.get("href", "").strip())
            case "link" if attributes.get("rel", "").lower() == "canonical":
                self.addresses.setdefault("canonical", attributes.get("href", "").strip())

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        """In HTML, the slash in `<form … />` closes nothing."""
        self.handle_starttag(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        self._in_option_text = False
        match tag:
            case "form":
                self._form = None
            case "select":
                self._select = None
            case "label":
                self._label = None
            case "fieldset":
                del self._disabled_fieldsets[-1:]

    def handle_data(self, data: str) -> None:
        if self._select and self._in_option_text:
            self._select.options[-1] += data
        elif self._label and not self._select and self.cdata_elem is None:
            self._label.words.append(data)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """A browser reads `<![…>` as a comment. Some versions of Python raise an error."""
        return self.parse_bogus_comment(i)

    def _add(self, control: Control) -> None:
        self._select = control if control.tag == "select" else None
        if self._label and self._label.control is None and control.type != "hidden":
            self._label.control = control
        # Scripts commonly enable a button once the form is filled in.
        if control.type in BUTTONS or not ("disabled" in control.attributes or any(self._disabled_fieldsets)):
            self._controls.append((control, self._form))
