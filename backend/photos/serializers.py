from typing import Any

from django.urls import reverse
from rest_framework import serializers

from backend.core.serializers import IdField
from backend.photos.models import Lot, Photo, PhotoState, TrailEntry
from labeling.archives import MAX_FILES
from labeling.pyramid import compute_top_level

MAX_SELECTION = 10_000
THUMBNAIL_LEVEL = 8  # at most 256 px


def build_tiles_url(photo: Photo) -> str:
    """Return the base URL of the tiles of `photo`. It includes the content hash, so browsers can cache them forever."""
    # Under the shorter prefix, browsers may hold tiles of TIFFs and PNGs that 0.1.0 misread.
    content = photo.sha256[: 16 if photo.suffix in (".tif", ".png") else 12]
    return reverse("api-tile", args=[photo.id, content, 0, 0, 0]).removesuffix("0/0_0.jpg")


def build_thumbnail_url(photo: Photo) -> str:
    return f"{build_tiles_url(photo)}{min(compute_top_level(photo.size), THUMBNAIL_LEVEL)}/0_0.jpg"


class PhotoSerializer(serializers.ModelSerializer[Photo]):
    project = serializers.CharField(source="project.slug")
    lot_name = serializers.CharField(source="lot.name", allow_null=True)
    assignee_name = serializers.CharField(source="assignee.username", allow_null=True)
    mm_per_pixel = serializers.FloatField(source="scale", allow_null=True)
    own_mm_per_pixel = serializers.FloatField(
        source="mm_per_pixel", allow_null=True, help_text="Null where the project's scale applies"
    )
    # Requires a queryset that is annotated with `lot_locked`.
    lot_locked = serializers.BooleanField(help_text="Only a reviewer can move, rename or reject the photo")
    object_count = serializers.IntegerField()
    unnamed_count = serializers.IntegerField()
    tiles = serializers.SerializerMethodField(help_text="Add LEVEL/COLUMN_ROW.jpg for a Deep Zoom tile of 512 px")
    thumbnail = serializers.SerializerMethodField()

    class Meta:
        model = Photo
        fields = [
            *("id", "name", "project", "lot", "lot_name", "sha256", "width", "height", "mm_per_pixel", "created_at"),
            *("state", "assignee", "assignee_name", "revision", "object_count", "unnamed_count", "tiles", "thumbnail"),
            *("lot_locked", "own_mm_per_pixel"),
            "examined_by",
        ]

    def get_tiles(self, photo: Photo) -> str:
        return build_tiles_url(photo)

    def get_thumbnail(self, photo: Photo) -> str:
        return build_thumbnail_url(photo)


class NameSearchSerializer(serializers.Serializer[None]):
    search = serializers.CharField(required=False, allow_blank=True, max_length=255, help_text="Part of the name")


class PhotoFilterSerializer(NameSearchSerializer):
    state = serializers.ChoiceField(PhotoState.choices, required=False)
    lot = IdField(required=False)
    assignee = IdField(required=False)


class PhotoQuerySerializer(PhotoFilterSerializer):
    project = serializers.CharField(required=False, help_text="The project's slug; without it, all of yours")


class PhotoChangesSerializer(serializers.Serializer[None]):
    name = serializers.CharField(max_length=255, required=False)
    mm_per_pixel = serializers.FloatField(min_value=1e-6, max_value=1e3, allow_null=True, required=False)


class ScaleChangeSerializer(serializers.ModelSerializer[TrailEntry]):
    user = serializers.CharField(source="user.username", allow_null=True)
    before = serializers.FloatField(allow_null=True, help_text="In mm per pixel; null for the project's scale")
    after = serializers.FloatField(allow_null=True)

    class Meta:
        model = TrailEntry
        fields = ["created_at", "user", "before", "after"]


class PhotoSelectionSerializer(serializers.Serializer[None]):
    photos = serializers.ListField(child=IdField(), allow_empty=False, max_length=MAX_SELECTION)


class LotSerializer(serializers.ModelSerializer[Lot]):
    class Meta:
        model = Lot
        fields = ["id", "name", "details", "expected_photos", "source_directory", "created_at"]
        read_only_fields = ["source_directory"]
        extra_kwargs: dict[str, Any] = {"details": {"max_length": 10_000}, "expected_photos": {"max_value": 10**6}}


class UploadDirectorySerializer(serializers.Serializer[None]):
    path = serializers.CharField(max_length=2000, allow_blank=True, trim_whitespace=False)
    sha256 = serializers.ListField(
        child=serializers.RegexField("^[0-9a-f]{64}$"), default=list, max_length=10, help_text="Of its first photos"
    )


class UploadDirectoriesSerializer(serializers.Serializer[None]):
    directories = serializers.ListField(child=UploadDirectorySerializer(), max_length=MAX_FILES)


class CandidateLotSerializer(LotSerializer):
    photo_count = serializers.IntegerField()

    class Meta(LotSerializer.Meta):
        fields = ["id", "name", "source_directory", "created_at", "photo_count"]


class DirectoryMatchSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    lots = CandidateLotSerializer(many=True, help_text="Those that may be the same sample")
    resumed_lot = serializers.CharField(allow_null=True, help_text="The name of the one that has all of `sha256`")
