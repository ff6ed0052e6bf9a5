"""Serializer utilities for all apps."""

from typing import Any

from rest_framework import serializers


def validate_data(serializer_class: type[serializers.Serializer[Any]], data: Any, **options: Any) -> dict[str, Any]:
    """Return `data` as validated by `serializer_class`, or raise DRF's ValidationError."""
    serializer = serializer_class(data=data, **options)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


class IdField(serializers.IntegerField):
    """A primary key within the database's signed 64-bit range."""

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=2**63 - 1, **options)
