"""Probable quality issues in a photo's objects, each with a reason and a suggested fix. No check runs a model."""

from enum import StrEnum


class IssueKind(StrEnum):
    """In descending priority: an issue that may conceal a rare seed precedes an inaccurate outline."""

    QUARANTINE = "quarantine"
    UNKNOWN = "unknown"
    UNUSUAL = "unusual"
    PHOTO = "photo"
    MISSED = "missed"
    CLASS = "class"
    DOUBLE = "double"
    DOUBTFUL = "doubtful"
    FRAGMENT = "fragment"
    OVERLAP = "overlap"
    EDGE = "edge"


# These kinds only request an inspection of the object, so one confirmation resolves all of them.
LOW_CONFIDENCE_KINDS = (IssueKind.UNKNOWN, IssueKind.UNUSUAL, IssueKind.DOUBTFUL)
