"""What a page needs for a form with `challenge = true`. Both are empty for any other form."""

from django.conf import settings
from django.templatetags.static import static
from django.utils.html import format_html
from django.utils.safestring import SafeString

from forms.links import absolute_url
from forms.models import Form


def script_tag(form: Form) -> SafeString:
    if not form.options.challenge:
        return SafeString("")
    return format_html('<script type="module" src="{}"></script>', settings.BASE_URL + static("lobsite/challenge.js"))


def widget(form: Form) -> SafeString:
    """Goes inside the <form>, to which it adds the field `altcha`."""
    if not form.options.challenge:
        return SafeString("")
    url = absolute_url("challenge", form.site.slug, form.name)
    return format_html('<altcha-widget challenge="{}" auto="onfocus"></altcha-widget>', url)
