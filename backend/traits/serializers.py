from typing import Any

from rest_framework import serializers
from rest_framework_dataclasses.serializers import DataclassSerializer

from backend.annotations.services.crops import build_crop_url
from backend.core.serializers import IdField
from backend.jobs.serializers import JobSerializer
from backend.traits.selectors.schemas import Figures, Status
from backend.traits.selectors.studies import TRAIT_NAMES, ScoredObject
from labeling.formats.labels import UNNAMED

MAX_PAGE_SIZE = 1000


class GroupQuerySerializer(serializers.Serializer[None]):
    lot = IdField(required=False, help_text="By default, all photos as one group")

    def get_fields(self) -> dict[str, Any]:
        label_class = serializers.RegexField(
            rf"\A({UNNAMED}|[0-9]{{1,18}})\Z",
            source="label_class",
            required=False,
            help_text=f'A class\'s id, or "{UNNAMED}". By default the largest class; in the CSV file, all.',
        )
        return {**super().get_fields(), "class": label_class}


class PickQuerySerializer(serializers.Serializer[None]):
    key = serializers.ListField(child=IdField(), required=False, max_length=MAX_PAGE_SIZE, help_text="From the map")
    photo = IdField(required=False)
    in_lot = IdField(required=False, help_text="A lot of the trend. Outside the group, objects have no score.")
    by = serializers.ChoiceField(["score", *TRAIT_NAMES], default="score", help_text="What the two bounds apply to")
    at_least = serializers.FloatField(required=False)
    below = serializers.FloatField(required=False)
    offset = IdField(default=0)
    limit = serializers.IntegerField(min_value=1, max_value=MAX_PAGE_SIZE, default=100)


class TraitsStatusSerializer(DataclassSerializer[Status]):
    job = JobSerializer(allow_null=True)

    class Meta:
        dataclass = Status


class TraitsFiguresSerializer(DataclassSerializer[Figures]):
    class Meta:
        dataclass = Figures


class TraitsStudySerializer(serializers.Serializer[None]):
    status = TraitsStatusSerializer()
    figures = TraitsFiguresSerializer(allow_null=True, help_text="The latest, which may not be current")


class PickedObjectSerializer(serializers.Serializer[ScoredObject]):
    key = serializers.IntegerField(source="photo_object.id")
    id = serializers.UUIDField(source="photo_object.uuid")
    photo = serializers.IntegerField(source="photo_object.photo_id")
    photo_name = serializers.CharField(source="photo_object.photo.name")
    box = serializers.SerializerMethodField(help_text="Left, top, right and bottom")
    crop = serializers.SerializerMethodField()
    score = serializers.FloatField(allow_null=True, help_text="Below zero is unusual")
    traits = serializers.DictField(child=serializers.FloatField(allow_null=True))

    def get_box(self, scored_object: ScoredObject) -> list[float]:
        return [getattr(scored_object.photo_object, side) for side in ("left", "top", "right", "bottom")]

    def get_crop(self, scored_object: ScoredObject) -> str:
        return build_crop_url(scored_object.photo_object)


class PickedObjectsSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField()
    results = PickedObjectSerializer(many=True)
