from typing import Any

from rest_framework import serializers

from backend.accounts.models import ApiToken, User


class PasswordField(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=1000, trim_whitespace=False, write_only=True, **options)


class UserSerializer(serializers.Serializer[User]):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(source="username", read_only=True)
    admin = serializers.BooleanField(source="is_superuser", read_only=True)
    active = serializers.BooleanField(source="is_active", read_only=True)
    last_login = serializers.DateTimeField(read_only=True, allow_null=True)


class CredentialsSerializer(serializers.Serializer[None]):
    name = serializers.CharField(max_length=150)
    password = PasswordField()


class NewUserSerializer(CredentialsSerializer):
    admin = serializers.BooleanField(default=False)


class LinkTokenSerializer(serializers.Serializer[None]):
    token = serializers.CharField(max_length=100, help_text="The last part of the link")


class FirstAdminSerializer(LinkTokenSerializer, CredentialsSerializer):
    pass


class UserChangesSerializer(serializers.Serializer[None]):
    password = PasswordField(required=False, help_text="Also ends the user's logins and revokes their API tokens")
    active = serializers.BooleanField(required=False)
    admin = serializers.BooleanField(required=False)


class PasswordChangeSerializer(serializers.Serializer[None]):
    current = PasswordField()
    new = PasswordField()


class TokenSerializer(serializers.ModelSerializer[ApiToken]):
    class Meta:
        model = ApiToken
        fields = ["id", "name", "created_at"]


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(help_text="Given only this once")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "token"]
