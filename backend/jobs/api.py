from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.generics import ListAPIView, RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.permissions import get_request_user
from backend.core.generics import ResourceView
from backend.core.serializers import IdField, validate_data
from backend.jobs.models import Job
from backend.jobs.serializers import JobSerializer
from backend.jobs.services.jobs import cancel_jobs, retry_job
from backend.jobs.services.registry import get_silent_kinds
from backend.projects.api.projects import ProjectScopedView
from backend.projects.models import Project, Role
from backend.projects.permissions import get_in_project, get_project, require_role


class JobFilterSerializer(serializers.Serializer[None]):
    project = serializers.CharField(help_text="The project's slug")
    photo = IdField(source="photo_id", required=False)
    kind = serializers.CharField(required=False)
    state = serializers.ChoiceField(Job.State.choices, required=False)


class JobList(ResourceView, ListAPIView):
    """A project's jobs, newest first."""

    serializer_class = JobSerializer
    query_serializer_class = JobFilterSerializer

    def get_queryset(self) -> QuerySet[Job]:
        _, jobs = _filter_jobs(self.request, self.query)
        return jobs.order_by("-id")


class JobDetail(ProjectScopedView, RetrieveAPIView):
    queryset = Job.objects.all()
    lookup_url_kwarg = "job_id"
    serializer_class = JobSerializer


@extend_schema(request=None, responses=JobSerializer)
@api_view(["POST"])
def cancel_job(request: Request, job_id: int) -> Response:
    user = get_request_user(request)
    job = get_in_project(user, Job.objects.all(), job_id)
    require_role(user, job.project, Role.LABELER if job.created_by_id == user.id else Role.REVIEWER)
    cancel_jobs(user=user, project=job.project, jobs=Job.objects.filter(id=job.id))
    job.refresh_from_db()
    return Response(JobSerializer(job).data)


@extend_schema(
    operation_id="jobs_cancel_many",
    request=JobFilterSerializer,
    responses=inline_serializer("Cancelled", {"cancelled": serializers.IntegerField()}),
)
@api_view(["POST"])
def cancel_matching_jobs(request: Request) -> Response:
    """Cancels every unfinished job that matches."""
    project, jobs = _filter_jobs(request, validate_data(JobFilterSerializer, request.data))
    return Response({"cancelled": cancel_jobs(user=get_request_user(request), project=project, jobs=jobs)})


@extend_schema(request=None, responses=JobSerializer)
@api_view(["POST"])
def retry_stopped_job(request: Request, job_id: int) -> Response:
    job = get_in_project(get_request_user(request), Job.objects.all(), job_id)
    retry_job(user=get_request_user(request), job=job)
    return Response(JobSerializer(job).data)


def _filter_jobs(request: Request, filters: dict[str, str]) -> tuple[Project, QuerySet[Job]]:
    project = get_project(get_request_user(request), filters.pop("project"))
    return project, project.jobs.filter(**filters).exclude(kind__in=get_silent_kinds())
