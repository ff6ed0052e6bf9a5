from django.db import models

from backend.photos.models import Photo
from backend.projects.models import Project


class Measurements(models.Model):
    """The traits of all of a photo's objects in one row, since they are always read together."""

    photo = models.OneToOneField(Photo, models.CASCADE, primary_key=True, related_name="measurements")
    revision = models.PositiveIntegerField()
    records = models.BinaryField()  # see services.measurements.MEASUREMENT_DTYPE


class Study(models.Model):
    """The latest outlier analysis of one object group."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="studies")
    group = models.CharField(max_length=50)
    basis = models.CharField(max_length=64)  # a hash of the inputs, to detect staleness
    figures = models.JSONField(null=True)
    message = models.TextField(blank=True)  # why there are no figures
    records = models.BinaryField()  # see selectors.studies.SCORE_DTYPE
    made_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "group"], name="one_study_per_group")]
