from typing import Any

from rest_framework import serializers

from backend.core.serializers import IdField
from backend.suggestions.models import Example
from labeling.checks import IssueKind

MAX_ACCEPTED_OBJECTS = 100_000


def _build_uuid_list_field(help_text: str, **options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.UUIDField(), help_text=help_text, **options)


class FixSerializer(serializers.Serializer[None]):
    label = serializers.CharField()  # type: ignore[assignment]
    name = serializers.IntegerField(allow_null=True, help_text="A class for the check's first object")
    reshape = serializers.CharField(allow_null=True, help_text="A packed outline for the check's first object")
    add = serializers.CharField(allow_null=True, help_text="The packed outline of an object to create")
    remove = serializers.UUIDField(allow_null=True, help_text="An object to delete")
    rough = serializers.BooleanField(help_text="The outline only says where to look: have /segment/ draw it")


class CheckSerializer(serializers.Serializer[None]):
    key = serializers.CharField()
    kind = serializers.ChoiceField([kind.value for kind in IssueKind])
    title = serializers.CharField()
    reason = serializers.CharField()
    box = serializers.ListField(child=serializers.IntegerField(), help_text="Left, top, right, bottom")
    objects = serializers.ListField(child=serializers.DictField(), help_text="Each one's id, and the version checked")
    fix = FixSerializer(allow_null=True)


class AdviceSerializer(serializers.Serializer[None]):
    revision = serializers.IntegerField(help_text="Of the photo, when this was worked out")
    waiting = serializers.IntegerField(help_text="Objects that the embedder has not seen yet")
    failure = serializers.CharField(help_text="Why it cannot see them, or empty")
    suggested = serializers.DictField(child=_build_uuid_list_field("Unnamed objects"), help_text="By class id")
    unknown = _build_uuid_list_field("Objects unlike every example")
    flagged = serializers.DictField(
        child=_build_uuid_list_field("Objects that need a decision each"),
        help_text="By reason: quarantine, unknown or uncompared",
    )
    held = _build_uuid_list_field("Objects that cannot be named in bulk")
    checks = CheckSerializer(many=True, help_text="The open ones, the most urgent first")
    sample = _build_uuid_list_field("For reviewers: random objects that no check points at")


class AcceptInputSerializer(serializers.Serializer[None]):
    id = serializers.UUIDField(required=False, help_text="Of the edit, so that a retry applies once")
    objects = _build_uuid_list_field("Only these; without it, all", required=False, max_length=MAX_ACCEPTED_OBJECTS)


class ExamplesQuerySerializer(serializers.Serializer[None]):
    label_class = IdField(required=False)


class ExampleSerializer(serializers.ModelSerializer[Example]):
    object = serializers.UUIDField(source="object.uuid", read_only=True, allow_null=True)
    origin = serializers.CharField(source="get_source_display", read_only=True)
    removed = serializers.BooleanField()

    class Meta:
        model = Example
        fields = ["id", "label_class", "origin", "photo", "object", "picture", "box", "removed"]
        read_only_fields = ["label_class", "photo", "picture", "box"]
