from django.db import models
from django.db.models import Q

from backend.accounts.models import User
from backend.annotations.models import PhotoObject
from backend.photos.models import Photo
from backend.projects.models import LabelClass, Project, ReferencePicture


class Embeddings(models.Model):
    """The features of all of a photo's objects in one row, since they are always read together."""

    photo = models.OneToOneField(Photo, models.CASCADE, primary_key=True, related_name="embeddings")
    version = models.PositiveIntegerField()
    records = models.BinaryField()  # see services.embeddings.EMBEDDING_DTYPE
    foreground = models.BinaryField()  # a PNG
    photo_defects = models.JSONField(default=list)  # [[kind, box]], see labeling.photo_defects


class Analysis(models.Model):
    """The inputs from which a photo's predictions and checks were computed, used to detect staleness."""

    photo = models.OneToOneField(Photo, models.CASCADE, primary_key=True, related_name="analysis")
    revision = models.PositiveIntegerField()
    embeddings_version = models.PositiveIntegerField()
    lesson = models.CharField(max_length=16)
    quarantine_lesson = models.CharField(max_length=16)
    waiting = models.PositiveIntegerField()  # the number of objects that are not embedded yet
    refreshed_at = models.DateTimeField(auto_now=True)


class Insight(models.Model):
    """The classifier's prediction for one active, embedded object."""

    object = models.OneToOneField(PhotoObject, models.CASCADE, primary_key=True, related_name="insight")
    photo = models.ForeignKey(Photo, models.CASCADE, related_name="insights")
    project = models.ForeignKey(Project, models.CASCADE, related_name="insights", db_index=False)
    suggested_class = models.ForeignKey(LabelClass, models.SET_NULL, null=True, related_name="+")  # while unnamed
    near_quarantine = models.ForeignKey(LabelClass, models.SET_NULL, null=True, related_name="+")  # named or not
    unknown = models.BooleanField(default=False)
    doubt = models.FloatField(default=0)
    oddness = models.FloatField(default=0)

    class Meta:
        indexes = [
            *(models.Index(fields=["project", score, "object"]) for score in ("-oddness", "-doubt")),
            models.Index(fields=["project", "-oddness", "object"], condition=Q(unknown=True), name="unknowns"),
            models.Index(
                fields=["project", "-oddness", "object"], condition=Q(near_quarantine__isnull=False), name="look_alikes"
            ),
        ]


class Check(models.Model):
    """A probable quality issue. Each refresh replaces the open ones; dismissed ones are permanent."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="checks", db_index=False)
    key = models.CharField(max_length=60)  # identifies the issue across refreshes
    kind = models.CharField(max_length=12)
    rank = models.PositiveIntegerField(default=0)
    reason = models.TextField()
    box = models.JSONField()
    object = models.ForeignKey(PhotoObject, models.CASCADE, null=True, related_name="checks")
    subjects = models.JSONField(default=list)  # [{"id", "version"}], starting with `object`
    fix = models.JSONField(null=True)
    dismissed_at = models.DateTimeField(null=True)
    dismissed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["photo", "key"], name="one_check_per_key")]


class Example(models.Model):
    """An object, or a seed in a reference picture, that is a training example of its class.

    Only `removed` is mutable.
    """

    class Source(models.IntegerChoices):
        """In descending order of trust."""

        PERSON = 0, "Named by a person"
        REFERENCE = 1, "Reference picture"
        IMPORT = 2, "Imported"
        BULK = 3, "Named in bulk"

    project = models.ForeignKey(Project, models.CASCADE, related_name="examples")
    label_class = models.ForeignKey(LabelClass, models.CASCADE, related_name="examples", db_index=False)
    source = models.PositiveSmallIntegerField(choices=Source)
    photo = models.ForeignKey(Photo, models.CASCADE, null=True, related_name="examples")
    object = models.OneToOneField(PhotoObject, models.CASCADE, null=True, related_name="example")
    picture = models.ForeignKey(ReferencePicture, models.CASCADE, null=True, related_name="examples")
    box = models.JSONField()
    removed = models.BooleanField(default=False)
    features = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["label_class", "source", "-id"], condition=Q(removed=False), name="teaching")]
