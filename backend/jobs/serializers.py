from rest_framework import serializers

from backend.jobs.models import Job
from backend.jobs.services.registry import JOB_REGISTRY


class JobSerializer(serializers.ModelSerializer[Job]):
    title = serializers.SerializerMethodField()
    photo = serializers.IntegerField(source="photo_id", allow_null=True)

    class Meta:
        model = Job
        fields = ["id", "kind", "title", "photo", "state", "progress", "message", "error", "result", "created_at"]

    def get_title(self, job: Job) -> str:
        return JOB_REGISTRY[job.kind].title
