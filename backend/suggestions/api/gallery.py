"""REST endpoints that list and edit the gallery's objects."""

from dataclasses import asdict

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from backend.accounts.permissions import get_request_user
from backend.core.serializers import validate_data
from backend.projects.models import Role
from backend.projects.permissions import get_project
from backend.suggestions.selectors.gallery import get_objects_by_key, list_objects
from backend.suggestions.serializers import gallery
from backend.suggestions.services.gallery import SelectedObject, edit_objects


@extend_schema(
    operation_id="gallery_list",
    parameters=[gallery.GalleryQuerySerializer],
    responses=gallery.GalleryPageSerializer,
)
@api_view(["GET"])
def list_gallery_objects(request: Request, slug: str) -> Response:
    """Returns the objects of a project, a lot or a photo, in the requested order."""
    project = get_project(get_request_user(request), slug)
    page = list_objects(project, validate_data(gallery.GalleryQuerySerializer, request.query_params))
    next_url = page.after and replace_query_param(request.build_absolute_uri(), "after", page.after)
    return Response({"objects": page.objects, "groups": page.groups, "next": next_url})


@extend_schema(parameters=[gallery.KeysSerializer], responses=gallery.GalleryObjectSerializer(many=True))
@api_view(["GET"])
def get_object_details(request: Request, slug: str) -> Response:
    """Returns the gallery's fields for each object, except those on photos in the bin."""
    project = get_project(get_request_user(request), slug)
    keys = validate_data(gallery.KeysSerializer, request.query_params)["key"]
    objects = get_objects_by_key(project, keys)
    serialize_object = gallery.GalleryObjectSerializer().to_representation
    return Response([serialize_object(objects[key]) for key in keys if key in objects])


@extend_schema(request=gallery.GalleryEditSerializer, responses=gallery.GalleryOutcomeSerializer)
@api_view(["POST"])
def create_bulk_edit(request: Request, slug: str) -> Response:
    """Names, confirms or deletes objects on many photos, as one batch that can be undone.

    Answers 409 with the `stale` keys, or 409 "would_reopen" with `approved_photos` until `reopen` is that many.
    If somebody interferes while many photos are being saved, 409 "partly_saved" has the keys that were `changed`.
    """
    user = get_request_user(request)
    project, edit = get_project(user, slug, Role.LABELER), validate_data(gallery.GalleryEditSerializer, request.data)
    result = edit_objects(
        user=user,
        project=project,
        batch=edit["id"],
        action=edit["action"],
        selection=[SelectedObject(**each) for each in edit["objects"]],
        class_id=edit.get("class"),
        reopen=edit["reopen"],
    )
    return Response(asdict(result))
