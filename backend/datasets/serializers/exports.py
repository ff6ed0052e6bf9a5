from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from backend.core.serializers import IdField
from backend.datasets.models import Export
from backend.datasets.services.exports.schemas import Summary
from backend.datasets.services.exports.tiling import MAX_TILE_SIZE, MIN_TILE_SIZE
from backend.jobs.serializers import JobSerializer
from labeling.formats.layouts import LAYOUTS
from labeling.formats.splits import SPLITS


class ExportChoicesSerializer(serializers.Serializer[None]):
    format = serializers.ChoiceField(list(LAYOUTS), default="coco")
    all = serializers.BooleanField(default=False, help_text="Also the photos that are not approved")
    photos = serializers.BooleanField(default=True, help_text="Whether the images go in too")
    tile = serializers.CharField(
        required=False, allow_null=True, help_text='"auto", "off" or a side in pixels. Default: auto for YOLO, else off'
    )
    overlap = serializers.IntegerField(required=False, allow_null=True, min_value=0, max_value=MAX_TILE_SIZE)
    lots = serializers.ListField(child=IdField(), required=False, max_length=10_000, help_text="Default: all")
    class_map = serializers.DictField(
        child=serializers.CharField(allow_null=True),
        required=False,
        help_text="By a class's name: its name in the export, or null to leave it out",
    )
    other_classes = serializers.CharField(
        required=False, allow_blank=True, help_text="One name for all the classes that are neither mapped nor ignored"
    )

    def validate_tile(self, tile: str | None) -> str | int | None:
        if tile is None or tile in ("auto", "off"):
            return tile
        if not (tile.isdecimal() and len(tile) < 9 and MIN_TILE_SIZE <= int(tile) <= MAX_TILE_SIZE):
            raise serializers.ValidationError(
                f"Give auto, off, or a side from {MIN_TILE_SIZE} to {MAX_TILE_SIZE} pixels."
            )
        return int(tile)


@extend_schema_field(Summary)  # type: ignore[arg-type]
class SummaryField(serializers.JSONField):
    pass


class ExportSerializer(serializers.ModelSerializer[Export]):
    job = JobSerializer()
    summary = SummaryField()
    created_by = serializers.CharField(source="created_by.username", allow_null=True)
    download = serializers.SerializerMethodField()

    class Meta:
        model = Export
        fields = ["id", "job", "summary", "byte_size", "download", "created_by", "created_at"]

    def get_download(self, export: Export) -> str | None:
        return None if export.byte_size is None else reverse("api-export-download", args=[export.id])


class PinSerializer(serializers.Serializer[Any]):
    split = serializers.ChoiceField(SPLITS, allow_blank=True, help_text="Empty takes the pin away")
