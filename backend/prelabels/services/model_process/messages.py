"""The messages between the web process and its model process."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class RequestQueue(StrEnum):
    """Requests in one queue run sequentially, and independently of the other queue."""

    QUICK = "quick"
    SLOW = "slow"


@dataclass(frozen=True)
class ModelRequest:
    request_id: int
    queue: RequestQueue
    function: str  # "module:name"; called with `arguments` and `progress=`
    arguments: tuple[Any, ...]
    expires_at: float  # Unix time at which the caller times out


@dataclass(frozen=True)
class CancelRequest:
    """Cancels a request. A running request stops at its next progress report."""

    request_id: int


@dataclass(frozen=True)
class StatusMessage:
    queue: RequestQueue
    message: str


@dataclass(frozen=True)
class ModelResponse:
    request_id: int
    value: Any = None
    error: Exception | None = None
