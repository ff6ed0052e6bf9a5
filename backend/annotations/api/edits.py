from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.permissions import get_request_user
from backend.annotations.models import EditKind, FlagState, NamedBy, Origin
from backend.annotations.selectors.objects import get_active_objects, get_object_fields
from backend.annotations.serializers.parsing import EditInput, parse_edit, to_changes
from backend.annotations.services.changes import Fields
from backend.annotations.services.edits import apply_edit, serialize_edit
from backend.core.exceptions import Conflict, Forbidden
from backend.core.serializers import IdField, validate_data
from backend.photos.selectors import get_photo
from backend.projects.models import Role
from labeling.packing import unpack_coordinates


class GeometryQuerySerializer(serializers.Serializer[None]):
    geometry = serializers.ChoiceField(["coordinates", "packed"], default="coordinates")


class ObjectsQuerySerializer(GeometryQuerySerializer):
    since = IdField(required=False, help_text="Only the objects changed after this revision, deleted ones too")


class ObjectSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    version = serializers.IntegerField()
    geometry = serializers.JSONField(help_text="Parts of rings of [x, y] points, or packed text")
    origin = serializers.ChoiceField(Origin.choices)
    score = serializers.FloatField(allow_null=True)
    outline_touched = serializers.BooleanField()
    named_by = serializers.ChoiceField(NamedBy.choices)
    confirmed = serializers.BooleanField()
    flag_state = serializers.ChoiceField(FlagState.choices)
    flag_class = serializers.IntegerField(allow_null=True)
    deleted = serializers.BooleanField()
    deleted_by_person = serializers.BooleanField()

    def get_fields(self) -> dict[str, Any]:
        return {**super().get_fields(), "class": serializers.IntegerField(allow_null=True)}


class ObjectsSerializer(serializers.Serializer[Any]):
    revision = serializers.IntegerField()
    objects = ObjectSerializer(many=True)


class AppliedEditSerializer(serializers.Serializer[Any]):
    revision = serializers.IntegerField()
    edit = serializers.UUIDField()
    changes = serializers.ListField(help_text="Each object's id, new version and changed fields")


def convert_geometry_format(objects: list[Fields], geometry_format: str) -> list[Fields]:
    """Return `objects`, with their geometry unpacked to coordinates in place unless `geometry_format` is "packed"."""
    if geometry_format != "packed":
        with_geometry = [each for each in objects if "geometry" in each]
        for each, coordinates in zip(
            with_geometry, unpack_coordinates([each["geometry"] for each in with_geometry]), strict=True
        ):
            each["geometry"] = coordinates
    return objects


@extend_schema(parameters=[ObjectsQuerySerializer], responses=ObjectsSerializer)
@api_view(["GET"])
def list_objects(request: Request, photo_id: int) -> Response:
    """Returns a photo's objects. During concurrent edits one may be newer than `revision`, but never older."""
    photo, query = (
        get_photo(get_request_user(request), photo_id),
        validate_data(ObjectsQuerySerializer, request.query_params),
    )
    rows = photo.photo_objects.filter(revision__gt=query["since"]) if "since" in query else get_active_objects(photo)
    found = convert_geometry_format(get_object_fields(rows.order_by("id")), query["geometry"])
    return Response({"revision": photo.revision, "objects": found})


@extend_schema(
    parameters=[GeometryQuerySerializer],
    request=EditInput,
    responses={201: AppliedEditSerializer, 200: AppliedEditSerializer, 409: ObjectsSerializer},
)
@api_view(["POST"])
def create_edit(request: Request, photo_id: int) -> Response:
    """Applies all the changes or none: 201, 200 for a repeat, or 409 with the current objects if one is stale."""
    user = get_request_user(request)
    # Checked first, so that a browser keeps the edit for its author, whichever user is logged in now.
    if isinstance(request.data, dict) and request.data.get("author") not in (None, user.id):
        raise Forbidden("This edit was made under another login.", code="wrong_account")
    photo = get_photo(user, photo_id, Role.LABELER)
    geometry_format = validate_data(GeometryQuerySerializer, request.query_params)["geometry"]
    sent = parse_edit(request.data)
    changes = to_changes(sent, photo)
    try:
        edit, is_new = apply_edit(
            user=user,
            photo=photo,
            changes=changes,
            kind=EditKind(sent.kind),
            reverts=sent.reverts,
            action=sent.action,
            edit_id=sent.id,
        )
    except Conflict as conflict:
        convert_geometry_format(conflict.extra.get("objects", []), geometry_format)
        raise
    body = serialize_edit(edit)
    convert_geometry_format(body["changes"], geometry_format)
    return Response(body, 201 if is_new else 200)
