"""CSV that is safe from formula injection. Encode it as "utf-8-sig", or Excel misreads non-ASCII text."""

import csv
import io
from collections.abc import Iterable
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def format_csv(rows: Iterable[Iterable[Any]]) -> str:
    """Return `rows` as CSV. A string that a spreadsheet would run as a formula is prefixed with an apostrophe."""
    text = io.StringIO()
    csv.writer(text).writerows([_escape_formula(cell) for cell in row] for row in rows)
    return text.getvalue()


def _escape_formula(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
