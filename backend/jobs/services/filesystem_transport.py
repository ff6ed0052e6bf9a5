"""Kombu's filesystem transport with atomic writes, since reading a partial message would crash the worker."""

from pathlib import Path
from typing import Any
from uuid import uuid4

from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    # Without fanout, the routing table stays in memory and out of a shared file.
    supports_fanout = False
    get_table = virtual.Channel.get_table

    def _put(self, queue: str, message: dict[str, Any], **options: Any) -> None:  # type: ignore[override]
        draft = Path(self.data_folder_out, uuid4().hex)
        try:
            draft.write_text(dumps(message))
            draft.rename(f"{draft}.{queue}.msg")
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        try:
            return super()._get(queue)
        except ValueError:  # an empty file, after a power failure
            return self._get(queue)


class Transport(filesystem.Transport):
    Channel = Channel
