"""Decodes bytes to text, JSON, XML and validated records, with error messages that name the cause."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from xml.etree.ElementTree import Element, ParseError

import msgspec
from defusedxml import DefusedXmlException, ElementTree
from pydantic import BaseModel, ConfigDict, ValidationError

from labeling.errors import FormatError

MAX_FILE_BYTES = 512 * 2**20
_TopLevel: Any = list[msgspec.Raw] | dict[str, msgspec.Raw]


class Record(BaseModel):
    """A validated JSON object from an untrusted file. Unknown fields are ignored."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, frozen=True)

    @classmethod
    def from_json(cls, value: Any, location: str = "") -> Self:
        try:
            return cls.model_validate(_decode_json(value) if isinstance(value, msgspec.Raw) else value)
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            problem = "is missing" if first["type"] == "missing" else f"is wrong ({first['msg'].lower()})"
            cause = f'"{field}" {problem}.' if field else "Expected a JSON object."
            raise FormatError(f"{location}: {cause}" if location else cause) from error


@dataclass(frozen=True)
class JsonArray:
    """A long array whose items stay undecoded until `Record.from_json` reads one, which takes a tenth of the memory."""

    items: list[msgspec.Raw]

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[msgspec.Raw]:
        return iter(self.items)

    def peek(self) -> Any:
        """Return the first item, decoded, or None."""
        return _decode_json(self.items[0]) if self.items else None


def check_length(length: int, name: str) -> None:
    if length > MAX_FILE_BYTES:
        raise FormatError(f"{name}: the file is past the limit of {MAX_FILE_BYTES >> 20} MB. Split it.")


def read_bytes(path: Path, name: str) -> bytes:
    try:
        check_length(path.stat().st_size, name)
        return path.read_bytes()
    except OSError as error:
        raise FormatError(f"{name}: {error.strerror}.") from error


def decode_text(data: bytes, name: str) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise FormatError(f"{name}: the file is not UTF-8 text. Save it as UTF-8.")
    return text


def parse_json(data: bytes, name: str) -> Any:
    """Return the document. An array at the top level, or under its key "annotations", is a `JsonArray`."""
    decode_text(data, name)
    start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    try:
        document = msgspec.json.decode(memoryview(data)[start:], type=_TopLevel)
    except msgspec.ValidationError:
        return None  # a scalar
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        match = re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", str(error))
        position = start + int(match[2]) if match else len(data)
        line, column = data.count(b"\n", 0, position) + 1, position - data.rfind(b"\n", 0, position)
        cause = match[1] if match else "it is cut short or nested too deeply"
        raise FormatError(f"{name}: not valid JSON at line {line}, column {column}: {cause}.") from error
    if isinstance(document, list):
        return JsonArray(document)
    try:
        return {
            key: JsonArray(_decode_json(value, list[msgspec.Raw]))
            if key == "annotations" and memoryview(value)[:1] == b"["
            else _decode_json(value)
            for key, value in document.items()
        }
    except FormatError as error:
        raise FormatError(f"{name}: {error}") from error


def parse_xml(data: bytes, name: str) -> Element:
    try:
        return ElementTree.fromstring(data.lstrip(), forbid_dtd=True)
    except DefusedXmlException as error:
        raise FormatError(f"{name}: XML with a DOCTYPE is not read.") from error
    except (ParseError, ValueError, LookupError) as error:
        raise FormatError(f"{name}: not valid XML ({error}).") from error


def _decode_json(value: msgspec.Raw, expected_type: Any = Any) -> Any:
    try:
        return msgspec.json.decode(value, type=expected_type)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise FormatError(f"not valid JSON ({error}).") from error


def to_posix_path(name: str) -> str:
    return name.replace("\0", "").strip().replace("\\", "/")
