"""Publishes events when the transaction commits. A lost event loses no data."""

from collections.abc import Iterable
from typing import Any

from asgiref.sync import async_to_sync
from django.conf import settings
from django.db import transaction

from backend.core.db.bulk import insert_rows
from backend.core.json import dumps
from backend.core.models import Announcement
from backend.core.realtime import dispatcher


def get_photo_group(photo_id: int) -> str:
    return f"photo-{photo_id}"


def get_project_group(project_id: int) -> str:
    return f"project-{project_id}"


def get_user_group(user_id: int) -> str:
    return f"user-{user_id}"


def publish_event(group: str, event: dict[str, Any]) -> None:
    """Send `event`, which has a "type" key, to every socket in `group`."""
    publish_events([(group, event)])


def publish_events(events: Iterable[tuple[str, dict[str, Any]]]) -> None:
    """Send each (group, event) pair of `events`."""
    _send_on_commit([(group, {"type": "forward", "text": dumps(event).decode()}) for group, event in events])


def publish_project_change(project_id: int, topic: str) -> None:
    """Notify the project's open pages to refresh the elements that show `topic`."""
    publish_event(get_project_group(project_id), {"type": "changed", "topic": topic})


def recheck_access(*groups: str) -> None:
    """Make each socket in `groups` repeat its authorization check."""
    _send_on_commit([(group, {"type": "recheck"}) for group in groups])


def _send_on_commit(messages: list[tuple[str, dict[str, Any]]]) -> None:
    if not messages:
        return
    if loop := dispatcher.web_loop:
        transaction.on_commit(lambda: loop.call_soon_threadsafe(_enqueue_messages, messages), robust=True)
    elif settings.REDIS_URL:
        transaction.on_commit(lambda: async_to_sync(dispatcher.send_to_channel_layer)(messages), robust=True)
    else:
        insert_rows(Announcement, ["group", "message"], messages)


def _enqueue_messages(messages: list[tuple[str, dict[str, Any]]]) -> None:
    for group, message in messages:
        dispatcher.enqueue_message(group, message)
