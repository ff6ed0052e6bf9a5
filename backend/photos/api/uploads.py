from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import TemporaryUploadedFile
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.permissions import get_request_user
from backend.core.exceptions import ServiceError
from backend.core.serializers import validate_data
from backend.photos.selectors import get_active_photos
from backend.photos.services.ingestion import describe_photo
from backend.photos.services.sources import PhotoSource, ingest_photos, is_zip, list_photo_sources
from backend.photos.services.storage import has_intact_original
from backend.photos.validators import clean_text, validate_name_encoding
from backend.projects.models import Role
from backend.projects.permissions import get_project


class UploadSerializer(serializers.Serializer[None]):
    file = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True), allow_empty=False, help_text="Photos, or zips of photos"
    )
    folder = serializers.CharField(default="", allow_blank=True, max_length=2000, help_text="Where the files were")
    lot = serializers.CharField(default="", allow_blank=True, max_length=255, help_text="Default: from the folder")
    new_lots = serializers.ChoiceField(
        ["true", "false"], default="false", help_text="Start a lot for each folder, also for a path that has one"
    )
    prelabel = serializers.ChoiceField(["true", "false"], default="true")
    name_encoding = serializers.CharField(
        default="", allow_blank=True, max_length=40, help_text="Of names in zips that are not UTF-8, such as gbk"
    )


class ReceiptSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    outcome = serializers.ChoiceField(["added", "duplicate", "repaired", "in_bin", "refused"])
    photo = serializers.IntegerField(source="photo.id", allow_null=True)
    lot_name = serializers.CharField(source="photo.lot.name", allow_null=True)
    detail = serializers.CharField()


class HashesSerializer(serializers.Serializer[None]):
    sha256 = serializers.ListField(child=serializers.RegexField("^[0-9a-f]{64}$"), max_length=1000)


class KnownQuerySerializer(HashesSerializer):
    names = serializers.BooleanField(default=False, help_text="Also name the photo that has each content")


class KnownPhotosSerializer(HashesSerializer):
    names = serializers.DictField(child=serializers.CharField(), required=False, help_text="Name and lot, by hash")


@extend_schema(
    request=UploadSerializer, responses=inline_serializer("Receipts", {"results": ReceiptSerializer(many=True)})
)
@api_view(["POST"])
@parser_classes([MultiPartParser])
def upload_photos(request: Request, slug: str) -> Response:
    """Adds photos, and returns the outcome for each file. A rejected file does not stop the others."""
    user = get_request_user(request)
    project, sent = get_project(user, slug, Role.LABELER), validate_data(UploadSerializer, request.data)
    paths = [clean_text(f"{sent['folder']}/{file.name}".lstrip("/")) for file in sent["file"]]
    new_lots, prelabel = sent["new_lots"] == "true", sent["prelabel"] == "true"
    if new_lots and sent["lot"]:
        raise ServiceError('Give either "lot" or "new_lots".')
    repeated = [path for path, count in Counter(filter(is_zip, paths)).items() if count > 1]
    if repeated and not sent["lot"]:
        raise ServiceError(
            f'Several zips are named {repeated[0]}, and would share their lots. Rename them, or give "lot".'
        )
    validate_name_encoding(sent["name_encoding"])
    sources = _iter_sources(sent["file"], paths, sent["name_encoding"])
    receipts = list(
        ingest_photos(
            user=user, project=project, sources=sources, lot=sent["lot"], new_lots=new_lots, prelabel=prelabel
        )
    )
    return Response({"results": ReceiptSerializer(receipts, many=True).data})


@extend_schema(request=KnownQuerySerializer, responses=KnownPhotosSerializer)
@api_view(["POST"])
def find_known_photos(request: Request, slug: str) -> Response:
    """Returns the hashes that the project already has, so that a resumed upload can skip them.

    A photo whose stored original is missing or damaged is not listed, because uploading it repairs it.
    """
    project = get_project(get_request_user(request), slug, Role.LABELER)
    query = validate_data(KnownQuerySerializer, request.data)
    photos = get_active_photos(project).filter(sha256__in=query["sha256"]).select_related("lot")
    names = {photo.sha256: describe_photo(photo) for photo in photos if has_intact_original(photo)}
    return Response({"sha256": list(names), **({"names": names} if query["names"] else {})})


def _iter_sources(files: list[TemporaryUploadedFile], paths: list[str], name_encoding: str) -> Iterator[PhotoSource]:
    for file, path in zip(files, paths, strict=True):
        with ExitStack() as archives:
            yield from list_photo_sources(Path(file.temporary_file_path()), path, archives, name_encoding=name_encoding)
