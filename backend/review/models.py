from django.db import models

from backend.accounts.models import User
from backend.annotations.models import PhotoObject
from backend.photos.models import Photo
from backend.projects.models import LabelClass, Project


class Comment(models.Model):
    """A comment anchored to an object or to a point."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="comments")
    object = models.UUIDField(null=True)
    # For an object, its centre when the comment was created; used if the object is deleted.
    x = models.FloatField()
    y = models.FloatField()
    text = models.TextField()
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    resolved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")


class Find(models.Model):
    """An object that was classified as, or resembled, a quarantine class.

    It persists after reclassification or deletion.
    """

    class Status(models.TextChoices):
        SUSPECTED = "suspected"
        CONFIRMED = "confirmed"
        REJECTED = "rejected"

    project = models.ForeignKey(Project, models.CASCADE, related_name="finds")
    photo = models.ForeignKey(Photo, models.CASCADE, related_name="finds")
    object = models.OneToOneField(PhotoObject, models.CASCADE, related_name="find")
    label_class = models.ForeignKey(LabelClass, models.CASCADE, related_name="finds")
    named = models.BooleanField()  # the class was assigned, not only predicted
    object_version = models.PositiveIntegerField()  # at creation, or at the first assignment of the class
    created_at = models.DateTimeField(auto_now_add=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.SUSPECTED)
    note = models.TextField(blank=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)
