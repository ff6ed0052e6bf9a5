from datetime import datetime

from django.db.models import Prefetch, QuerySet
from django.db.models.functions import Lower
from django.utils import timezone

from backend.core.db.prepared import prepare_query
from backend.projects.models import Invitation, LabelClass, Membership, Project, ReferencePicture


def get_active_classes(project: Project) -> QuerySet[LabelClass]:
    """Return the classes of `project` that are not deleted, with their pictures prefetched."""
    return prefetch_pictures(project.classes.filter(deleted_at=None))


@prepare_query
def get_class_states(project_id: int) -> QuerySet[LabelClass, tuple[int, datetime | None, bool]]:
    """Return (id, deleted_at, quarantine) for each class of the project."""
    return LabelClass.objects.filter(project=project_id).values_list("id", "deleted_at", "quarantine")


def prefetch_pictures(classes: QuerySet[LabelClass]) -> QuerySet[LabelClass]:
    return classes.prefetch_related(Prefetch("pictures", ReferencePicture.objects.defer("jpeg").order_by("id")))


def get_members(project: Project) -> QuerySet[Membership]:
    return project.memberships.select_related("user").order_by(Lower("user__username"))


def get_pending_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now()).select_related("created_by").order_by("id")
