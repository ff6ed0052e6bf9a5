"""The lot report as one CSV table, whose first column is the row type."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.utils import timezone

from backend.reports.selectors.lots import LotReport
from backend.review.api.finds import FindSerializer, SightingSerializer


class CsvRow(NamedTuple):
    row: str
    name: str | None = None
    status: str | None = None
    objects: int | None = None
    percent: float | None = None
    photo: str | None = None
    revision: int | None = None
    by: str | None = None
    when: str | None = None
    note: str | None = None
    link: str | None = None


def build_report_rows(report: LotReport, build_absolute_url: Callable[[str], str]) -> list[Sequence[Any]]:
    """Return the header and the rows of `report`. `build_absolute_url` converts each link's path to a URL."""
    rows = [*_iter_summary_rows(report), *_iter_object_rows(report), *_iter_photo_rows(report)]
    return [CsvRow._fields, *(row._replace(link=row.link and build_absolute_url(row.link)) for row in rows)]


def _iter_summary_rows(report: LotReport) -> Iterator[CsvRow]:
    status = "PROVISIONAL" if report.provisional else "final"
    yield CsvRow(
        "lot", report.lot.name, status, report.total, when=_format_timestamp(report.made_at), note=report.lot.details
    )
    for caveat in report.caveats:
        yield CsvRow("caveat", status=status, note=caveat)
    for warning in report.warnings:
        yield CsvRow("warning", note=warning)
    for class_row in report.classes:
        kind = "quarantine" if class_row.quarantine else "ignored" if class_row.ignored else ""
        percent = None if class_row.share is None else round(class_row.share * 100, 6)
        note = (
            "No examples, so it could not be recognised"
            if class_row.quarantine and not class_row.recognisable
            else None
        )
        count, percent = (None, None) if class_row.is_unsearched else (class_row.count, percent)
        yield CsvRow("class", class_row.name, kind, count, percent, note=note)


def _iter_object_rows(report: LotReport) -> Iterator[CsvRow]:
    revisions = {photo.id: photo.revision for photo in report.photos}

    def get_location_fields(object_data: dict[str, Any]) -> dict[str, Any]:
        return {
            "photo": object_data["photo_name"],
            "revision": revisions.get(object_data["photo"]),
            "link": object_data["link"],
        }

    for find, find_data in zip(report.finds, FindSerializer(report.finds, many=True).data, strict=True):
        note = ". ".join(filter(None, [find_data["story"], find.note]))
        decision = {"by": find_data["decided_by"], "when": _format_timestamp(find.decided_at), "note": note}
        yield CsvRow(
            "find", find_data["class_name"], find.status, **decision, **get_location_fields(find_data["object"])
        )
    for object_data in SightingSerializer(report.unknowns, many=True).data:
        yield CsvRow("unknown", object_data["class_name"], **get_location_fields(object_data))


def _iter_photo_rows(report: LotReport) -> Iterator[CsvRow]:
    for photo in report.photos:
        yield CsvRow(
            "photo",
            status=photo.state,
            name=photo.limitation,
            objects=photo.objects if photo.examined_by or photo.objects else None,
            photo=photo.name,
            revision=photo.revision,
            by=photo.decided_by,
            when=_format_timestamp(photo.decided_at),
            note=photo.note,
            link=f"/photos/{photo.id}/",
        )


def _format_timestamp(timestamp: datetime | None) -> str | None:
    return timezone.localtime(timestamp).isoformat(timespec="seconds") if timestamp else None
