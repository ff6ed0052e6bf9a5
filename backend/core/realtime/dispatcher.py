"""Transfers events between a web process and the channel layer, and dispatches them to the process's sockets.

The process subscribes once, and sends all pending events as one message. A channel per socket, or a Redis round trip
per event, would cost more than the edit itself.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

from channels.layers import get_channel_layer

from backend.core.lifespan import run_periodically

Message = dict[str, Any]
Event = tuple[str, Message]  # the target group and the message
MessageQueue = asyncio.Queue[Message]

_WEB_PROCESSES = "web"
# A full queue drops events, and browsers resynchronize at their next heartbeat.
_SOCKET_QUEUE_SIZE, _OUTGOING_QUEUE_SIZE = 1000, 10_000
_RENEW_SECONDS = 10  # membership of a group expires

logger = logging.getLogger(__name__)
web_loop: asyncio.AbstractEventLoop | None = None  # while this process serves
_queues_by_group: defaultdict[str, set[MessageQueue]] = defaultdict(set)
_outgoing_queue = asyncio.Queue[Event](_OUTGOING_QUEUE_SIZE)


def enqueue_message(group: str, message: Message) -> None:
    """Queue `message` for `group` without blocking, so that a slow Redis delays no edit. Call it on `web_loop`."""
    with suppress(asyncio.QueueFull):
        _outgoing_queue.put_nowait((group, message))


async def send_to_channel_layer(events: list[Event]) -> None:
    await get_channel_layer().group_send(_WEB_PROCESSES, {"type": "events", "events": events})


@contextmanager
def subscribe_to_groups(groups: Iterable[str]) -> Iterator[MessageQueue]:
    """Yield a queue that receives the messages of `groups` until the block exits."""
    queue, unique_groups = MessageQueue(_SOCKET_QUEUE_SIZE), set(groups)
    for group in unique_groups:
        _queues_by_group[group].add(queue)
    try:
        yield queue
    finally:
        for group in unique_groups:
            _queues_by_group[group].remove(queue)
            if not _queues_by_group[group]:
                del _queues_by_group[group]


async def run_publish_loop() -> None:
    global web_loop
    web_loop = asyncio.get_running_loop()
    try:
        while True:
            events = [
                await _outgoing_queue.get(),
                *(_outgoing_queue.get_nowait() for _ in range(_outgoing_queue.qsize())),
            ]
            try:
                await send_to_channel_layer(events)
            except Exception as error:
                logger.warning("Events were lost, and browsers will catch up by themselves: %s", error)
    finally:
        web_loop = None


async def run_delivery_loop() -> None:
    layer, channel = get_channel_layer(), f"{_WEB_PROCESSES}.{uuid4().hex}"

    async def deliver_events() -> None:
        for group, message in (await layer.receive(channel))["events"]:
            for queue in _queues_by_group.get(group, ()):
                with suppress(asyncio.QueueFull):
                    queue.put_nowait(message)

    # In this order: listening creates the channel that is to join the group.
    await asyncio.gather(
        run_periodically(deliver_events, 0),
        run_periodically(lambda: layer.group_add(_WEB_PROCESSES, channel), _RENEW_SECONDS),
    )
