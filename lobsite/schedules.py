"""What django-q2 runs on its own. The cluster installs these as it starts."""

from datetime import timedelta

from django.db import transaction
from django_q.models import Schedule

from forms.timers import wake

MINUTE = timedelta(minutes=1)
HOUR = timedelta(hours=1)

# Each task must be safe to repeat, and must end within the cluster's timeout.
PERIODIC_TASKS = {
    "forms.counts.add_up_changes": MINUTE,
    "forms.counts.merge_old": HOUR,
    "forms.limits.forget_expired": MINUTE,
    "forms.mail.sending.send_due": MINUTE,
    "forms.refusals.forget_old": HOUR,
    "forms.search.index_new": MINUTE,
    "forms.spam.challenge.prune_spent": HOUR,
    "forms.spam.refitting.refit_next": MINUTE,
    "forms.spam.spray.prune_sightings": HOUR,
    "forms.uploads.sweep": MINUTE,
    "lobsite.accounts.leftovers.forget_leftovers": HOUR,
    "lobsite.mail.notices.address_notices": MINUTE,
    "lobsite.operations.pruning.prune": HOUR,
    "lobsite.retention.purge_expired": HOUR,
    "webhooks.alerts.send_alerts": HOUR,
    "lobsite.spam_digest.send_digests": HOUR,
    "webhooks.sending.shift.send_due": MINUTE,
    "webhooks.traces.purge_traces": HOUR,
}


@transaction.atomic
def install_schedules() -> None:
    Schedule.objects.exclude(name__in=PERIODIC_TASKS).delete()
    installed = set(Schedule.objects.values_list("name", flat=True))
    for task, interval in PERIODIC_TASKS.items():
        fields = {"func": task, "schedule_type": Schedule.MINUTES, "minutes": interval // MINUTE}
        if task in installed:
            Schedule.objects.filter(name=task).update(**fields)
        else:
            Schedule.objects.create(name=task, **fields)
        # The scheduler first looks after 30 seconds, and work may be waiting from before a crash.
        wake(task)
