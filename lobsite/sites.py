"""Creating a site."""

from django.conf import settings
from django.db import transaction

from forms.models import Site
from forms.slugs import new_slug
from lobsite.activity import record
from lobsite.models import User


class TooManySites(Exception):
    pass


@transaction.atomic
def create_site(owner: User, name: str = "", plan: str | None = None) -> Site:
    """Only staff choose a plan; callers see to that."""
    # Locked, so that two requests at once can't both take the last place.
    User.objects.select_for_update().get(pk=owner.pk)
    if owner.owned_sites.count() >= settings.MAX_SITES_PER_ACCOUNT:
        raise TooManySites(f"An account can own {settings.MAX_SITES_PER_ACCOUNT} sites at most.")
    fields = {"owner": owner, "name": name.strip(), "plan": plan or settings.DEFAULT_PLAN}
    while True:
        site, created = Site.objects.get_or_create(slug=new_slug(), defaults=fields)
        if created:
            record(site, owner, "created the site")
            return site
