"""Deleting an account, with the sites that it owns."""

from functools import partial

from django.core.exceptions import ValidationError
from django.db import transaction

from forms.mail.filing import unfile
from forms.models.mail import Mail, MailKind
from lobsite.accounts.teams import remove_member
from lobsite.erasing import erase_site
from lobsite.models import User


def is_last_staff(user: User) -> bool:
    """Whether other accounts would be left with nobody to run the installation."""
    others = User.objects.exclude(pk=user.pk)
    return user.is_staff and others.exists() and not others.filter(is_staff=True, is_active=True).exists()


def delete_account(user: User) -> None:
    """The account goes last, so that a deletion that is cut off can be asked for again."""
    if is_last_staff(user):
        raise ValidationError("This is the only staff account. Make someone else staff first.")
    user.tokens.all().delete()
    # Fetched one by one, since a site may be handed over while another is being erased.
    while site := user.owned_sites.first():
        erase_site(site)
    with transaction.atomic():
        for member in user.memberships.select_related("site", "user").order_by("site"):
            remove_member(member, by=user)
        letters = Mail.objects.filter(kind=MailKind.LETTER, to=user.email)
        transaction.on_commit(partial(unfile, set(letters.values_list("public_id", flat=True))), robust=True)
        letters.delete()
        user.delete()
