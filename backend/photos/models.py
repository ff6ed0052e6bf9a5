from django.db import models
from django.utils import timezone

from backend.accounts.models import User
from backend.jobs.models import Job
from backend.projects.models import Project


class Lot(models.Model):
    """One sample or group of photos."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="lots")
    name = models.CharField(max_length=255)
    details = models.TextField(blank=True)
    expected_photos = models.PositiveIntegerField(null=True, blank=True)
    # The `SourceDirectory` whose photos join this lot; blank if there is none.
    source_directory = models.TextField(blank=True)
    source_location = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_lot_per_name")]

    @property
    def is_locked(self) -> bool:
        """Whether changes that affect the lot's report require a reviewer."""
        return self.photos.filter(LOCKS_LOT).exists()


class PhotoState(models.TextChoices):
    TODO = "todo", "To do"
    IN_PROGRESS = "in_progress", "In progress"
    IN_REVIEW = "in_review", "In review"
    CHANGES_REQUESTED = "changes_requested", "Changes requested"
    APPROVED = "approved", "Approved"
    REJECTED = "rejected", "Retake"


# Photos that lock their lot. `submitted_by` stays set after a withdrawal, and a find outlives its object.
LOCKS_LOT = (
    models.Q(submitted_by__isnull=False)
    | models.Q(state__in=[PhotoState.IN_REVIEW, PhotoState.APPROVED])
    | models.Q(finds__isnull=False)
)


class ExaminedBy(models.TextChoices):
    """Who has searched a photo for objects."""

    NOBODY = ""
    MODEL = "model"
    IMPORT = "import"
    PERSON = "person"


class Photo(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="photos")
    lot = models.ForeignKey(Lot, models.SET_NULL, null=True, related_name="photos")
    name = models.CharField(max_length=255)
    source_path = models.TextField()  # the relative path at ingestion; distinguishes equal names
    sha256 = models.CharField(max_length=64)
    suffix = models.CharField(max_length=5)
    byte_size = models.PositiveBigIntegerField()
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    mm_per_pixel = models.FloatField(null=True)  # the project's applies where this is empty

    state = models.CharField(max_length=20, choices=PhotoState, default=PhotoState.TODO)
    assignee = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # `apply_edit` updates these three together. The counts exclude deleted objects.
    revision = models.PositiveIntegerField(default=0)
    object_count = models.PositiveIntegerField(default=0)
    unnamed_count = models.PositiveIntegerField(default=0)
    examined_by = models.CharField(max_length=10, choices=ExaminedBy, blank=True)
    examined_revision = models.PositiveIntegerField(default=0)  # reverting this revision clears `examined_by`
    # These three are denormalized from `StateChange`, which is too slow to read for the queue and the dashboard.
    state_since = models.DateTimeField(default=timezone.now)
    submitted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    times_sent_back = models.PositiveIntegerField(default=0)

    added_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    deleted_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "sha256"], name="one_photo_per_content")]
        indexes = [models.Index(fields=["project", "deleted_at", "state", "state_since"])]

    @property
    def jobs(self) -> models.QuerySet[Job]:
        return Job.objects.filter(photo_id=self.id)

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def scale(self) -> float | None:
        """Millimetres per pixel, where known."""
        return self.mm_per_pixel or self.project.mm_per_pixel


class StateChange(models.Model):
    """Append-only: a photo's workflow transition, with its user, revision and note."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="state_changes")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    before = models.CharField(max_length=20, choices=PhotoState)
    after = models.CharField(max_length=20, choices=PhotoState)
    revision = models.PositiveIntegerField()
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)


class TrailEntry(models.Model):
    """Append-only: any other event that affects a report, such as a soft deletion or a decision about a find."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="trail_entries")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    revision = models.PositiveIntegerField()
    event = models.CharField(max_length=20)
    what = models.TextField()
    object = models.UUIDField(null=True)
    field = models.CharField(max_length=30, blank=True)
    before = models.JSONField(null=True)
    after = models.JSONField(null=True)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
