from django.db import models

from backend.accounts.models import User


class Role(models.TextChoices):
    """In ascending order: each role includes the permissions of the preceding ones."""

    VIEWER = "viewer"
    LABELER = "labeler"
    REVIEWER = "reviewer"
    OWNER = "owner"


class Project(models.Model):
    name = models.CharField(max_length=200)
    slug = models.SlugField(max_length=220, unique=True, allow_unicode=True)
    instructions = models.TextField(blank=True)
    recipe = models.CharField(max_length=50, default="belt")
    recipe_settings = models.JSONField(default=dict, blank=True)
    prelabel_new_photos = models.BooleanField(default=True)
    mm_per_pixel = models.FloatField(null=True, blank=True)
    allow_self_approval = models.BooleanField(default=False)
    unnamed_number = models.PositiveIntegerField(null=True, blank=True)  # the class number that exports gave "unnamed"
    created_at = models.DateTimeField(auto_now_add=True)
    deleted_at = models.DateTimeField(null=True, blank=True)


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_member")]


class Invitation(models.Model):
    """A single-use link for joining a project. It is deleted once used."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=10, choices=Role)
    note = models.CharField(max_length=200, blank=True)  # the intended recipient
    digest = models.CharField(max_length=64, unique=True)  # the link itself is never stored
    created_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()


class LabelClass(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="classes")
    name = models.CharField(max_length=200)
    colour = models.CharField(max_length=7)
    hotkey = models.CharField(max_length=1, blank=True)
    number = models.PositiveIntegerField()  # its index in exports, from 0; never changed or reused
    scientific_name = models.CharField(max_length=200, blank=True)
    notes = models.TextField(blank=True)
    quarantine = models.BooleanField(default=False)
    ignored = models.BooleanField(default=False)
    deleted_at = models.DateTimeField(null=True, blank=True)
    emptied_by = models.UUIDField(null=True, blank=True)  # the batch of edits that removed its objects

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_class_per_number")]


class ReferencePicture(models.Model):
    label_class = models.ForeignKey(LabelClass, models.CASCADE, related_name="pictures")
    jpeg = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True)


class AuditEntry(models.Model):
    """Append-only: one changed field of a lot, a class, a member or the project. Photos have `TrailEntry`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="audit_entries")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    event = models.CharField(max_length=20)
    action = models.CharField(max_length=20)
    subject_id = models.PositiveBigIntegerField()  # of the lot, class, user or project
    subject = models.CharField(max_length=255)  # its name after the change
    field = models.CharField(max_length=30)
    before = models.JSONField(null=True)
    after = models.JSONField(null=True)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
