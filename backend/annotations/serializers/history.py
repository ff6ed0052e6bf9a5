from typing import Any

from rest_framework import serializers

from backend.annotations.api.edits import GeometryQuerySerializer, ObjectSerializer
from backend.annotations.models import Edit
from backend.annotations.selectors.audit import describe_changes
from backend.annotations.selectors.revisions import PRELABEL
from backend.core.serializers import IdField


class HistoryQuerySerializer(serializers.Serializer[None]):
    object = serializers.UUIDField(required=False, help_text="Only the edits to this object")
    before = IdField(required=False, help_text="Only the edits older than this revision")


class DiffQuerySerializer(GeometryQuerySerializer):
    since = serializers.RegexField(rf"^({PRELABEL}|[0-9]{{1,9}})\Z", help_text=f'A revision, or "{PRELABEL}"')


class AuditQuerySerializer(serializers.Serializer[None]):
    rows = serializers.ChoiceField(["edits", "objects"], default="edits", help_text="A row for each of these")


class RestoreSerializer(serializers.Serializer[None]):
    seen = IdField(help_text="The newest revision that you have seen")
    object = serializers.UUIDField(required=False, help_text="Restore only this object")
    id = serializers.UUIDField(required=False, help_text="Made by the client, so that a retry applies once")


class HistoryEntrySerializer(serializers.ModelSerializer[Edit]):
    """Its context has the project's class `names`, and the one `object` to describe, if any."""

    id = serializers.UUIDField(source="uuid")
    author = serializers.CharField(source="author.username", allow_null=True)
    what = serializers.SerializerMethodField()

    class Meta:
        model = Edit
        fields = [
            "id",
            "revision",
            "created_at",
            "author",
            "origin",
            "kind",
            "action",
            "what",
            "change_count",
            "source",
            "batch",
        ]

    def get_what(self, edit: Edit) -> str:
        only = self.context["object"]
        entries = [entry for entry in edit.changes if entry["id"] == str(only)] if only else edit.changes
        return describe_changes(entries, self.context["names"])


class BatchSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="batch")
    action = serializers.CharField(source="title")
    author = serializers.CharField(source="author_name", allow_null=True)
    time = serializers.DateTimeField()
    photo_count = serializers.IntegerField()
    object_count = serializers.IntegerField()


class DifferenceSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    kinds = serializers.ListField(child=serializers.ChoiceField(["added", "removed", "outline", "class"]))
    before = ObjectSerializer(allow_null=True, help_text="The object then")
    after = ObjectSerializer(allow_null=True, help_text="The object now")


class DiffSerializer(serializers.Serializer[Any]):
    since = serializers.JSONField(help_text="As it was asked for")
    revision = serializers.IntegerField()
    objects = DifferenceSerializer(many=True)
