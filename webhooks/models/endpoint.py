from django.db import models
from django.utils import timezone

from forms.models import Form


class Endpoint(models.Model):
    """Where a form's webhook goes. It outlives the `webhook` key, and so does its secret."""

    form = models.OneToOneField(Form, models.CASCADE, related_name="endpoint")
    # Both are empty while lobsite.toml gives the form no webhook.
    url = models.TextField(blank=True)
    host = models.CharField(max_length=255, blank=True, db_index=True)

    # Both secrets are encrypted. The next one signs nothing until the owner switches to it.
    secret = models.TextField(editable=False)
    revealed_at = models.DateTimeField(null=True, editable=False)
    next_secret = models.TextField(blank=True, editable=False)
    secret_version = models.PositiveIntegerField(default=1, editable=False)

    # Set by staff. No deploy clears it.
    turned_off_at = models.DateTimeField(null=True, blank=True)
    turned_off_reason = models.TextField(blank=True)

    failures_in_a_row = models.PositiveIntegerField(default=0, editable=False)
    last_attempt_at = models.DateTimeField(null=True, editable=False)
    dropped_at = models.DateTimeField(null=True, editable=False)
    bulk_resend_at = models.DateTimeField(null=True, editable=False)
    failing_alert_at = models.DateTimeField(null=True, editable=False)
    dropped_alert_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return f"{self.form} → {self.host or 'nowhere'}"


class Block(models.Model):
    """A destination that staff have closed to every site: a host with its subdomains, or part of one."""

    host = models.CharField(max_length=255, db_index=True)
    # Empty for the whole host.
    path_prefix = models.TextField(blank=True)
    reason = models.TextField()
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["host", "path_prefix"], name="block_is_unique")]

    def __str__(self) -> str:
        return self.host + self.path_prefix
