"""Finds the form that an address names."""

from django.utils.translation import gettext_lazy as _

from forms.models import Form, Site
from forms.problems import Code, Problem, Refused

NO_SITE = Problem(Code.PROJECT_NOT_FOUND, _("There is no such site. Check the address that the form posts to."))
NO_FORM = Problem(Code.FORM_NOT_FOUND, _("This site has no such form. Check its name, and that it is deployed."))
CLOSED = Problem(Code.INACTIVE, _("This form is closed, and takes no messages."))


def find_form(site: str, name: str) -> Form:
    if "\0" not in site + name:
        if form := Form.objects.select_related("site", "endpoint").filter(site__slug=site, name=name).first():
            return form
    raise Refused(NO_FORM if "\0" not in site and Site.objects.filter(slug=site).exists() else NO_SITE)


def require_open(form: Form) -> None:
    if form.closed_at or form.site.refuses_posts:
        raise Refused(CLOSED)
