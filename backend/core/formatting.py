"""Formats counts and lists for messages."""

from collections.abc import Sequence

_MAX_LIST_ITEMS = 5


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Return `count` with its noun, such as "1,200 photos". `plural` defaults to `singular` plus "s"."""
    return f"{count:,} {singular if count == 1 else plural or f'{singular}s'}"


def format_list(names: Sequence[str]) -> str:
    """Return the first `_MAX_LIST_ITEMS` of `names`, followed by the number omitted."""
    omitted_count = len(names) - _MAX_LIST_ITEMS
    return ", ".join(names[:_MAX_LIST_ITEMS]) + (f" and {omitted_count:,} more" if omitted_count > 0 else "")
