from forms.models import Site
from lobsite.models import Activity, User


def record(site: Site, user: User | None, what: str) -> None:
    """Adds a line to the site's log. `what` follows the user's address: "revealed the secret of contact"."""
    Activity.objects.create(site=site, who=user.email if user else "", what=what)
