from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from backend.core.serializers import IdField
from backend.photos.serializers import MAX_SELECTION
from backend.prelabels.api.assist import CoordinatesField
from backend.prelabels.models import IgnoreRegion
from backend.projects.models import Project
from labeling.instances import Instance
from labeling.packing import pack
from labeling.recipes import RECIPES
from labeling.recipes.fields import list_setting_fields


class RecipeChoiceSerializer(serializers.Serializer[None]):
    recipe = serializers.CharField(required=False, max_length=50, help_text="Default: the project's")
    settings = serializers.DictField(
        required=False, help_text="All that differ from the defaults. Default: the project's"
    )


class PrelabelSetupChangeSerializer(RecipeChoiceSerializer):
    prelabel_new_photos = serializers.BooleanField(required=False)


class PreviewRequestSerializer(RecipeChoiceSerializer):
    box = CoordinatesField(4, help_text="Left, top, right, bottom")


class PreviewedObjectSerializer(serializers.Serializer[Instance]):
    geometry = serializers.SerializerMethodField(help_text="Packed")
    name = serializers.CharField(source="label", allow_null=True, help_text="From the prompt")
    score = serializers.FloatField(allow_null=True)

    def get_geometry(self, instance: Instance) -> str:
        return pack(instance.geometry)


class PreviewSerializer(serializers.Serializer[dict[str, Any]]):
    objects = PreviewedObjectSerializer(many=True)


class IgnoreRegionSerializer(serializers.Serializer[IgnoreRegion]):
    id = serializers.IntegerField(read_only=True)
    box = CoordinatesField(4, help_text="Left, top, right, bottom")
    created_by = serializers.CharField(source="created_by.username", read_only=True, allow_null=True)
    created_at = serializers.DateTimeField(read_only=True)


class IgnoreRegionListSerializer(serializers.Serializer[dict[str, Any]]):
    photo = IgnoreRegionSerializer(many=True, help_text="This photo's own")
    project = serializers.ListField(child=CoordinatesField(4), help_text="The `ignore` setting of the project's recipe")


class PrelabelScopeSerializer(serializers.Serializer[None]):
    scope = serializers.ChoiceField(
        ["selection", "empty", "all"], default="selection", help_text="`empty`: the photos that have no objects"
    )
    photos = serializers.ListField(child=IdField(), default=list, max_length=MAX_SELECTION)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["scope"] == "selection" and not attrs["photos"]:
            raise serializers.ValidationError("Choose at least one photo.")
        return attrs


class PrelabelsQueuedSerializer(serializers.Serializer[dict[str, Any]]):
    queued = serializers.IntegerField()
    left_out = serializers.IntegerField(help_text="In review, approved, or already waiting")
    left_out_reasons = serializers.DictField(
        child=serializers.IntegerField(), help_text="By `in_review`, `approved`, `rejected`, `in_bin` and `waiting`"
    )
    batch = serializers.UUIDField(help_text="Of the edits, to undo them together")


class RecipeDescriptionSerializer(serializers.Serializer[None]):
    name = serializers.CharField()
    title = serializers.CharField()
    summary = serializers.CharField()
    settings = serializers.ListField(
        child=serializers.DictField(), help_text="Each with name, title, description, kind, default, choices and admin"
    )


class PrelabelSetupSerializer(serializers.ModelSerializer[Project]):
    settings = serializers.DictField(source="recipe_settings")
    recipes = serializers.SerializerMethodField()
    may_name_models = serializers.SerializerMethodField()
    class_names = serializers.SerializerMethodField(help_text="What a prompt can name")

    class Meta:
        model = Project
        fields = ["recipe", "settings", "prelabel_new_photos", "may_name_models", "class_names", "recipes"]

    def get_class_names(self, project: Project) -> list[str]:
        return list(project.classes.filter(deleted_at=None).values_list("name", flat=True))

    def get_may_name_models(self, project: Project) -> bool:
        return self.context["request"].user.is_superuser

    @extend_schema_field(RecipeDescriptionSerializer(many=True))
    def get_recipes(self, project: Project) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "title": r.title,
                "summary": r.summary,
                "settings": [vars(f) for f in list_setting_fields(name)],
            }
            for name, r in RECIPES.items()
        ]


class PrelabelQualitySerializer(serializers.Serializer[dict[str, Any]]):
    report = serializers.DictField(allow_null=True, help_text="As `grainmark evaluate --json` prints it")
    updating = serializers.BooleanField(help_text="A newer report is being worked out; ask again")
