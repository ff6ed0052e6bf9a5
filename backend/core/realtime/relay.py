"""Relays other processes' events from the database, since the in-memory channel layer is local to one process."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from asgiref.sync import sync_to_async
from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from backend.core.db.prepared import prepare_query
from backend.core.lifespan import run_periodically
from backend.core.models import Announcement
from backend.core.realtime.dispatcher import enqueue_message

POLL_SECONDS = 0.1
# Older events were made while nobody was connected.
MAX_AGE = timedelta(seconds=30)


async def run_relay_loop() -> None:
    if not settings.REDIS_URL:
        await run_periodically(_relay_events, POLL_SECONDS)


async def _relay_events() -> None:
    for announcement in await _pop_pending_events():
        enqueue_message(announcement.group, announcement.message)


# A dedicated thread, so that polling reuses one connection and never queues behind other work.
@sync_to_async(thread_sensitive=False, executor=ThreadPoolExecutor(1))
def _pop_pending_events() -> list[Announcement]:
    pending = _select_oldest_events()
    if pending:
        Announcement.objects.filter(id__in=[announcement.id for announcement in pending]).delete()
    return [announcement for announcement in pending if announcement.created_at > timezone.now() - MAX_AGE]


@prepare_query
def _select_oldest_events() -> QuerySet[Announcement]:
    return Announcement.objects.order_by("id")[:900]
