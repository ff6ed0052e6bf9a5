"""`PhotoComparison` and `QualityReport` are derived data: deleted rows are recomputed."""

from django.db import models

from backend.accounts.models import User
from backend.photos.models import Photo
from backend.projects.models import Project


class IgnoreRegion(models.Model):
    """A region of one photo that pre-labels and Missed checks exclude. A project's are in its `recipe_settings`."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="ignore_regions")
    box = models.JSONField()  # left, top, right, bottom, in whole pixels
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)


class PhotoComparison(models.Model):
    """One approved photo's objects paired with its pre-labels."""

    photo = models.OneToOneField(Photo, models.CASCADE, related_name="prelabel_comparison")
    basis = models.CharField(max_length=64)  # a hash of its inputs
    pairs = models.JSONField()  # labeling.metrics.PhotoPairs, with class ids as labels


class QualityReport(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, related_name="prelabel_quality")
    basis = models.CharField(max_length=64)
    report = models.JSONField()  # labeling.metrics.Report
    tables = models.JSONField()
