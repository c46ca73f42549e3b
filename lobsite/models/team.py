from django.db import models
from django.utils import timezone

from forms.models import Site
from forms.models.fields import one_of
from lobsite.models.user import User


class Role(models.TextChoices):
    EDITOR = "editor"
    VIEWER = "viewer"


class Member(models.Model):
    """Someone on a site's team other than its owner, who is `Site.owner`."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="members", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "user"], name="member_joins_once"), one_of("role", Role)]

    def __str__(self) -> str:
        return f"{self.user} ({self.role})"


class Activity(models.Model):
    """A line in a site's log. It never holds a secret, a webhook's path or a visitor's text."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="activity")
    # An address rather than a key, so that the line outlives a membership. Empty for Lobsite itself.
    who = models.CharField(max_length=254, blank=True)
    what = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.what
