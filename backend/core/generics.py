"""Base classes for REST resources. Lists, retrievals and deletions use DRF's generic views unchanged.

DRF's create and update views call `serializer.save()`. The ones here pass the validated data to a service instead.
"""

import copy
import inspect
from functools import cached_property
from typing import Any

from drf_spectacular.openapi import AutoSchema
from rest_framework.generics import GenericAPIView
from rest_framework.metadata import SimpleMetadata
from rest_framework.pagination import BasePagination, PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from backend.core.serializers import validate_data


class Pagination(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        link = {"type": ["string", "null"], "format": "uri"}
        properties = {"count": {"type": "integer"}, "next": link, "previous": link, "results": schema}
        return {"type": "object", "properties": properties, "required": sorted(properties)}


class ResourceSchema(AutoSchema):
    """Derives a `ResourceView`'s OpenAPI operations from its attributes."""

    view: Any

    def __get__(self, instance: Any, owner: Any) -> Any:
        """Return a copy for each view: generation stores its state on the inspector, and may run in several threads."""
        inspector = copy.copy(super().__get__(instance, owner))
        inspector.view = instance
        return inspector

    def get_operation_id(self) -> str:
        return (self.method == "GET" and self.view.read_operation_id) or super().get_operation_id()

    def get_description(self) -> str:  # type: ignore[override]
        """Return the docstring of the handler or its `perform_` method, or for GET that of the class. None inherits."""
        view_class = type(self.view)
        hook_name = {"POST": "perform_create", "PATCH": "perform_update", "DELETE": "perform_destroy"}.get(self.method)
        fallback = vars(view_class).get(hook_name) if hook_name else view_class
        documented = vars(view_class).get(self.method.lower(), fallback)
        return inspect.cleandoc(documented.__doc__ or "") if documented else ""

    def get_override_parameters(self) -> list[Any]:
        query_serializer_class = self.view.query_serializer_class
        return [query_serializer_class] if query_serializer_class and self.method == "GET" else []

    def get_request_serializer(self) -> Any:
        return self.view.input_serializer_class or super().get_request_serializer()

    def get_response_serializers(self) -> Any:
        if self.method == "DELETE":
            return {204: None}
        serializer = super().get_response_serializers()
        return serializer if self.method == "GET" else {self.view.write_status: serializer}

    def get_paginated_name(self, serializer_name: str) -> str:
        return f"{serializer_name}Page"


class ResourceMetadata(SimpleMetadata):
    """Omits `actions` from OPTIONS responses, where DRF would describe the response's fields as the request's."""

    def determine_actions(self, request: Request, view: APIView) -> dict[str, Any]:
        return {}


class ResourceView(GenericAPIView[Any]):
    """Calls `authorize` before any handler. `serializer_class` serializes the responses."""

    schema = ResourceSchema()
    metadata_class = ResourceMetadata
    pagination_class: type[BasePagination] | None = Pagination
    input_serializer_class: type[Serializer[Any]] | None = None  # default: serializer_class
    query_serializer_class: type[Serializer[Any]] | None = None
    write_status = 200  # of a POST, PUT or PATCH
    read_operation_id = ""  # the published id of the GET operation, if it is not the derived one

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.method in self.allowed_methods and request.method != "OPTIONS":
            self.authorize("GET" if request.method == "HEAD" else request.method)

    def authorize(self, method: str) -> None:
        """Raise unless the logged-in user may use the HTTP `method`. By default, any user may."""

    @cached_property
    def query(self) -> dict[str, Any]:
        """The validated query parameters."""
        assert self.query_serializer_class
        return validate_data(self.query_serializer_class, self.request.query_params)

    def validate_input(self, *, partial: bool = False) -> dict[str, Any]:
        """Return the validated request body."""
        serializer_class: Any = self.input_serializer_class or self.serializer_class
        return validate_data(serializer_class, self.request.data, partial=partial)

    def build_write_response(self, instance: Any) -> Response:
        return Response(self.get_serializer(instance).data, self.write_status)


class CreateResourceView(ResourceView):
    write_status = 201

    def post(self, request: Request, **kwargs: Any) -> Response:
        return self.build_write_response(self.perform_create(self.validate_input()))

    def perform_create(self, data: dict[str, Any]) -> Any:
        """Call the service with the validated `data`, and return the instance to serialize."""
        raise NotImplementedError


class UpdateResourceView(ResourceView):
    def patch(self, request: Request, **kwargs: Any) -> Response:
        # An input serializer declares its own optional fields. Without one, every field is optional.
        instance, data = self.get_object(), self.validate_input(partial=self.input_serializer_class is None)
        return self.build_write_response(self.perform_update(instance, data))

    def perform_update(self, instance: Any, data: dict[str, Any]) -> Any:
        """Call the service with `instance` and the validated `data`, and return the instance to serialize."""
        raise NotImplementedError
