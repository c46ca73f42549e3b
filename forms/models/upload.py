from django.db import models

from forms.ids import new_id
from forms.models.submission import Submission


def new_upload_id() -> str:
    return new_id("upl")


class Upload(models.Model):
    public_id = models.CharField(max_length=40, default=new_upload_id, editable=False)
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="uploads")
    field = models.TextField()
    # What the visitor called it. It is only ever shown; the stored file is named by us.
    name = models.TextField()
    size = models.PositiveBigIntegerField()
    content_type = models.CharField(max_length=255)
    file = models.FileField(max_length=200)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["public_id"], name="upload_public_id_is_unique")]

    def __str__(self) -> str:
        return self.name
