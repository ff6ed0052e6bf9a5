from typing import Any

from rest_framework import serializers

from backend.core.serializers import IdField
from backend.jobs.serializers import JobSerializer
from backend.projects.models import LabelClass
from backend.projects.services.class_import import FLAGS
from backend.projects.validators import MAX_NAME_LENGTH
from labeling.formats.class_list import MAX_BYTES


class ClassQuerySerializer(serializers.Serializer[None]):
    binned = serializers.BooleanField(default=False, help_text="List the classes in the bin instead")


class UsageSerializer(serializers.Serializer[LabelClass]):
    object_count = serializers.IntegerField()
    photo_count = serializers.IntegerField()
    approved_photos = serializers.IntegerField(help_text="How many a merge or a deletion would reopen")


class RemovalSerializer(serializers.Serializer[None]):
    objects = serializers.ChoiceField(
        ["merge", "unname", "delete"], required=False, help_text="Where the class's objects go, if it has any"
    )
    into = IdField(required=False, allow_null=True, help_text="The class to merge into")
    reopen = IdField(default=0, help_text="How many approved photos you agree to reopen")


class RestorationSerializer(serializers.Serializer[None]):
    name = serializers.CharField(
        max_length=MAX_NAME_LENGTH, required=False, help_text="If another class has taken its own"
    )
    objects = serializers.ChoiceField(
        ["none", "unapproved", "all"], default="none", help_text='Which come back; "unapproved" reopens no photo'
    )
    reopen = IdField(default=0, help_text="How many approved photos you agree to reopen")


class RestorableObjectsSerializer(serializers.Serializer[Any]):
    object_count = serializers.IntegerField(help_text="Taken from the class by its removal, and unchanged since")
    approved_objects = serializers.IntegerField(help_text="Those of them on approved photos")
    approved_photos = serializers.IntegerField()


class RestoredSerializer(serializers.Serializer[Any]):
    batch = serializers.UUIDField(allow_null=True, help_text="The bulk action that took the objects away")
    job = JobSerializer(allow_null=True, help_text="Restores the objects")


class ClassFileSerializer(serializers.Serializer[None]):
    file = serializers.FileField(required=False, help_text="Text with a name a line, or a CSV table")
    text = serializers.CharField(
        required=False, allow_blank=True, max_length=MAX_BYTES, help_text="Or the same as text"
    )


class FlagChangeSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    flag = serializers.ChoiceField(FLAGS)
    before = serializers.BooleanField(allow_null=True, help_text="Null for a new class")
    after = serializers.BooleanField()


class ImportOutcomeSerializer(serializers.Serializer[Any]):
    added = serializers.IntegerField()
    updated = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    flag_changes = FlagChangeSerializer(many=True)
    unread_columns = serializers.ListField(child=serializers.CharField(), help_text='A heading, or "column N"')
    unread_lines = serializers.ListField(child=serializers.CharField(), help_text="Those above the headings")


class NewPicturesSerializer(serializers.Serializer[None]):
    pictures = serializers.ListField(child=serializers.FileField(), allow_empty=False)


class PictureQuerySerializer(serializers.Serializer[None]):
    thumbnail = serializers.BooleanField(default=False)
