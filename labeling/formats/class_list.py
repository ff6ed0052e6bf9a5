"""Reads a list of classes: one name a line, or a table as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from labeling.errors import FormatError
from labeling.formats.labels import normalize_label
from labeling.formats.text import decode_text

MAX_BYTES = 2**20
MAX_CLASSES = 2_000
_HEADINGS = {
    "name": ("name", "names", "class", "classes", "classname", "commonname", "label", "labels", "category"),
    "scientific_name": ("scientificname", "scientific", "latinname", "latin", "botanicalname", "species"),
    "colour": ("colour", "color"),
    "hotkey": ("hotkey", "key", "shortcut"),
    "quarantine": (
        *("quarantine", "quarantined", "isquarantine", "quarantinestatus", "quarantineflag", "quarantineyesno"),
        *("quarantineyn", "quarantinepest", "quarantineweed", "quarantinespecies", "quarantineclass"),
    ),
    "ignored": ("ignored", "ignore", "isignored", "ignoredyesno", "ignoredyn"),
}
_FIELD_BY_HEADING = {heading: field for field, headings in _HEADINGS.items() for heading in headings}
_FLAGS = dict.fromkeys(["yes", "y", "true", "1", "x"], True) | dict.fromkeys(["no", "n", "false", "0"], False)
_EMPTY_FLAGS = ("", "-")
_COLOUR = re.compile(r"#?([0-9a-f]{6})", re.IGNORECASE)

Row = tuple[int, list[str]]  # the line number and the cells


@dataclass(frozen=True)
class _Table:
    columns: dict[str, int]  # the column index of each field
    rows: Sequence[Row] = ()
    headings: Sequence[str] = ()
    title_rows: Sequence[Row] = ()


@dataclass(frozen=True)
class ClassRow:
    """A field is None where the file has no such column, or the cell is empty."""

    name: str
    line: int
    scientific_name: str | None = None
    colour: str | None = None  # "#rrggbb"
    hotkey: str | None = None
    quarantine: bool | None = None
    ignored: bool | None = None


@dataclass(frozen=True)
class ClassList:
    rows: list[ClassRow]  # in the file's order
    unread_columns: list[str]  # each one's heading, or "column N" if it has none
    unread_lines: list[str]  # those above the headings


def read_class_list(data: bytes, source: str) -> ClassList:
    """Parse the class list in `data`, and merge rows with the same name. Error messages call it `source`."""
    if len(data) > MAX_BYTES:
        raise FormatError(f"{source}: the file is past the limit of {MAX_BYTES >> 20} MB.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise FormatError(f'{source}: this is a workbook. Save it as "CSV UTF-8".')
    text = re.sub(r"\A\"?sep=.\"?(?=[\r\n])", "", decode_text(data, source))
    tables = [_parse_rows(text, separator, source) for separator in "\t;,|"]
    table = max(map(_parse_table_with_headings, tables), key=lambda found: len(found.columns))
    if not table.columns:
        table = _parse_table_without_headings(tables, source)
    classes: dict[str, ClassRow] = {}
    for line, cells in table.rows:
        values = {
            field: cells[column_index] if column_index < len(cells) else ""
            for field, column_index in table.columns.items()
        }
        found = _parse_class_row(values, line, f"{source}: line {line}")
        key = found.name.casefold()
        classes[key] = _merge_rows(classes[key], found, source) if key in classes else found
    if not 0 < len(classes) <= MAX_CLASSES:
        raise FormatError(f"{source}: it lists {len(classes):,} classes; it must list 1 to {MAX_CLASSES:,}.")
    unread_lines = [" ".join(filter(None, cells)) for _, cells in table.title_rows]
    return ClassList(list(classes.values()), _find_unread_columns(table), unread_lines)


def _merge_rows(first: ClassRow, second: ClassRow, source: str) -> ClassRow:
    filled = {
        name: value for name, value in asdict(second).items() if name not in ("name", "line") and value is not None
    }
    for name, value in filled.items():
        if getattr(first, name) not in (None, value):
            raise FormatError(
                f'{source}: lines {first.line} and {second.line} give {first.name} different "{name}" values.'
            )
    return replace(first, **filled)


def _find_unread_columns(table: _Table) -> list[str]:
    headings = {index: heading for index, heading in enumerate(table.headings) if heading}
    filled = {index for _, cells in table.rows for index, cell in enumerate(cells) if cell}
    unread = sorted((filled | headings.keys()) - set(table.columns.values()))
    return [headings.get(index, f"column {index + 1}") for index in unread]


def _parse_rows(text: str, separator: str, source: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [normalize_label(cell) for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise FormatError(f"{source}: line {reader.line_num}: {error}.") from error
    return [(line, cells) for line, cells in rows if any(cell.strip(",;|`") for cell in cells)]


def _parse_table_with_headings(rows: list[Row]) -> _Table:
    """Return the column index of each field and the rows below the headings. Rows above them are a title."""
    best = _Table({})
    for index, (_, cells) in enumerate(rows[:10]):
        columns: dict[str, int] = {}
        for column_index, cell in enumerate(cells):
            if field := _FIELD_BY_HEADING.get(re.sub(r"[^\w,;|]|_", "", cell.lower())):
                columns.setdefault(field, column_index)
        if columns and "name" not in columns and "scientific_name" in columns:
            columns["name"] = columns["scientific_name"]
        # Below the first rows of a one-column list, "label" or "species" is a class name, not a heading.
        if "name" in columns and len(columns) > len(best.columns) and (index < 3 or len(cells) > 1):
            best = _Table(columns, [row for row in rows[index + 1 :] if row[1] != cells], cells, rows[:index])
    return best


def _parse_table_without_headings(tables: list[list[Row]], source: str) -> _Table:
    for rows in tables:
        if rows and all(len(cells) > 1 for _, cells in rows):
            columns = enumerate(zip(*(cells for _, cells in rows), strict=False))
            filled = [
                column_index
                for column_index, column in columns
                if not all(cell.isdecimal() or not cell for cell in column)
            ]
            if len(filled) != 1:
                raise FormatError(f'{source}: put a row of headings above the columns, with "name" over the names.')
            return _Table({"name": filled[0]}, rows)
    return _Table({"name": 0}, tables[0])


def _parse_class_row(values: dict[str, str], line: int, location: str) -> ClassRow:
    def parse_flag(field: str) -> bool | None:
        cell = values.get(field, "").lower()
        if cell not in _FLAGS and cell not in _EMPTY_FLAGS:
            raise FormatError(f'{location}: {field} must be "yes" or "no", not "{values[field]}".')
        return _FLAGS.get(cell)

    if not values["name"]:
        raise FormatError(f"{location}: the class has no name.")
    if values["name"].lower() in ("total", "sum"):
        raise FormatError(f'{location}: "{values["name"]}" is no class. Take that row out.')
    colour = _COLOUR.fullmatch(values.get("colour", ""))
    if values.get("colour") and not colour:
        raise FormatError(f'{location}: write the colour like #e69f00, not "{values["colour"]}".')
    return ClassRow(
        name=values["name"],
        line=line,
        scientific_name=values.get("scientific_name") or None,
        colour=f"#{colour[1].lower()}" if colour else None,
        hotkey=values.get("hotkey") or None,
        quarantine=parse_flag("quarantine"),
        ignored=parse_flag("ignored"),
    )
