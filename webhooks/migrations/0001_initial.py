import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import forms.models.fields
import webhooks.models.delivery


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("forms", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Block",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("host", models.CharField(db_index=True, max_length=255)),
                ("path_prefix", models.TextField(blank=True)),
                ("reason", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("host", "path_prefix"), name="block_is_unique")],
            },
        ),
        migrations.CreateModel(
            name="Endpoint",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("url", models.TextField(blank=True)),
                ("host", models.CharField(blank=True, db_index=True, max_length=255)),
                ("secret", models.TextField(editable=False)),
                ("revealed_at", models.DateTimeField(editable=False, null=True)),
                ("next_secret", models.TextField(blank=True, editable=False)),
                ("secret_version", models.PositiveIntegerField(default=1, editable=False)),
                ("turned_off_at", models.DateTimeField(blank=True, null=True)),
                ("turned_off_reason", models.TextField(blank=True)),
                ("failures_in_a_row", models.PositiveIntegerField(default=0, editable=False)),
                ("last_attempt_at", models.DateTimeField(editable=False, null=True)),
                ("dropped_at", models.DateTimeField(editable=False, null=True)),
                ("bulk_resend_at", models.DateTimeField(editable=False, null=True)),
                ("failing_alert_at", models.DateTimeField(editable=False, null=True)),
                ("dropped_alert_at", models.DateTimeField(editable=False, null=True)),
                (
                    "form",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="endpoint", to="forms.form"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "public_id",
                    models.CharField(default=webhooks.models.delivery.new_delivery_id, editable=False, max_length=40),
                ),
                ("sample", forms.models.fields.OrderedJSONField(editable=False, null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("delivered", "Delivered"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("cancel_reason", models.CharField(blank=True, max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("next_attempt_at", models.DateTimeField(null=True)),
                ("leased_until", models.DateTimeField(null=True)),
                ("delivered_at", models.DateTimeField(null=True)),
                ("failed_at", models.DateTimeField(null=True)),
                ("attempt_count", models.PositiveSmallIntegerField(default=0)),
                ("automatic_count", models.PositiveSmallIntegerField(default=0)),
                ("resend_count", models.PositiveSmallIntegerField(default=0)),
                ("resent_at", models.DateTimeField(null=True)),
                (
                    "submission",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="forms.submission",
                    ),
                ),
                (
                    "endpoint",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="webhooks.endpoint",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("site_slug", models.CharField(blank=True, db_index=True, max_length=50)),
                ("form_name", models.CharField(blank=True, max_length=64)),
                ("delivery_id", models.CharField(blank=True, max_length=40, verbose_name="delivery id")),
                ("reported_host", models.CharField(blank=True, max_length=255)),
                ("email", models.EmailField(max_length=254, verbose_name="reporter")),
                ("details", models.TextField(blank=True)),
                ("language", models.CharField(default="en", max_length=8)),
                ("called_hosts", forms.models.fields.OrderedJSONField(default=list, editable=False)),
                (
                    "status",
                    models.CharField(
                        choices=[("open", "Open"), ("actioned", "Actioned"), ("dismissed", "Dismissed")],
                        default="open",
                        max_length=16,
                    ),
                ),
                ("outcome", models.TextField(blank=True)),
                ("outcome_sent_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="received")),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="forms.site"
                    ),
                ),
            ],
            options={
                "verbose_name": "abuse report",
            },
        ),
        migrations.CreateModel(
            name="Trace",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("site_slug", models.CharField(blank=True, db_index=True, max_length=50)),
                ("form_name", models.CharField(blank=True, max_length=64)),
                ("delivery_id", models.CharField(max_length=40)),
                ("host", models.CharField(max_length=255)),
                ("attempt_count", models.PositiveSmallIntegerField()),
                ("last_attempt_at", models.DateTimeField()),
                ("deleted_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="forms.site"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveSmallIntegerField()),
                ("manual", models.BooleanField(default=False)),
                ("host", models.CharField(max_length=255)),
                ("started_at", models.DateTimeField()),
                ("request_headers", forms.models.fields.OrderedJSONField(default=dict, editable=False)),
                ("duration_ms", models.PositiveIntegerField(null=True)),
                ("status_code", models.PositiveSmallIntegerField(null=True)),
                ("error", models.CharField(blank=True, max_length=200)),
                ("reply", models.TextField(blank=True)),
                (
                    "delivery",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attempts",
                        to="webhooks.delivery",
                    ),
                ),
            ],
            options={
                "ordering": ["delivery_id", "number"],
                "indexes": [models.Index(fields=["host", "id"], name="attempt_by_host")],
                "constraints": [
                    models.UniqueConstraint(fields=("delivery", "number"), name="attempt_number_is_unique")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["endpoint", "created_at", "id"], name="delivery_history"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["endpoint", "status", "created_at", "id"], name="delivery_by_status"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("next_attempt_at__isnull", False)),
                fields=["next_attempt_at", "endpoint"],
                name="delivery_due",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("leased_until__isnull", False)), fields=["leased_until"], name="delivery_leased"
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("resent_at__isnull", False)),
                fields=["endpoint", "resent_at"],
                name="delivery_resent",
            ),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.UniqueConstraint(fields=("public_id",), name="delivery_public_id_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.UniqueConstraint(fields=("submission", "endpoint"), name="delivery_is_made_once"),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["pending", "delivered", "failed", "cancelled"])),
                name="delivery_status_is_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.CheckConstraint(
                condition=models.Q(("automatic_count__lte", 6), ("resend_count__lte", 5)),
                name="delivery_attempts_are_capped",
            ),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("sample__isnull", True), ("submission__isnull", False)),
                    models.Q(("sample__isnull", False), ("submission__isnull", True)),
                    _connector="OR",
                ),
                name="delivery_has_submission_or_sample",
            ),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("status", "pending"),
                        models.Q(("next_attempt_at__isnull", False), ("leased_until__isnull", False), _connector="OR"),
                    ),
                    models.Q(models.Q(("status", "pending"), _negated=True), ("next_attempt_at__isnull", True)),
                    _connector="OR",
                ),
                name="delivery_is_pending_while_it_has_a_future",
            ),
        ),
        migrations.AddIndex(
            model_name="report",
            index=models.Index(fields=["status", "id"], name="report_queue"),
        ),
        migrations.AddConstraint(
            model_name="report",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["open", "actioned", "dismissed"])), name="report_status_is_known"
            ),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(fields=["host", "last_attempt_at"], name="trace_by_host"),
        ),
        migrations.AddConstraint(
            model_name="trace",
            constraint=models.UniqueConstraint(fields=("delivery_id", "host"), name="trace_is_kept_once"),
        ),
    ]
