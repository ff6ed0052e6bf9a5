from django.db import models

from backend.accounts.models import User
from backend.photos.models import Photo


class Activity(models.TextChoices):
    LABELING = "labeling"
    REVIEW = "review"


class ActiveTime(models.Model):
    """One user's active editor time on one photo, per activity."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="active_times", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    activity = models.CharField(max_length=10, choices=Activity)
    seconds = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["photo", "user", "activity"], name="one_clock_per_activity")]


class Corrections(models.Model):
    """The differences between a photo's pre-labels and its last approval, stored so that charts never read the edit
    log.
    """

    photo = models.OneToOneField(Photo, models.CASCADE, primary_key=True, related_name="corrections")
    prelabels = models.PositiveIntegerField()
    # Each pre-label counts in at most one of these three.
    removed = models.PositiveIntegerField()
    reshaped = models.PositiveIntegerField()
    renamed = models.PositiveIntegerField()
    added = models.PositiveIntegerField()
