"""Normalizes and validates file names, paths and lot names."""

import os
import unicodedata
from contextlib import suppress

from backend.core.exceptions import ServiceError

MAX_LOT_NAME_LENGTH = 255


def clean_text(name: str) -> str:
    """Return `name` in NFC (macOS decomposes accents), with "_" for control characters and undecodable bytes."""
    invalid_categories = ("Cc", "Cs")
    return "".join(
        "_" if unicodedata.category(c) in invalid_categories else c for c in unicodedata.normalize("NFC", name)
    )


def clean_lot_name(name: str) -> str:
    return clean_text(name)[-MAX_LOT_NAME_LENGTH:].strip()


def clean_path(path: str) -> str:
    """Return `path` normalized by `clean_text`, with forward slashes and without empty or "." components."""
    return "/".join(part for part in clean_text(path).replace("\\", "/").split("/") if part not in ("", "."))


def validate_name_encoding(encoding: str) -> None:
    """Raise ServiceError unless `encoding` is blank or a superset of ASCII, as all file name encodings are."""
    with suppress(LookupError, ValueError):
        if b"a/b.jpg".decode(encoding or "ascii") == "a/b.jpg":
            return
    raise ServiceError(f"{encoding} is not an encoding of file names. Examples: gbk, shift_jis, cp866, cp850.")


def has_undecoded_bytes(path: str) -> bool:
    """Return whether `path` contains surrogates, which represent the bytes of a file name that are not UTF-8."""
    return any(unicodedata.category(character) == "Cs" for character in path)


def decode_path(path: str, encoding: str) -> str:
    """Return `path` with `encoding` applied to each component that is valid in it and is not UTF-8."""
    parts = path.split("/")
    for index, part in enumerate(parts):
        if encoding and has_undecoded_bytes(part):
            with suppress(UnicodeError):
                parts[index] = os.fsencode(part).decode(encoding)
    return "/".join(parts)
