from typing import Any

from django.urls import reverse
from rest_framework import serializers

from backend.accounts.serializers import LinkTokenSerializer, PasswordField
from backend.projects.models import Invitation, LabelClass, Project, ReferencePicture, Role
from backend.projects.services.classes import HOTKEYS
from backend.projects.validators import MAX_NAME_LENGTH

MAX_TEXT_LENGTH = 20_000


class ProjectSerializer(serializers.ModelSerializer[Project]):
    class Meta:
        model = Project
        fields = ["slug", "name", "instructions", "mm_per_pixel", "allow_self_approval", "created_at", "deleted_at"]
        read_only_fields = ["slug", "deleted_at"]
        extra_kwargs: dict[str, Any] = {
            "instructions": {"max_length": MAX_TEXT_LENGTH},
            "mm_per_pixel": {"min_value": 1e-6, "max_value": 1e3},
        }


class NewProjectSerializer(serializers.Serializer[None]):
    name = serializers.CharField(max_length=MAX_NAME_LENGTH)
    copy_from = serializers.CharField(
        default="", allow_blank=True, help_text="The slug of a project whose classes and settings to copy"
    )


class PictureSerializer(serializers.Serializer[ReferencePicture]):
    id = serializers.IntegerField()
    url = serializers.SerializerMethodField()
    thumbnail = serializers.SerializerMethodField()

    def get_url(self, picture: ReferencePicture) -> str:
        return reverse("api-picture", args=[picture.id])

    def get_thumbnail(self, picture: ReferencePicture) -> str:
        return f"{self.get_url(picture)}?thumbnail=true"


class ClassSerializer(serializers.ModelSerializer[LabelClass]):
    """Give it `live_classes`, which fetches all the pictures in one query."""

    colour = serializers.RegexField(
        r"\A#[0-9a-fA-F]{6}\Z", required=False, error_messages={"invalid": "Write it like #e69f00."}
    )
    hotkey = serializers.ChoiceField(
        HOTKEYS, required=False, allow_blank=True, error_messages={"invalid_choice": "Give a digit, or nothing."}
    )
    pictures = PictureSerializer(many=True, read_only=True)

    class Meta:
        model = LabelClass
        fields = [
            *("id", "name", "colour", "hotkey", "number"),
            *("scientific_name", "notes", "quarantine", "ignored", "pictures"),
        ]
        read_only_fields = ["number"]
        extra_kwargs: dict[str, Any] = {"notes": {"max_length": MAX_TEXT_LENGTH}}


class RoleChoiceSerializer(serializers.Serializer[None]):
    role = serializers.ChoiceField(Role.choices)


class NewMemberSerializer(RoleChoiceSerializer):
    name = serializers.CharField(max_length=150)


class MemberSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="user.id", help_text="The user's")
    name = serializers.CharField(source="user.username")
    active = serializers.BooleanField(source="user.is_active")
    role = serializers.ChoiceField(Role.choices)


class InvitationSerializer(serializers.ModelSerializer[Invitation]):
    class Meta:
        model = Invitation
        fields = ["id", "role", "note", "expires_at"]
        read_only_fields = ["expires_at"]


class NewInvitationSerializer(InvitationSerializer):
    link = serializers.URLField(help_text="Given only this once")

    class Meta(InvitationSerializer.Meta):
        fields = [*InvitationSerializer.Meta.fields, "link"]


class AcceptanceSerializer(LinkTokenSerializer):
    name = serializers.CharField(max_length=150, required=False, help_text="For a new account, if you have no login")
    password = PasswordField(required=False)
