"""Formats log records as JSON Lines, with secrets redacted."""

import logging
import re

from pythonjsonlogger.json import JsonFormatter

# The password in a server's URL, and the token in a one-time link.
_SECRET_PATTERN = re.compile(r"(?<=://)[^/@\s\"]*:[^/@\s\"]*(?=@)|(?<=/first-admin/)\w+|(?<=/invitations/)\w{20,}")


def redact_secrets(text: str) -> str:
    """Return `text` with URL passwords and one-time link tokens replaced by "***"."""
    return _SECRET_PATTERN.sub("***", text)


class JsonLinesFormatter(JsonFormatter):
    def __init__(self) -> None:
        names = {"levelname": "level", "name": "logger"}
        super().__init__("%(levelname)s %(name)s %(process)s %(message)s", rename_fields=names, timestamp="time")

    def format(self, record: logging.LogRecord) -> str:
        # Django attaches the whole request, and Celery the whole message.
        for name in ("request", "data"):
            vars(record).pop(name, None)
        return redact_secrets(super().format(record))
