"""Rate-limits password attempts. They are counted in the database, so that all web processes share the limits."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db.models import Count, Q
from django.utils import timezone

from backend.accounts.models import PasswordAttempt
from backend.core.exceptions import ServiceError

WINDOW_MINUTES = 10
# The lowest limit is per name and address, so that failures from one address do not lock the user out at another.
MAX_FAILURES = {"both": 10, "name": 50, "address": 200}


class Throttled(ServiceError):
    status = 429
    code = "throttled"


@contextmanager
def throttle_password_attempt(name: str, address: str) -> Iterator[None]:
    """Record a failure unless the block succeeds. Use it outside a transaction, which would roll the record back."""
    name = _normalize_name(name)
    PasswordAttempt.objects.filter(created_at__lt=timezone.now() - timedelta(minutes=WINDOW_MINUTES)).delete()
    # Recorded first, so that concurrent attempts count against each other.
    attempt = PasswordAttempt.objects.create(name=name, address=address)
    scopes = {"both": Q(name=name, address=address), "name": Q(name=name), "address": Q(address=address)}
    counts = PasswordAttempt.objects.aggregate(**{f"{key}_count": Count("id", filter=q) for key, q in scopes.items()})
    if any(counts[f"{scope}_count"] > limit for scope, limit in MAX_FAILURES.items()):
        attempt.delete()
        raise Throttled(f"Too many wrong passwords. Wait {WINDOW_MINUTES} minutes, or ask an admin to reset yours.")
    yield
    PasswordAttempt.objects.filter(scopes["both"]).delete()


def clear_failed_attempts(name: str) -> None:
    PasswordAttempt.objects.filter(name=_normalize_name(name)).delete()


def _normalize_name(name: str) -> str:
    return name.casefold()[:150]
