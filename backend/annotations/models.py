from django.db import models
from django.db.models import Q

from backend.accounts.models import User
from backend.jobs.models import Job
from backend.photos.models import Photo
from backend.projects.models import LabelClass


class Origin(models.TextChoices):
    MODEL = "model"
    IMPORT = "import"
    PERSON = "person"


class NamedBy(models.TextChoices):
    NOBODY = ""
    PERSON = "person"  # chose the class for this object individually
    REST = "rest"  # assigned by "name the rest"
    SUGGESTION = "suggestion"  # a suggestion was accepted
    MODEL = "model"
    IMPORT = "import"


class FlagState(models.TextChoices):
    """See `backend.annotations.services.flags`."""

    UNDECIDED = ""  # the flag, if any, follows the comparison with the examples
    PINNED = "pinned"  # flagged until a person decides, whatever the comparison says
    DECIDED = "decided"  # a person decided about this one object while it had no flag
    CLEARED = "cleared"  # such a decision ended a flag


class EditKind(models.TextChoices):
    """Rules depend on this, and never on an edit's `action`, which is text for display."""

    MANUAL = "manual"
    BULK = "bulk"  # an action on several objects, even if only one of them changes
    DISMISSAL = "dismissal"  # a person dismissed the object's check
    RETRACTION = "retraction"  # a person reverted that dismissal
    UNDO = "undo"
    REDO = "redo"
    RESTORE = "restore"
    PRELABEL = "prelabel"
    IMPORT = "import"
    BOXES_TO_MASKS = "boxes_to_masks"
    CLASS_MERGE = "class_merge"


# These return objects to a state in the log.
REVERT_KINDS = (EditKind.UNDO, EditKind.REDO, EditKind.RESTORE)

# Model objects that no person has modified. A model may not change, duplicate or restore any other object.
UNTOUCHED = Q(
    origin=Origin.MODEL,
    outline_touched=False,
    confirmed=False,
    deleted_by_person=False,
    named_by__in=[NamedBy.NOBODY, NamedBy.MODEL],
    flag_state__in=[FlagState.UNDECIDED, FlagState.PINNED],
)


class PhotoObject(models.Model):
    """One annotated instance on a photo. Only `apply_edit` writes these rows."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="photo_objects", db_index=False)
    uuid = models.UUIDField()
    version = models.PositiveIntegerField(default=1)
    revision = models.PositiveIntegerField()  # the photo's, when this last changed

    geometry = models.TextField()  # see labeling.packing
    left = models.FloatField()
    top = models.FloatField()
    right = models.FloatField()
    bottom = models.FloatField()
    area = models.FloatField()

    label_class = models.ForeignKey(LabelClass, models.RESTRICT, null=True, related_name="photo_objects")
    origin = models.CharField(max_length=10, choices=Origin)
    score = models.FloatField(null=True)
    outline_touched = models.BooleanField(default=False)
    named_by = models.CharField(max_length=10, choices=NamedBy, blank=True)
    confirmed = models.BooleanField(default=False)
    flag_state = models.CharField(max_length=10, choices=FlagState, blank=True)
    flag_class = models.BigIntegerField(null=True)  # the quarantine class that it resembled when that state was set
    deleted = models.BooleanField(default=False)
    deleted_by_person = models.BooleanField(default=False)  # and not merely replaced by a later pre-label or import

    class Meta:
        constraints = [models.UniqueConstraint(fields=["photo", "uuid"], name="one_object_per_uuid")]
        indexes = [models.Index(fields=["photo", "revision"])]


class Edit(models.Model):
    """Append-only: one atomic set of changes to one photo."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="edits", db_index=False)
    uuid = models.UUIDField()
    revision = models.PositiveIntegerField()
    batch = models.UUIDField(null=True, db_index=True)
    kind = models.CharField(max_length=16, choices=EditKind, default=EditKind.MANUAL)
    action = models.CharField(max_length=100, blank=True)
    origin = models.CharField(max_length=10, choices=Origin)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="edits")
    source = models.JSONField(default=dict)  # the model and its settings, or the imported file
    change_count = models.PositiveIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)
    # [{"id", "op", "version", "before", "after"}]. The last two hold the changed fields; "before" is null for a create.
    changes = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["photo", "uuid"], name="an_edit_applies_once"),
            models.UniqueConstraint(fields=["photo", "revision"], name="one_edit_per_revision"),
        ]


class ClassCount(models.Model):
    """The number of active objects per photo and class, so that lists and charts never count millions of rows.

    `label_class` is null for unnamed objects.
    """

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="class_counts")
    label_class = models.ForeignKey(LabelClass, models.CASCADE, null=True, related_name="counts", db_index=False)
    count = models.PositiveIntegerField()  # never zero

    class Meta:
        # A project's totals come from this index alone.
        indexes = [models.Index(fields=["label_class", "count"])]
