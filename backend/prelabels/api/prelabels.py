"""REST endpoints for recipes, pre-label jobs, ignore regions and the quality report."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view, throttle_classes
from rest_framework.generics import RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.permissions import get_request_user
from backend.core.generics import CreateResourceView, UpdateResourceView
from backend.core.serializers import validate_data
from backend.jobs.serializers import JobSerializer
from backend.photos.api.photos import PhotoScopedView
from backend.photos.selectors import get_active_photos, get_photo
from backend.photos.services.photos import get_selected_photos
from backend.prelabels import selectors, serializers
from backend.prelabels.api.assist import RegionThrottle
from backend.prelabels.models import IgnoreRegion
from backend.prelabels.services import recipes
from backend.prelabels.services.quality import get_quality_report
from backend.projects.api.projects import ProjectScopedView
from backend.projects.models import Project, Role
from backend.projects.permissions import get_project


class PrelabelSetupDetail(ProjectScopedView, RetrieveAPIView, UpdateResourceView):
    """The project's recipe and settings, and the recipes to choose from."""

    serializer_class = serializers.PrelabelSetupSerializer
    input_serializer_class = serializers.PrelabelSetupChangeSerializer

    def perform_update(self, instance: Project, data: dict[str, Any]) -> Project:
        """Updates the recipe and its settings. For owners; only an admin may set a model."""
        recipes.update_recipe(user=self.user, project=instance, **data)
        return instance


@extend_schema(request=serializers.PrelabelScopeSerializer, responses={202: serializers.PrelabelsQueuedSerializer})
@api_view(["POST"])
def start_prelabel_batch(request: Request, slug: str) -> Response:
    """Queues one job a photo, with the project's recipe. For reviewers."""
    user = get_request_user(request)
    project = get_project(user, slug, Role.REVIEWER)
    data = validate_data(serializers.PrelabelScopeSerializer, request.data)
    photos = (
        get_selected_photos(project, data["photos"]) if data["scope"] == "selection" else get_active_photos(project)
    )
    if data["scope"] == "empty":
        photos = photos.filter(class_counts=None)
    return Response(recipes.enqueue_prelabel_batch(user=user, project=project, photos=photos), 202)


@extend_schema(request=serializers.RecipeChoiceSerializer, responses={202: JobSerializer})
@api_view(["POST"])
def start_prelabel(request: Request, photo_id: int) -> Response:
    """Queues a job, whose result counts the objects `added`, `replaced` and `removed`, or gives the reason
    `skipped`.
    """
    user = get_request_user(request)
    photo = get_photo(user, photo_id, Role.LABELER)
    job = recipes.enqueue_interactive_prelabel(
        user=user, photo=photo, **validate_data(serializers.RecipeChoiceSerializer, request.data)
    )
    return Response(JobSerializer(job).data, 202)


@extend_schema(request=serializers.PreviewRequestSerializer, responses=serializers.PreviewSerializer)
@api_view(["POST"])
@throttle_classes([RegionThrottle])
def preview_recipe(request: Request, photo_id: int) -> Response:
    """Returns the objects that a recipe finds within a box, without storing them."""
    user = get_request_user(request)
    photo = get_photo(user, photo_id, Role.LABELER)
    instances = recipes.preview_recipe(
        user=user, photo=photo, **validate_data(serializers.PreviewRequestSerializer, request.data)
    )
    return Response(serializers.PreviewSerializer({"objects": instances}).data)


class IgnoreRegionList(PhotoScopedView, CreateResourceView):
    serializer_class = serializers.IgnoreRegionSerializer
    required_roles = {"POST": Role.LABELER}

    @extend_schema(responses=serializers.IgnoreRegionListSerializer)
    def get(self, request: Request, photo_id: int) -> Response:
        """Returns the regions that pre-labels and Missed checks exclude on this photo."""
        regions = {
            "photo": selectors.get_photo_ignore_regions(self.photo),
            "project": selectors.get_project_ignore_boxes(self.project),
        }
        return Response(serializers.IgnoreRegionListSerializer(regions).data)

    def perform_create(self, data: dict[str, Any]) -> IgnoreRegion:
        """Adds a region, clipped to the photo. Objects that are already there stay until the next run."""
        return recipes.add_ignore_region(user=self.user, photo=self.photo, box=data["box"])


class IgnoreRegionDetail(PhotoScopedView):
    required_roles = {"DELETE": Role.LABELER}

    def delete(self, request: Request, photo_id: int, region_id: int) -> Response:
        recipes.remove_ignore_region(user=self.user, photo=self.photo, region_id=region_id)
        return Response(status=204)


@extend_schema(request=None, responses={204: None})
@api_view(["POST"])
def move_ignore_region_to_project(request: Request, photo_id: int, region_id: int) -> Response:
    """Moves a photo's region into the project's recipe, so that it applies to every photo. For owners."""
    user = get_request_user(request)
    photo = get_photo(user, photo_id, Role.OWNER)
    recipes.move_ignore_region_to_project(user=user, photo=photo, region_id=region_id)
    return Response(status=204)


@extend_schema(responses=serializers.PrelabelQualitySerializer)
@api_view(["GET"])
def get_prelabel_quality(request: Request, slug: str) -> Response:
    """Returns the pre-labels' scores against the approved photos. `report` is null until it is computed."""
    report, updating = get_quality_report(get_project(get_request_user(request), slug))
    return Response({"report": report.report if report else None, "updating": updating})
