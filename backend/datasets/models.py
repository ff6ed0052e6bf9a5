import uuid
from pathlib import Path

from django.conf import settings
from django.db import models

from backend.accounts.models import User
from backend.jobs.models import Job
from backend.photos.models import Lot, Photo
from backend.projects.models import LabelClass, Project


class Export(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="exports")
    uuid = models.UUIDField(default=uuid.uuid4)
    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    summary = models.JSONField()  # services.exports.schemas.Summary
    photos = models.JSONField()  # services.exports.schemas.FrozenPhoto
    # By class id, so that it survives a rename: the name in the export, or null. Null if the export maps no class.
    class_map = models.JSONField(null=True)
    byte_size = models.PositiveBigIntegerField(null=True)  # null until the file is written
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def path(self) -> Path:
        return settings.DATA_DIR / "exports" / f"{self.uuid}.zip"


class Placement(models.Model):
    """The split in which a photo was last exported, or the split of a lot's photos that have not been exported."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="placements")
    lot = models.OneToOneField(Lot, models.CASCADE, null=True, related_name="+")
    photo = models.OneToOneField(Photo, models.CASCADE, null=True, related_name="+")
    split = models.CharField(max_length=5)
    pinned = models.BooleanField(default=False)
    # For a photo: the pin that was set on its lot while the photo was in it. No other pin changes its split.
    overridden_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")


class ClassGroup(models.Model):
    """A name that an export has merged classes under. It keeps its number in every later export that merges."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="class_groups")
    name = models.CharField(max_length=200)
    number = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_group_per_number")]


class ImportedClass(models.Model):
    """A class that an import created. Undoing the import moves it to the bin, unless it is in use."""

    label_class = models.OneToOneField(LabelClass, models.CASCADE, related_name="+")
    batch = models.UUIDField()
    binned_at = models.DateTimeField(null=True)  # equals the class's `deleted_at` while an undo keeps it in the bin


class LabelImport(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="label_imports")
    uuid = models.UUIDField(default=uuid.uuid4)  # also the batch of its edits
    name = models.CharField(max_length=255)
    options = models.JSONField(default=dict)  # services.imports.schemas.ImportOptions
    report = models.JSONField(null=True)  # services.imports.schemas.Report, of the preview or the import
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # the latest preview, or the import
    started_at = models.DateTimeField(null=True)  # empty while it is only a preview
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def path(self) -> Path:
        return settings.DATA_DIR / "imports" / str(self.uuid)
