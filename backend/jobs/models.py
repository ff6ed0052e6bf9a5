import uuid

from django.db import models

from backend.accounts.models import Actor, User, to_actor
from backend.projects.models import Project


class Queue(models.TextChoices):
    QUICK = "quick"  # imports no torch
    MODELS = "models"


class Job(models.Model):
    class Kind(models.TextChoices):
        """Stored values of `kind`. The app that runs a kind registers its handler in its tasks.py."""

        BUILD_PYRAMID = "pyramid"
        REREAD_PHOTO = "reread"
        REMOVE_CLASS = "remove_class"
        RESTORE_CLASS = "restore_class"
        UNDO_BATCH = "undo-batch"
        PRELABEL = "prelabel"
        PRELABEL_QUALITY = "prelabel-quality"
        EMBED_OBJECTS = "embed"
        EMBED_PICTURE = "embed-picture"
        REFRESH_PHOTO = "suggest"
        REFRESH_PROJECT = "spread-lesson"
        LIST_FINDS = "list-finds"
        EXPORT = "export"
        PREVIEW_IMPORT = "import-preview"
        IMPORT_LABELS = "import-labels"
        BOXES_TO_MASKS = "boxes-to-masks"
        ANALYZE_TRAITS = "traits"

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (State.WAITING, State.RUNNING)

    uuid = models.UUIDField(default=uuid.uuid4)  # the idempotency key of the job's edit
    kind = models.CharField(max_length=50)
    queue = models.CharField(max_length=10, choices=Queue)
    priority = models.SmallIntegerField(default=0)  # within a project, higher goes first
    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    # Not a foreign key, because the photos app depends on this one. A photo row is only deleted with its project.
    photo_id = models.BigIntegerField(null=True, db_index=True)
    params = models.JSONField(default=dict)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    progress = models.FloatField(default=0)
    message = models.CharField(max_length=200, blank=True)
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    cancel_requested = models.BooleanField(default=False)

    attempts = models.PositiveSmallIntegerField(default=0)
    worker = models.CharField(max_length=300, blank=True)
    lease_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    start_after = models.DateTimeField(null=True)  # no worker claims the job before this time
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["state", "queue", "project"]),
            models.Index(fields=["project", "queue", "started_at"]),
            # Without this index, SQLite scans all waiting jobs to find those of one photo.
            models.Index(fields=["photo_id", "state", "kind", "project"], name="jobs_by_photo_and_state"),
        ]

    @property
    def actor(self) -> Actor:
        """The actor with whose permissions the job runs."""
        return to_actor(self.created_by)


class Worker(models.Model):
    """A worker's latest heartbeat, for the admin's page and `grainmark doctor`."""

    name = models.CharField(max_length=300, primary_key=True)
    queue = models.CharField(max_length=10, choices=Queue)
    seen_at = models.DateTimeField()
