"""REST endpoints that render object crops."""

from uuid import UUID

import numpy as np
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request

from backend.accounts.permissions import get_request_user
from backend.annotations.services.crops import CROP_SIZE, draw_crop, to_jpeg
from backend.core.exceptions import NotFound
from backend.core.responses import build_jpeg_response
from backend.core.serializers import validate_data
from backend.photos.selectors import get_photo
from backend.projects.permissions import get_project
from backend.suggestions.selectors.gallery import get_objects_by_key
from backend.suggestions.serializers.gallery import KeysSerializer

JPEG_RESPONSES = {(200, "image/jpeg"): OpenApiTypes.BINARY}


class CropQuerySerializer(serializers.Serializer[None]):
    size = serializers.IntegerField(min_value=32, max_value=512, default=CROP_SIZE, help_text="A crop's side in pixels")
    outline = serializers.CharField(required=False, help_text="Change it when an outline does: browsers keep crops")


class StripQuerySerializer(KeysSerializer, CropQuerySerializer):
    pass


@extend_schema(parameters=[CropQuerySerializer], responses=JPEG_RESPONSES)
@api_view(["GET"])
def get_crop(request: Request, photo_id: int, object_id: UUID) -> HttpResponse:
    """Returns a square image of one object, also of a deleted one."""
    photo_object = get_photo(get_request_user(request), photo_id).photo_objects.filter(uuid=object_id).first()
    if photo_object is None:
        raise NotFound("The photo has no such object.")
    return build_jpeg_response(
        to_jpeg(draw_crop(photo_object, validate_data(CropQuerySerializer, request.query_params)["size"]))
    )


@extend_schema(parameters=[StripQuerySerializer], responses=JPEG_RESPONSES)
@api_view(["GET"])
def get_crop_strip(request: Request, slug: str) -> HttpResponse:
    """Many crops side by side in one picture, since a request costs more than a crop."""
    project, query = (
        get_project(get_request_user(request), slug),
        validate_data(StripQuerySerializer, request.query_params),
    )
    objects = get_objects_by_key(project, query["key"])
    if len(objects) < len(set(query["key"])):
        raise NotFound("One of the objects is not in this project.")
    return build_jpeg_response(to_jpeg(np.hstack([draw_crop(objects[key], query["size"]) for key in query["key"]])))
