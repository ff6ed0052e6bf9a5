"""The photo list page and the editor page."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from backend.accounts.models import User
from backend.accounts.permissions import get_request_user
from backend.core.serializers import validate_data
from backend.jobs.models import Job
from backend.jobs.services.registry import get_silent_kinds
from backend.photos.models import Photo, PhotoState
from backend.photos.selectors import (
    annotate_photo_list,
    filter_photos,
    get_active_photos,
    get_lot_choices,
    get_photo,
    get_unlocked_lots,
)
from backend.photos.serializers import PhotoFilterSerializer, PhotoSerializer, build_thumbnail_url
from backend.photos.services.sources import SIDECAR_SUFFIXES
from backend.projects.models import Role
from backend.projects.permissions import get_project, is_role_at_least, require_role
from backend.projects.selectors import get_active_classes
from backend.projects.serializers import ClassSerializer
from backend.projects.views import render_project_page
from labeling import archives
from labeling.models.registry import detectors
from labeling.photo import MAX_MEGAPIXELS

PHOTOS_PER_PAGE = 50


def show_photos(request: HttpRequest, slug: str) -> HttpResponse:
    user = get_request_user(request)
    project = get_project(user, slug)
    filters = validate_data(PhotoFilterSerializer, request.GET)
    filters_without_state = {name: value for name, value in filters.items() if name != "state"}
    in_any_state = filter_photos(get_active_photos(project), **filters_without_state)
    counts = dict(in_any_state.order_by().values_list("state").annotate(Count("id")))
    ids = filter_photos(get_active_photos(project), **filters).values_list("id", flat=True)
    page = Paginator(ids, PHOTOS_PER_PAGE).get_page(request.GET.get("page"))
    return render_project_page(
        request,
        project,
        "photos/list.html",
        page=page,
        rows=_build_photo_rows(list(page)),
        filters=filters,
        total=sum(counts.values()),
        states=[(value, label, counts.get(value, 0)) for value, label in PhotoState.choices],
        lots=get_lot_choices(project.lots.all(), filters.get("lot")),
        unlocked_lots=get_lot_choices(get_unlocked_lots(project), None),
        returned=get_active_photos(project).filter(assignee=user, state=PhotoState.CHANGES_REQUESTED).order_by("id"),
        members=project.memberships.exclude(role=Role.VIEWER).select_related("user").order_by("user__username"),
        prelabels_left=project.jobs.filter(kind=Job.Kind.PRELABEL, state__in=Job.UNFINISHED).count(),
        max_megapixels=MAX_MEGAPIXELS,
        upload_rules={
            "clutter": archives.SYSTEM_FILE_PATTERN.pattern,
            "outside": archives.PATH_TRAVERSAL_PATTERN.pattern,
            "companions": sorted(SIDECAR_SUFFIXES),
            "maxPackingRatio": archives.MAX_COMPRESSION_RATIO,
            "freeBytes": archives.RATIO_EXEMPT_BYTES,
        },
    )


def _build_photo_rows(ids: Sequence[int]) -> list[dict[str, Any]]:
    visible_jobs = Job.objects.filter(photo_id__in=ids).exclude(kind__in=get_silent_kinds())
    latest = visible_jobs.values("photo_id").annotate(latest=Max("id")).values("latest")
    jobs = {job.photo_id: job for job in Job.objects.filter(id__in=latest).exclude(state=Job.State.DONE)}
    photos = annotate_photo_list(Photo.objects.filter(id__in=ids)).order_by("id")
    return [{"photo": photo, "thumbnail": build_thumbnail_url(photo), "job": jobs.get(photo.id)} for photo in photos]


@require_safe
def show_editor(request: HttpRequest, photo_id: int) -> HttpResponse:
    user = get_request_user(request)
    photo = get_photo(user, photo_id)
    context = {"photo": photo, "page": _build_editor_data(user, photo), "modules": _list_editor_modules()}
    return render_project_page(request, photo.project, "editor/editor.html", **context)


def _build_editor_data(user: User, photo: Photo) -> dict[str, Any]:
    project = photo.project
    role = require_role(user, project)
    all_photos = get_active_photos(project)
    photos = annotate_photo_list(all_photos).order_by("id")
    nearby = {
        "photo": photos.get(id=photo.id),
        "previous": photos.filter(id__lt=photo.id).last(),
        "next": photos.filter(id__gt=photo.id).first(),
    }
    return {
        **{name: found and PhotoSerializer(found).data for name, found in nearby.items()},
        "place": [all_photos.filter(id__lte=photo.id).count(), all_photos.count()],
        "detectors": {"": "As the project"} | {name: name for name in detectors.list_names()},
        "project": {"slug": project.slug, "name": project.name, "instructions": project.instructions},
        "classes": ClassSerializer(get_active_classes(project), many=True).data,
        "user": {"id": user.id, "name": user.username},
        "role": role,
        "locks": _get_read_only_reasons(role),
    }


def _get_read_only_reasons(role: Role) -> dict[str, str]:
    """Return, by photo state, why `role` cannot edit. This is for display; `require_editable` enforces it."""
    if not is_role_at_least(role, Role.LABELER):
        return dict.fromkeys(PhotoState.values, "Read-only: you are a viewer.")
    closed = {PhotoState.APPROVED: "Read-only: approved.", PhotoState.REJECTED: "Read-only: to be retaken."}
    in_review = {} if is_role_at_least(role, Role.REVIEWER) else {PhotoState.IN_REVIEW: "Read-only: in review."}
    return {state.value: reason for state, reason in (closed | in_review).items()}


@cache
def _list_editor_modules() -> list[str]:
    """Return the modules to preload, so that a browser fetches them in parallel and not one import level at a time."""
    root = settings.ASSETS_DIR / "static"
    editor_modules = sorted(
        path.relative_to(root).as_posix() for path in root.glob("editor/**/*.js") if path.name != "types.js"
    )
    return [f"vendor/{name}/index.js" for name in ("openseadragon", "clipper", "rbush", "idb")] + editor_modules
