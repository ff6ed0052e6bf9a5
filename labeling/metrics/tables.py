"""Formats a report as rows of text, for the terminal and the project's page."""

from dataclasses import astuple

from labeling.formats.labels import UNNAMED
from labeling.metrics.average_precision import AveragePrecision
from labeling.metrics.summary import Measures, Report

Table = list[list[str]]  # the first row holds the headings, and the first column the names

_COUNTS = [
    "Class",
    "True",
    "Predicted",
    "Found",
    "Precision",
    "Recall",
    "F1",
    "IoU",
    "Dice",
    "Count error",
    "Fixes/100",
]
_AP = ["Class", *(f"{kind} AP {at}" for kind in ("Mask", "Box") for at in ("0.5", "0.5:0.95", "0.98"))]
_BY_SIZE = [f"{kind} {name}" for kind in ("Mask", "Box") for name in ("AP small", "medium", "large", "recall@10")]
_PIXELS = ["Pixels", "mDice", "mIoU", "mFPR", "ECE", "Structure", "Weighted F"]


def format_tables(report: Report) -> list[Table]:
    """Return the table of counts and the table of average precision for `report`."""
    rows = [("All, any class", report.overall), *report.classes.items()]
    ap = [
        [name, *_format_ap(measures.mask_ap), *_format_ap(measures.box_ap)] for name, measures in rows if measures.true
    ]
    named = {name: measures for name, measures in report.classes.items() if name != UNNAMED}
    if report.overall.predicted and not any(measures.predicted for measures in named.values()):
        # Unlabelled predictions have no class errors, so each class reports only its class-agnostic recall.
        found = [[name, f"{own.true:,}", "–", _format_number(own.found), *["–"] * 7] for name, own in named.items()]
        return [[_COUNTS, [rows[0][0], *_format_counts(report.overall)], *found], [_AP, *ap[:1]]]
    return [
        [_COUNTS, *([name, *_format_counts(measures)] for name, measures in rows)],
        [_AP, *ap, ["Mean of classes", *_format_ap(report.mean_mask_ap), *_format_ap(report.mean_box_ap)]],
    ]


def format_plant_tables(report: Report) -> list[Table]:
    """Return the tables of the additional measures from the two plant papers."""
    rows = [["Class", "Count R²", "ECE", *_BY_SIZE]]
    for name, measures in [("All, any class", report.overall), *report.classes.items()]:
        fit = measures.count_fit.r2 if measures.count_fit else None
        by_size = *_format_ap_by_size(measures.mask_ap), *_format_ap_by_size(measures.box_ap)
        rows.append([name, _format_number(fit), _format_number(measures.ece), *by_size])
    if not report.pixels:
        return [rows]
    return [rows, [_PIXELS, ["Mean of photos", *(_format_number(value, 4) for value in astuple(report.pixels))]]]


def _format_counts(measures: Measures) -> list[str]:
    ratios = measures.found, measures.precision, measures.recall, measures.f1, measures.iou, measures.dice
    amounts = measures.count_error, measures.fixes_per_100
    return [
        f"{measures.true:,}",
        f"{measures.predicted:,}",
        *map(_format_number, ratios),
        *(_format_number(a, 1) for a in amounts),
    ]


def _format_ap(precision: AveragePrecision | None) -> list[str]:
    return [_format_number(value) for value in (astuple(precision)[:3] if precision else [None] * 3)]


def _format_ap_by_size(precision: AveragePrecision | None) -> list[str]:
    return [_format_number(value) for value in (astuple(precision)[3:] if precision else [None] * 4)]


def _format_number(value: float | None, digits: int = 3) -> str:
    return "–" if value is None else f"{value:.{digits}f}"
