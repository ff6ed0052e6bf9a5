"""Exceptions that services raise. Pages, the REST API and commands each convert them to their own error format."""

from typing import Any


class ServiceError(Exception):
    """An expected failure. `detail` is shown to the user, and `extra` is added to the JSON body."""

    status = 400
    code = "invalid"

    def __init__(self, detail: str, *, code: str | None = None, **extra: Any) -> None:
        super().__init__(detail)
        self.code = code or self.code
        self.extra = extra


class Forbidden(ServiceError):
    status = 403
    code = "forbidden"


class NotFound(ServiceError):
    status = 404
    code = "not_found"


class Conflict(ServiceError):
    status = 409
    code = "conflict"


class TooLarge(ServiceError):
    status = 413
    code = "too_large"


class Locked(ServiceError):
    status = 423
    code = "locked"


class DiskFull(ServiceError):
    status = 507
    code = "disk_full"


class Unavailable(ServiceError):
    status = 503
    code = "unavailable"


class Busy(Unavailable):
    """A temporary overload: the same request can be retried."""

    code = "busy"
