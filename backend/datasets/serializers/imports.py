from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from backend.datasets.models import LabelImport
from backend.datasets.services.imports.schemas import ImportOptions, Report
from backend.jobs.serializers import JobSerializer
from backend.photos.validators import clean_text
from backend.projects.validators import MAX_NAME_LENGTH


class LabelUploadSerializer(serializers.Serializer[None]):
    file = serializers.FileField(help_text="One label file in a supported format, or a zip of them")


class ImportChoicesSerializer(serializers.Serializer[None]):
    class_map = serializers.DictField(
        child=serializers.CharField(allow_null=True, max_length=MAX_NAME_LENGTH),
        required=False,
        help_text='By a name in the file: a class, which is made if need be; "unnamed"; or null to skip its shapes',
    )
    predictions = serializers.BooleanField(required=False, help_text="A model made them, so they count as pre-labels")
    min_score = serializers.FloatField(required=False, min_value=0, max_value=1)
    boxes_to_masks = serializers.BooleanField(required=False, help_text="Afterwards, SAM outlines what each box holds")

    def validate_class_map(self, class_map: dict[str, Any]) -> dict[str, Any]:
        return {clean_text(name): target for name, target in class_map.items()}


@extend_schema_field(ImportOptions)  # type: ignore[arg-type]
class OptionsField(serializers.JSONField):
    pass


@extend_schema_field(Report)  # type: ignore[arg-type]
class ReportField(serializers.JSONField):
    pass


class LabelImportSerializer(serializers.ModelSerializer[LabelImport]):
    batch = serializers.UUIDField(source="uuid", help_text="Undoing this batch takes the import back")
    options = OptionsField()
    job = JobSerializer(allow_null=True)

    class Meta:
        model = LabelImport
        fields = ["id", "name", "batch", "options", "job", "started_at", "created_at"]


class ImportReportSerializer(LabelImportSerializer):
    report = ReportField(allow_null=True, help_text="Once the job is done: what would happen, or what has")

    class Meta(LabelImportSerializer.Meta):
        fields = [*LabelImportSerializer.Meta.fields, "report"]
