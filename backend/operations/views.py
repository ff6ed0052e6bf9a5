"""The admin's Server page, and the same facts over REST."""

import shutil
from dataclasses import asdict
from typing import Any

from django.conf import settings
from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.permissions import get_request_user, require_admin
from backend.core.serializers import validate_data
from backend.jobs.models import Job
from backend.jobs.serializers import JobSerializer
from backend.jobs.services.heartbeat import get_active_workers
from backend.operations.models import Backup, BackupSchedule
from backend.operations.services.health import check_backups, check_storage, check_workers
from backend.operations.services.schedule import set_backup_schedule
from backend.photos.models import Photo
from backend.photos.selectors import annotate_photo_name

JOBS_PER_STATE = 20


class ScheduleSerializer(serializers.Serializer[None]):
    folder = serializers.CharField(allow_blank=True, max_length=1000, help_text="Empty ends the schedule")
    every_hours = serializers.IntegerField(min_value=1, max_value=24 * 31, default=24)


def render_server_page(request: HttpRequest) -> HttpResponse:
    require_admin(get_request_user(request))
    return render(request, "operations/server.html", _get_server_status())


@extend_schema(responses=OpenApiTypes.OBJECT)
@api_view(["GET"])
def retrieve_server_status(request: Request) -> Response:
    """For admins: workers, unfinished and failed jobs, disk use and backups."""
    require_admin(get_request_user(request))
    return Response(_get_server_status())


@extend_schema(request=ScheduleSerializer, responses={204: None})
@api_view(["PUT"])
def update_backup_schedule(request: Request) -> Response:
    require_admin(get_request_user(request))
    set_backup_schedule(user=get_request_user(request), **validate_data(ScheduleSerializer, request.data))
    return Response(status=204)


def _get_server_status() -> dict[str, Any]:
    jobs = Job.objects.filter(project__deleted_at=None).select_related("project")
    listed_jobs = [
        job
        for state, order in ((Job.State.RUNNING, "id"), (Job.State.FAILED, "-id"), (Job.State.WAITING, "id"))
        for job in annotate_photo_name(jobs.filter(state=state)).order_by(order)[:JOBS_PER_STATE]
    ]
    disk = shutil.disk_usage(settings.DATA_DIR)
    return {
        "findings": [asdict(check()) for check in (check_workers, check_storage, check_backups)],
        "workers": list(get_active_workers().values("name", "queue", "seen_at")),
        "waiting": jobs.filter(state=Job.State.WAITING).count(),
        "jobs": [
            {**JobSerializer(job).data, "project": job.project.name, "photo_name": job.photo_name}
            for job in listed_jobs
        ],
        "disk": {"total": disk.total, "used": disk.used, "free": disk.free},
        "photos": Photo.objects.aggregate(count=Count("id"), bytes=Sum("byte_size", default=0)),
        "schedule": BackupSchedule.objects.values("folder", "every_hours", "next_at").first(),
        "backups": list(
            Backup.objects.order_by("-id").values("target", "started_at", "copied_bytes", "error", "warning")[:5]
        ),
    }
