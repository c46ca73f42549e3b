"""The pages that let someone in: the set-up link and invitations."""

from allauth.account.utils import perform_login
from django.contrib.auth.password_validation import validate_password
from django.forms import CharField, Form, PasswordInput
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from lobsite.accounts.creating import MAX_PASSWORD_LENGTH, AddressField
from lobsite.accounts.setup import create_first_account, is_setup_key
from lobsite.models import User


class NewAccountForm(Form):
    email = AddressField()
    password = CharField(
        strip=False,
        max_length=MAX_PASSWORD_LENGTH,
        widget=PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 8 characters, and not a common one.",
    )

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        validate_password(password, User(email=self.cleaned_data.get("email", "")))
        return password


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def setup(request: HttpRequest, key: str) -> HttpResponse:
    if not is_setup_key(key):
        return render(request, "accounts/setup_used.html", status=404)
    form = NewAccountForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "accounts/setup.html", {"form": form})
    if user := create_first_account(key, **form.cleaned_data):
        return _sign_in(request, user)
    return render(request, "accounts/setup_used.html", status=404)


def _sign_in(request: HttpRequest, user: User, then: str | None = None) -> HttpResponse:
    response: HttpResponse = perform_login(request, user, redirect_url=then, signup=True)
    return response
