"""REST endpoints for interactive segmentation. They store nothing."""

import math
from typing import Any

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import api_view, throttle_classes
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.throttling import UserRateThrottle

from backend.accounts.permissions import get_request_user
from backend.core.exceptions import ServiceError
from backend.core.serializers import validate_data
from backend.photos.models import Photo
from backend.photos.selectors import get_photo
from backend.prelabels.services import assist
from backend.projects.models import Role
from labeling.geometry import MAX_COORDINATE, repair_geometry
from labeling.instances import Instance
from labeling.packing import pack, unpack

MAX_POINTS = 64


class ClickThrottle(UserRateThrottle):
    scope, rate = "clicks", "600/min"


class RegionThrottle(UserRateThrottle):
    scope, rate = "regions", "30/min"


class CoordinatesField(serializers.ListField):
    def __init__(self, count: int, **options: Any) -> None:
        number = serializers.FloatField(
            min_value=-MAX_COORDINATE, max_value=MAX_COORDINATE, validators=[_validate_finite]
        )
        super().__init__(child=number, min_length=count, max_length=count, **options)


def _validate_finite(number: float) -> None:
    if not math.isfinite(number):
        raise serializers.ValidationError("A valid number is required.")


class SegmentInputSerializer(serializers.Serializer[None]):
    points = serializers.ListField(
        child=CoordinatesField(2), max_length=MAX_POINTS, default=list, help_text="Each [x, y]"
    )
    labels = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=1),
        max_length=MAX_POINTS,
        required=False,
        help_text="For each point, 1 on the object (the default) or 0 off it",
    )
    box = CoordinatesField(4, required=False, allow_null=True, help_text="Left, top, right, bottom")
    geometry = serializers.CharField(required=False, allow_null=True, help_text="A packed outline to refine")
    size_hint = serializers.FloatField(
        min_value=0,
        required=False,
        allow_null=True,
        validators=[_validate_finite],
        help_text="A typical object's length",
    )


class FindInputSerializer(serializers.Serializer[None]):
    prompt = serializers.CharField(max_length=200)
    detector = serializers.CharField(
        max_length=100, required=False, allow_blank=True, help_text="Such as owl-vit; by default the project's"
    )
    box = CoordinatesField(4, help_text="Left, top, right, bottom")


class OutlineSerializer(serializers.Serializer[None]):
    geometry = serializers.CharField(allow_null=True, help_text="Packed; null where there is no object")
    score = serializers.FloatField(allow_null=True)


@extend_schema(request=None, responses={202: None})
@api_view(["POST"])
@throttle_classes([ClickThrottle])
def warm_up_model(request: Request) -> Response:
    """Starts the click model, so that the first click need not wait for it."""
    assist.warm_up_model(get_request_user(request))
    return Response({}, 202)


@extend_schema(request=SegmentInputSerializer, responses=OutlineSerializer)
@api_view(["POST"])
@throttle_classes([ClickThrottle])
def segment_object(request: Request, photo_id: int) -> Response:
    """Outlines one object from clicks, a box or an earlier outline. It stores nothing."""
    user = get_request_user(request)
    photo = get_photo(user, photo_id, Role.LABELER)
    return Response(
        _serialize_instance(
            assist.segment_object(
                user, photo, **_parse_clicks(validate_data(SegmentInputSerializer, request.data), photo)
            )
        )
    )


@extend_schema(
    request=FindInputSerializer, responses=inline_serializer("FoundOutlines", {"objects": OutlineSerializer(many=True)})
)
@api_view(["POST"])
@throttle_classes([RegionThrottle])
def detect_objects(request: Request, photo_id: int) -> Response:
    """Outlines what a text prompt names within a box. It stores nothing."""
    user = get_request_user(request)
    instances = assist.detect_objects(
        user, get_photo(user, photo_id, Role.LABELER), **validate_data(FindInputSerializer, request.data)
    )
    return Response({"objects": [_serialize_instance(instance) for instance in instances]})


def _parse_clicks(data: dict[str, Any], photo: Photo) -> dict[str, Any]:
    points, labels = data["points"], data.get("labels", [1] * len(data["points"]))
    if len(labels) != len(points):
        raise ServiceError("There must be one label for each point.")
    if not all(0 <= x <= photo.size[0] and 0 <= y <= photo.size[1] for x, y in points):
        raise ServiceError("A point lies outside the photo.")
    if not (1 in labels or data.get("box") or data.get("geometry")):
        raise ServiceError("Give a point on the object, a box around it, or its outline.")
    return {
        "points": points,
        "labels": labels,
        "box": assist.clip_box_to_photo(photo, data["box"]) if data.get("box") else None,
        "outline": repair_geometry(unpack(data["geometry"]), photo.size) if data.get("geometry") else None,
        "size_hint": data.get("size_hint"),
    }


def _serialize_instance(instance: Instance | None) -> dict[str, Any]:
    return (
        {"geometry": pack(instance.geometry), "score": instance.score}
        if instance
        else {"geometry": None, "score": None}
    )
