"""A stand-in for the editor: the same login, requests and socket, without a browser."""

import asyncio
import random
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from uuid import uuid4

import aiohttp
import orjson
from shapely.affinity import translate

from labeling.packing import pack, unpack

MAX_TRIES = 20


class Client:
    def __init__(self, url: str, photo_id: int, classes: list[int], login: dict[str, str], seed: int) -> None:
        """`classes` has the true class of each of the photo's objects."""
        self.chance = random.Random(seed)
        self.url, self.photo_id, self.classes, self.login = url, photo_id, classes, login
        self.objects: dict[str, dict[str, Any]] = {}  # as first loaded, and then from the socket alone
        self.saved: dict[str, float] = {}  # when each edit that the server took was sent
        self.heard: dict[str, float] = {}  # when each edit came over the socket
        self.statuses = Counter[int]()
        self._early: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        # The server drops a connection that has been idle for 5 s.
        connector = aiohttp.TCPConnector(keepalive_timeout=2)
        async with (
            aiohttp.ClientSession(self.url, headers=self.login, connector=connector) as self.http,
            self.http.ws_connect(f"/ws/photos/{self.photo_id}/") as self.socket,
        ):
            self.objects = await self.fetch_objects()
            self.targets = list(zip(self.objects, self.classes, strict=True))
            listening = asyncio.create_task(self._listen())
            yield
            listening.cancel()

    async def fetch_objects(self) -> dict[str, dict[str, Any]]:
        async with self.http.get(f"/api/photos/{self.photo_id}/objects/?geometry=packed&since=0") as response:
            return {each["id"]: each for each in orjson.loads(await response.read())["objects"]}

    async def edit(self, copies: int = 1) -> None:
        """Saves one edit. After a conflict it makes another."""
        for _ in range(MAX_TRIES):
            body: dict[str, Any] = {"id": str(uuid4()), "changes": [self._change()]}
            sent_at = time.perf_counter()
            statuses = await asyncio.gather(*(self._post(body) for _ in range(copies)))
            self.statuses.update(statuses)
            if min(statuses) in (200, 201):
                self.saved[body["id"]] = sent_at
                return
        raise RuntimeError(f"The server keeps refusing edits, with status {statuses[0]}.")

    async def point(self) -> None:
        cursor = [self.chance.randrange(3000), self.chance.randrange(3000)]
        await self.socket.send_json({"type": "presence", "cursor": cursor})

    async def _post(self, body: dict[str, Any]) -> int:
        async with self.http.post(f"/api/photos/{self.photo_id}/edits/?geometry=packed", json=body) as response:
            await response.read()
            return response.status

    def _change(self) -> dict[str, Any]:
        """Half are names, a third outlines, and the rest additions and deletions."""
        (object_id, true_class), draw = self.chance.choice(self.targets), self.chance.random()
        target = self.objects[object_id]
        base = {"object": object_id, "version": target["version"]}
        if target["deleted"]:
            return {"op": "restore", **base}
        if draw < 0.5:
            return {"op": "update", **base, "class": true_class}
        if draw < 0.92:
            moved = pack(translate(unpack(target["geometry"]), self.chance.uniform(-1, 1), self.chance.uniform(-1, 1)))
            return ({"op": "update", **base} if draw < 0.83 else {"op": "create"}) | {"geometry": moved}
        return {"op": "delete", **base}

    async def _listen(self) -> None:
        async for message in self.socket:
            event = orjson.loads(message.data)
            if event["type"] == "edit":
                self.heard[event["edit"]] = time.perf_counter()
                for change in event["changes"]:
                    self._receive(change)

    def _receive(self, change: dict[str, Any]) -> None:
        """Events may overtake each other, so a change waits for the version that it builds on."""
        known, early = self.objects.setdefault(change["id"], {"version": 0}), self._early[change["id"]]
        early[change["version"]] = change
        while known["version"] + 1 in early:
            known.update(early.pop(known["version"] + 1))
