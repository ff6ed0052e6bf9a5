from rest_framework import serializers
from rest_framework_dataclasses.serializers import DataclassSerializer

from backend.core.serializers import IdField
from backend.photos.serializers import LotSerializer
from backend.reports.models import Activity
from backend.reports.selectors.dashboard import Dashboard
from backend.reports.selectors.lots import LotReport
from backend.review.api.finds import FindSerializer, SightingSerializer

MAX_REPORTED_SECONDS = 600


class TimeReportSerializer(serializers.Serializer[None]):
    activity = serializers.ChoiceField(Activity.choices)
    seconds = serializers.IntegerField(min_value=1, max_value=MAX_REPORTED_SECONDS)


class DashboardFilterSerializer(serializers.Serializer[None]):
    lot = IdField(required=False)


class DashboardSerializer(DataclassSerializer[Dashboard]):
    class Meta:
        dataclass = Dashboard


class LotReportSerializer(DataclassSerializer[LotReport]):
    lot = LotSerializer()
    provisional = serializers.BooleanField()
    finds = FindSerializer(many=True)
    unknowns = SightingSerializer(many=True)

    class Meta:
        dataclass = LotReport
