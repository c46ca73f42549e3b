from django.db import models


class Counter(models.Model):
    """How often something has happened in the whole installation. Unlike a count of rows, it never falls."""

    name = models.CharField(max_length=32)
    label = models.CharField(max_length=64)
    total = models.PositiveBigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "label"], name="counter_is_unique")]

    def __str__(self) -> str:
        return f"{self.name} {self.label}"
