"""Image and download responses. Downloads use async iterators, since under ASGI Django buffers a sync one entirely."""

import codecs
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from asgiref.sync import sync_to_async
from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from labeling.spreadsheet import format_csv


def build_jpeg_response(jpeg: bytes) -> HttpResponse:
    """Return `jpeg` as privately cacheable and immutable. The URL must change whenever the image does."""
    return HttpResponse(jpeg, "image/jpeg", headers={"Cache-Control": "private, max-age=31536000, immutable"})


def build_file_response(path: Path, name: str, content_type: str = "application/octet-stream") -> StreamingHttpResponse:
    """Return a response that streams the file at `path` as an attachment called `name`."""
    response = _build_attachment_response(_read_chunks(path), name, content_type)
    response["Content-Length"] = path.stat().st_size
    return response


def build_csv_response(rows: Iterable[Sequence[Any]], name: str) -> StreamingHttpResponse:
    """Return a response that streams `rows` as a UTF-8 CSV attachment called `name`."""
    return _build_attachment_response(_iter_csv_chunks(rows), name, "text/csv; charset=utf-8")


def _build_attachment_response(chunks: Iterator[bytes], name: str, content_type: str) -> StreamingHttpResponse:
    async def stream_chunks() -> AsyncIterator[bytes]:
        while chunk := await sync_to_async(lambda: next(chunks, b""))():
            yield chunk

    response = StreamingHttpResponse(stream_chunks(), content_type=content_type)
    printable = "".join(character if character.isprintable() else " " for character in name)
    response["Content-Disposition"] = content_disposition_header(True, printable) or "attachment"
    return response


def _iter_csv_chunks(rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    yield codecs.BOM_UTF8
    remaining = iter(rows)
    while text := format_csv(islice(remaining, 1000)):
        yield text.encode()


def _read_chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            yield chunk
