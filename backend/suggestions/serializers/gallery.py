import zlib
from typing import Any

from rest_framework import serializers

from backend.annotations.models import PhotoObject
from backend.core.serializers import IdField

MAX_KEYS = 64
MAX_SELECTED = 10_000
UNNAMED = "unnamed"
SORT_CHOICES = {
    "oddness": "Oddest first",
    "doubt": "Most doubtful first",
    "largest": "Largest first",
    "smallest": "Smallest first",
    "groups": "Look-alikes in groups",
    "likeness": "Most alike first",
}
FILTER_CHOICES = {
    "unconfirmed": "Not confirmed",
    "unknown": "Unknown",
    "quarantine": "Like a quarantine class",
}


class GalleryQuerySerializer(serializers.Serializer[None]):
    photo = IdField(required=False)
    lot = IdField(required=False)
    open = serializers.BooleanField(default=False, help_text="Leave out the photos that are in review or approved")
    only = serializers.ChoiceField(list(FILTER_CHOICES.items()), required=False)
    sort = serializers.ChoiceField(list(SORT_CHOICES.items()), default="oddness")
    like = IdField(required=False, help_text="The key of the object to compare with, when sorting by likeness")
    after = serializers.RegexField(r"\A\d{1,18}(_-?\d+(\.\d+)?(e-\d+)?)?\Z", required=False, help_text="See `next`")

    def get_fields(self) -> dict[str, Any]:
        classes = serializers.RegexField(
            rf"\A({UNNAMED}|\d{{1,18}}\??)\Z",
            required=False,
            help_text=f'A class\'s id; its id and "?" for the objects that it is suggested for; or "{UNNAMED}"',
        )
        return {**super().get_fields(), "class": classes}

    def validate(self, query: dict[str, Any]) -> dict[str, Any]:
        if query["sort"] == "likeness" and "like" not in query:
            raise serializers.ValidationError("Sorting by likeness needs `like`, the object to compare with.")
        return query


class GroupSerializer(serializers.Serializer[None]):
    size = serializers.IntegerField(help_text="How many of the listed objects, in their order")
    compared = serializers.BooleanField(help_text="False for the objects that the embedder has not seen yet")


class GalleryPageSerializer(serializers.Serializer[None]):
    objects = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField()), help_text="Each object's key and version"
    )
    groups = GroupSerializer(many=True)
    next = serializers.URLField(allow_null=True)


class KeysSerializer(serializers.Serializer[None]):
    key = serializers.ListField(child=IdField(), min_length=1, max_length=MAX_KEYS, help_text="From the gallery's list")


class GalleryObjectSerializer(serializers.Serializer[PhotoObject]):
    key = serializers.IntegerField(source="id")
    id = serializers.UUIDField(source="uuid")
    version = serializers.IntegerField()
    photo = serializers.IntegerField(source="photo_id")
    photo_name = serializers.CharField(source="photo.name")
    photo_state = serializers.CharField(source="photo.state")
    area = serializers.FloatField(help_text="In pixels")
    mm_per_pixel = serializers.FloatField(source="photo.scale", allow_null=True)
    confirmed = serializers.BooleanField()
    deleted = serializers.BooleanField()
    suggested_class = serializers.IntegerField(source="insight.suggested_class_id", allow_null=True)
    near_quarantine = serializers.IntegerField(source="insight.near_quarantine_id", allow_null=True)
    unknown = serializers.BooleanField(source="insight.unknown", allow_null=True)
    outline = serializers.SerializerMethodField(help_text="Changes when the outline does")

    def get_fields(self) -> dict[str, Any]:
        return {**super().get_fields(), "class": serializers.IntegerField(source="label_class_id", allow_null=True)}

    def get_outline(self, photo_object: PhotoObject) -> int:
        return zlib.crc32(photo_object.geometry.encode())


class SelectedSerializer(serializers.Serializer[None]):
    key = IdField()
    version = IdField()
    seen = serializers.BooleanField(default=True, help_text="False if it was selected without being looked at")


class GalleryEditSerializer(serializers.Serializer[None]):
    id = serializers.UUIDField(help_text="Made by the client, so that a retry applies once. It names the batch.")
    action = serializers.ChoiceField(["name", "confirm", "delete"])
    objects = serializers.ListField(child=SelectedSerializer(), min_length=1, max_length=MAX_SELECTED)
    reopen = IdField(default=0, help_text="How many approved photos you agree to reopen")

    def get_fields(self) -> dict[str, Any]:
        return {**super().get_fields(), "class": IdField(required=False, allow_null=True, help_text='For "name"')}

    def validate(self, edit: dict[str, Any]) -> dict[str, Any]:
        if (edit["action"] == "name") != ("class" in edit):
            raise serializers.ValidationError('"class" goes with the action "name". Null takes the name away.')
        return edit


class GalleryOutcomeSerializer(serializers.Serializer[None]):
    changed = serializers.ListField(child=serializers.IntegerField(), help_text="Their versions went up by one")
    held = serializers.ListField(
        child=serializers.IntegerField(), help_text="Left alone, since a person has to look at them first"
    )
