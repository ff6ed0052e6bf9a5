"""Runs all checks on one photo and ranks their issues by priority."""

from collections.abc import Callable
from itertools import chain, groupby

from labeling.checks import IssueKind
from labeling.checks.classes import find_class_issues
from labeling.checks.coverage import find_coverage_issues
from labeling.checks.issues import ClassificationContext, Outlines, QualityIssue
from labeling.checks.shapes import find_shape_issues

MAX_ISSUES_PER_KIND = 300
# Each of these kinds may conceal a rare seed. This many of each come first, so that one kind cannot displace another.
_LEADING_COUNTS = {
    IssueKind.QUARANTINE: 5,
    IssueKind.UNKNOWN: 9,
    IssueKind.UNUSUAL: 5,
    IssueKind.PHOTO: 4,
    IssueKind.MISSED: 8,
    IssueKind.DOUBLE: 3,
}
# Which of an object's issues is shown. A wrong outline also causes class issues, so it takes precedence.
_DISPLAY_PRECEDENCE = [
    IssueKind.QUARANTINE,
    IssueKind.OVERLAP,
    IssueKind.DOUBLE,
    IssueKind.FRAGMENT,
    IssueKind.EDGE,
    IssueKind.CLASS,
    *IssueKind,
]


def find_quality_issues(
    outlines: Outlines,
    context: ClassificationContext | None = None,
    is_dismissed: Callable[[QualityIssue], bool] = lambda _: False,
) -> list[QualityIssue]:
    """Return the issues in descending priority, at most one per object. Fixing or dismissing it reveals the next."""
    found = chain(
        find_shape_issues(outlines),
        find_coverage_issues(outlines),
        find_class_issues(outlines, context) if context else [],
    )
    issues = _rank_issues([issue for issue in found if not is_dismissed(issue)])

    # An object keeps the rank of its highest-priority issue, whichever issue is shown.
    first_rank: dict[int, int] = {}
    for rank, issue in enumerate(issues):
        for row in issue.objects:
            first_rank.setdefault(row, rank)
    shown, explained = {}, set[int]()
    for rank, issue in sorted(enumerate(issues), key=lambda entry: _DISPLAY_PRECEDENCE.index(entry[1].kind)):
        if explained.isdisjoint(issue.objects):
            explained.update(issue.objects)
            shown[min([rank, *(first_rank[row] for row in issue.objects)]), rank] = issue
    return [shown[key] for key in sorted(shown)]


def _rank_issues(issues: list[QualityIssue]) -> list[QualityIssue]:
    kinds = list(IssueKind)
    issues.sort(key=lambda issue: (kinds.index(issue.kind), -issue.severity))
    leading, rest = [], []
    for kind, group in groupby(issues, lambda issue: issue.kind):
        same, count = list(group), _LEADING_COUNTS.get(kind, 0)
        leading += same[:count]
        rest += same[count:MAX_ISSUES_PER_KIND]
    return leading + rest
