"""REST endpoints for comments."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.generics import ListAPIView

from backend.core.exceptions import NotFound
from backend.core.generics import CreateResourceView, UpdateResourceView
from backend.photos.api.photos import PhotoScopedView
from backend.projects.models import Role
from backend.review.models import Comment
from backend.review.serializers import MAX_TEXT_LENGTH
from backend.review.services.comments import add_comment, resolve_comment


class CommentSerializer(serializers.ModelSerializer[Comment]):
    author = serializers.CharField(source="author.username")
    resolved_by = serializers.CharField(source="resolved_by.username", allow_null=True)

    class Meta:
        model = Comment
        fields = ["id", "object", "x", "y", "text", "author", "created_at", "resolved_by"]


class NewCommentSerializer(serializers.Serializer[None]):
    text = serializers.CharField(max_length=MAX_TEXT_LENGTH)
    object = serializers.UUIDField(required=False, allow_null=True, help_text="Or else give x and y")
    x = serializers.FloatField(required=False)
    y = serializers.FloatField(required=False)


class ResolutionSerializer(serializers.Serializer[None]):
    resolved = serializers.BooleanField()


class CommentList(PhotoScopedView, ListAPIView, CreateResourceView):
    serializer_class = CommentSerializer
    input_serializer_class = NewCommentSerializer
    pagination_class = None
    required_roles = {"POST": Role.LABELER}

    def get_queryset(self) -> QuerySet[Comment]:
        return self.photo.comments.select_related("author", "resolved_by").order_by("id")

    def perform_create(self, data: dict[str, Any]) -> Comment:
        return add_comment(user=self.user, photo=self.photo, **data)


class CommentDetail(PhotoScopedView, UpdateResourceView):
    serializer_class = CommentSerializer
    input_serializer_class = ResolutionSerializer
    required_roles = {"PATCH": Role.LABELER}

    def get_object(self) -> Comment:
        comment = self.photo.comments.filter(id=self.kwargs["comment_id"]).first()
        if comment is None:
            raise NotFound("The photo has no such comment.")
        return comment

    def perform_update(self, instance: Comment, data: dict[str, Any]) -> Comment:
        resolve_comment(user=self.user, comment=instance, **data)
        return instance
