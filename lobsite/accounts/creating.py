"""Making an account without the sign-up page."""

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.forms import CharField, EmailField

from lobsite.models import User

MAX_ADDRESS_LENGTH = 254
MAX_PASSWORD_LENGTH = 1024
PASSWORD_HELP = "At least 8 characters, and not a common one."


class AddressField(EmailField):
    """An e-mail address, as accounts hold it."""

    def __init__(self, *, label: str = "E-mail address", required: bool = True, help_text: str = "") -> None:
        super().__init__(label=label, required=required, help_text=help_text, max_length=MAX_ADDRESS_LENGTH)

    def to_python(self, value: object) -> str:
        return (super().to_python(value) or "").lower()


def create_account(email: str, password: str, staff: bool = False, *, verified: bool = True) -> User:
    """Raises ValidationError for a bad or taken address, or a weak password."""
    return save_account(draft_account(email, password, staff), verified=verified)


def draft_account(email: str, password: str, staff: bool = False) -> User:
    """The slow half, which hashes the password, for callers that save inside a transaction of their own."""
    user = User(email=AddressField().clean(email), is_staff=staff, is_superuser=staff)
    messages = {"required": "The password is empty.", "max_length": "The password is too long."}
    CharField(strip=False, max_length=MAX_PASSWORD_LENGTH, error_messages=messages).clean(password)
    validate_password(password, user)
    user.set_password(password)
    return user


def save_account(user: User, *, verified: bool = True) -> User:
    try:
        return User.objects.add_with_address(user, verified=verified)
    except IntegrityError:
        raise ValidationError(f"There already is an account for {user.email}.", code="taken") from None
