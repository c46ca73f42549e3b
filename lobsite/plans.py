"""Moving a site between plans."""

from django.db import transaction

from forms.links import absolute_url
from forms.mail.outbox import queue_mail
from forms.models import Plan, Site
from lobsite.activity import record
from lobsite.models import User
from webhooks.deliveries import cancel_pending
from webhooks.models import Delivery
from webhooks.stops import Stop


@transaction.atomic
def change_plan(site: Site, plan: str, by: User | None) -> bool:
    """Returns False when the site is on that plan already. Only staff change plans; callers see to that."""
    site.plan = plan = Plan(plan)
    if not Site.objects.filter(pk=site.pk).exclude(plan=plan).update(plan=plan):
        return False
    record(site, by, f"moved the site to the {plan.label} plan")
    if plan == Plan.FREE:
        cancelled = cancel_pending(Delivery.objects.filter(endpoint__form__site=site), Stop.FREE_PLAN)
        effect = "It sends no webhooks on this plan. New submissions go by e-mail instead."
        if cancelled:
            effect += f"\n\nPending deliveries cancelled: {cancelled:,}. Their submissions are still in the inbox."
    else:
        effect = (
            "A form that has a webhook in lobsite.toml now sends it for each new submission, "
            "and sends e-mail too only if it lists notify."
        )
    queue_mail(
        site.owner.email,
        f"{site.slug} is now on the {plan.label} plan",
        f"Your site {site.slug} was moved to the {plan.label} plan.\n\n{effect}",
        button=("Open the site", absolute_url("site", site.slug)),
        site=site,
    )
    return True
