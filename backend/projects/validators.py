"""Validates the names of projects and classes."""

import unicodedata

from backend.core.exceptions import ServiceError

MAX_NAME_LENGTH = 200


def clean_name(name: str, kind: str) -> str:
    """Return `name` in NFC with whitespace collapsed, or raise ServiceError. `kind` is the noun for the message."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise ServiceError(f"A {kind} needs a name of 1 to {MAX_NAME_LENGTH} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise ServiceError(f"A {kind}'s name cannot hold control characters.")
    return name
