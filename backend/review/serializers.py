from rest_framework import serializers

from backend.core.serializers import IdField
from backend.photos.models import PhotoState, StateChange
from backend.photos.serializers import PhotoSelectionSerializer, PhotoSerializer

MAX_TEXT_LENGTH = 2000


class ReasonSerializer(serializers.Serializer[None]):
    reason = serializers.CharField(max_length=MAX_TEXT_LENGTH)


class OptionalReasonSerializer(serializers.Serializer[None]):
    reason = serializers.CharField(max_length=MAX_TEXT_LENGTH, required=False, allow_blank=True)


class ApprovalSerializer(OptionalReasonSerializer):
    revision = IdField(help_text="The revision that you looked at")
    not_screened = serializers.BooleanField(
        required=False, help_text="Where the objects cannot be compared: approve the photo, and report it as such"
    )


class AssignmentSerializer(PhotoSelectionSerializer):
    assignee = IdField(allow_null=True, help_text="A user's id; null frees the photos")


class StepSerializer(serializers.ModelSerializer[StateChange]):
    by = serializers.CharField(source="user.username", allow_null=True)

    class Meta:
        model = StateChange
        fields = ["before", "after", "revision", "note", "by", "created_at"]


class ReviewStatusSerializer(serializers.Serializer[object]):
    state = serializers.ChoiceField(PhotoState.choices)
    last_step = StepSerializer(allow_null=True)
    reviewed_revision = serializers.IntegerField(allow_null=True, help_text="When it was last approved or sent back")
    others_revision = serializers.IntegerField(help_text="The last edit that you did not make by hand")
    own_submission = serializers.BooleanField()
    needs_another_reviewer = serializers.BooleanField()


class QueueFilterSerializer(serializers.Serializer[None]):
    lot = IdField(required=False)
    labeler = IdField(required=False, help_text="Who submitted it")
    hours = serializers.IntegerField(required=False, min_value=0, max_value=10**5, help_text="The shortest wait")


class QueueQuerySerializer(QueueFilterSerializer):
    approvable = serializers.BooleanField(default=False, help_text="Leave out those that you may not approve")


class QueuedPhotoSerializer(PhotoSerializer):
    submitted_at = serializers.DateTimeField(source="state_since")
    submitted_by_name = serializers.CharField(source="submitted_by.username", allow_null=True)
    open_comments = serializers.IntegerField()
    open_checks = serializers.IntegerField()
    checked = serializers.BooleanField(help_text="Whether the checks are of this revision, and of all its objects")
    find_count = serializers.IntegerField(help_text="Suspected or confirmed")
    quarantine = serializers.BooleanField()

    class Meta(PhotoSerializer.Meta):
        fields = [
            *PhotoSerializer.Meta.fields,
            *("submitted_at", "submitted_by", "submitted_by_name", "times_sent_back"),
            *("open_comments", "open_checks", "checked", "find_count", "quarantine"),
        ]
