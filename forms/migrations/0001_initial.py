import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import forms.models.fields
import forms.models.mail
import forms.models.submission
import forms.models.upload
import forms.slugs


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Form",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=64)),
                ("config", forms.models.fields.OrderedJSONField(default=dict, editable=False)),
                ("closed_at", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
            ],
        ),
        migrations.CreateModel(
            name="LooseFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.CharField(max_length=200)),
                ("remove_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="RecentPost",
            fields=[
                ("fingerprint", models.TextField(primary_key=True, serialize=False)),
                ("submission_public_id", models.TextField()),
                ("expires_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "public_id",
                    models.CharField(default=forms.models.submission.new_submission_id, editable=False, max_length=40),
                ),
                ("data", forms.models.fields.OrderedJSONField(editable=False)),
                (
                    "status",
                    models.CharField(
                        choices=[("accepted", "Accepted"), ("spam", "Spam")], default="accepted", max_length=16
                    ),
                ),
                ("spam_reasons", forms.models.fields.OrderedJSONField(default=list, editable=False)),
                ("suspicious", models.BooleanField(default=False)),
                ("visitor", models.CharField(blank=True, editable=False, max_length=32)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("accepted_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("read_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("search_text", forms.models.fields.SearchTextField(blank=True, editable=False)),
                (
                    "form",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
                        to="forms.form",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Site",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.SlugField(default=forms.slugs.new_slug, editable=False, unique=True)),
                ("name", models.CharField(blank=True, max_length=100)),
                (
                    "plan",
                    models.CharField(
                        choices=[("free", "Free"), ("standard", "Standard")], default="free", max_length=16
                    ),
                ),
                ("suspended_at", models.DateTimeField(blank=True, null=True)),
                ("suspension_reason", models.TextField(blank=True)),
                ("refuses_posts", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="owned_sites",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SpentChallenge",
            fields=[
                ("nonce", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("expires_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("key", models.TextField(primary_key=True, serialize=False)),
                ("used", models.PositiveIntegerField()),
                ("expires_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Counter",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=32)),
                ("label", models.CharField(max_length=64)),
                ("total", models.PositiveBigIntegerField()),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("name", "label"), name="counter_is_unique")],
            },
        ),
        migrations.CreateModel(
            name="CountChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("quarter", models.IntegerField()),
                ("accepted", models.IntegerField()),
                ("unread", models.IntegerField()),
                ("spam", models.IntegerField()),
                (
                    "form",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="forms.form",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SpamDigest",
            fields=[
                (
                    "site",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="spam_digest",
                        serialize=False,
                        to="forms.site",
                    ),
                ),
                ("is_on", models.BooleanField(default=True)),
                ("covered_until", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="SpamFilter",
            fields=[
                (
                    "site",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="spam_filter",
                        serialize=False,
                        to="forms.site",
                    ),
                ),
                ("wanted_version", models.CharField(max_length=16)),
                ("fitted_version", models.CharField(blank=True, max_length=16)),
                ("fitted_at", models.DateTimeField(null=True)),
                ("tried_at", models.DateTimeField(null=True)),
                ("fitting_until", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Mail",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("public_id", models.CharField(default=forms.models.mail.new_mail_id, editable=False, max_length=40)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("letter", "Letter"),
                            ("confirmation", "Confirmation"),
                            ("test", "Test"),
                            ("notice", "Notice"),
                            ("digest", "Digest"),
                        ],
                        default="letter",
                        max_length=16,
                    ),
                ),
                ("to", models.CharField(blank=True, max_length=254)),
                ("subject", models.CharField(blank=True, max_length=200)),
                ("text", models.TextField(blank=True, editable=False)),
                ("button_label", models.TextField(blank=True, editable=False)),
                ("button_url", models.TextField(blank=True, editable=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("unaddressed", "Unaddressed"),
                            ("pending", "Pending"),
                            ("sent", "Sent"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("in_digest", "In Digest"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("next_attempt_at", models.DateTimeField(null=True)),
                ("attempt_count", models.PositiveIntegerField(default=0)),
                ("sent_at", models.DateTimeField(null=True)),
                (
                    "digest",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="notices",
                        to="forms.mail",
                    ),
                ),
                (
                    "form",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mails",
                        to="forms.form",
                    ),
                ),
                (
                    "submission",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to="forms.submission",
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mails",
                        to="forms.site",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lesson",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_spam", models.BooleanField()),
                ("features", models.BinaryField(null=True)),
                ("sketch", models.BinaryField(null=True)),
                ("taught_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "submission",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lesson",
                        to="forms.submission",
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lessons",
                        to="forms.site",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="form",
            name="site",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="forms", to="forms.site"
            ),
        ),
        migrations.CreateModel(
            name="SubmissionCount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("quarter", models.IntegerField()),
                ("accepted", models.IntegerField()),
                ("unread", models.IntegerField()),
                ("spam", models.IntegerField()),
                (
                    "form",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="forms.form",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "public_id",
                    models.CharField(default=forms.models.upload.new_upload_id, editable=False, max_length=40),
                ),
                ("field", models.TextField()),
                ("name", models.TextField()),
                ("size", models.PositiveBigIntegerField()),
                ("content_type", models.CharField(max_length=255)),
                ("file", models.FileField(max_length=200, upload_to="")),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False,
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to="forms.site",
                    ),
                ),
                (
                    "submission",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="uploads", to="forms.submission"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Recipient",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("address", models.CharField(max_length=254)),
                (
                    "token",
                    models.CharField(default=forms.models.mail.new_recipient_token, editable=False, max_length=40),
                ),
                ("asked_at", models.DateTimeField(blank=True, null=True)),
                ("confirmed_at", models.DateTimeField(blank=True, null=True)),
                ("unsubscribed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "form",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recipients",
                        to="forms.form",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("form", "address"), name="recipient_is_unique_in_form"),
                    models.UniqueConstraint(fields=("token",), name="recipient_token_is_unique"),
                ],
            },
        ),
        migrations.CreateModel(
            name="RefusalCount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("hour", models.DateTimeField()),
                ("reason", models.CharField(max_length=32)),
                ("detail", models.TextField(blank=True)),
                ("count", models.PositiveBigIntegerField()),
                ("last_at", models.DateTimeField()),
                (
                    "form",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="refusal_counts",
                        to="forms.form",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("form", "hour", "reason", "detail"), name="refusal_count_is_unique")
                ],
            },
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                (
                    "submission",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="forms.submission",
                    ),
                ),
                ("fingerprint", models.CharField(max_length=32)),
                ("visitor", models.CharField(max_length=32)),
                ("seen_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("fingerprint", "visitor"), name="sighting_is_unique")],
            },
        ),
        migrations.AddIndex(
            model_name="submission",
            index=models.Index(fields=["form", "status", "created_at", "id"], name="submission_inbox"),
        ),
        migrations.AddIndex(
            model_name="submission",
            index=models.Index(
                condition=models.Q(("read_at", None)),
                fields=["form", "status", "created_at", "id"],
                name="submission_unread",
            ),
        ),
        migrations.AddIndex(
            model_name="submission",
            index=models.Index(
                condition=models.Q(("accepted_at__isnull", False)),
                fields=["form", "accepted_at", "id"],
                name="submission_following",
            ),
        ),
        migrations.AddConstraint(
            model_name="submission",
            constraint=models.UniqueConstraint(fields=("public_id",), name="submission_public_id_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="submission",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["accepted", "spam"])), name="submission_status_is_known"
            ),
        ),
        migrations.CreateModel(
            name="FittedFilter",
            fields=[
                (
                    "spam_filter",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="fitted",
                        serialize=False,
                        to="forms.spamfilter",
                    ),
                ),
                ("model", models.BinaryField()),
                ("spam_copies", models.BinaryField()),
                ("not_spam_copies", models.BinaryField()),
            ],
        ),
        migrations.AddConstraint(
            model_name="site",
            constraint=models.CheckConstraint(
                condition=models.Q(("plan__in", ["free", "standard"])), name="site_plan_is_known"
            ),
        ),
        migrations.AddIndex(
            model_name="mail",
            index=models.Index(
                condition=models.Q(("submission__isnull", False)), fields=["submission"], name="mail_of_submission"
            ),
        ),
        migrations.AddIndex(
            model_name="mail",
            index=models.Index(fields=["form", "created_at", "id"], name="mail_history"),
        ),
        migrations.AddIndex(
            model_name="mail",
            index=models.Index(condition=models.Q(("status", "unaddressed")), fields=["id"], name="mail_unaddressed"),
        ),
        migrations.AddIndex(
            model_name="mail",
            index=models.Index(
                condition=models.Q(("digest__isnull", True), ("to__gt", "")),
                fields=["form", "created_at"],
                name="mail_on_its_own",
            ),
        ),
        migrations.AddIndex(
            model_name="mail",
            index=models.Index(
                condition=models.Q(("next_attempt_at__isnull", False)), fields=["next_attempt_at"], name="mail_due"
            ),
        ),
        migrations.AddIndex(
            model_name="mail",
            index=models.Index(condition=models.Q(("digest__isnull", False)), fields=["digest"], name="mail_in_digest"),
        ),
        migrations.AddIndex(
            model_name="mail",
            index=models.Index(condition=models.Q(("site__isnull", False)), fields=["site"], name="mail_of_site"),
        ),
        migrations.AddConstraint(
            model_name="mail",
            constraint=models.CheckConstraint(
                condition=models.Q(("kind__in", ["letter", "confirmation", "test", "notice", "digest"])),
                name="mail_kind_is_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="mail",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("status__in", ["unaddressed", "pending", "sent", "failed", "cancelled", "in_digest"])
                ),
                name="mail_status_is_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="mail",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("next_attempt_at__isnull", False), ("status", "pending")),
                    models.Q(models.Q(("status", "pending"), _negated=True), ("next_attempt_at__isnull", True)),
                    _connector="OR",
                ),
                name="mail_is_pending_while_it_has_a_future",
            ),
        ),
        migrations.AddIndex(
            model_name="lesson",
            index=models.Index(fields=["site", "is_spam", "taught_at"], name="lesson_newest"),
        ),
        migrations.AddConstraint(
            model_name="form",
            constraint=models.UniqueConstraint(fields=("site", "name"), name="form_name_is_unique_in_site"),
        ),
        migrations.AddConstraint(
            model_name="submissioncount",
            constraint=models.UniqueConstraint(fields=("form", "quarter"), name="submission_count_is_unique"),
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(fields=["site", "size"], name="upload_quota"),
        ),
        migrations.AddConstraint(
            model_name="upload",
            constraint=models.UniqueConstraint(fields=("public_id",), name="upload_public_id_is_unique"),
        ),
    ]
