"""Many people editing at once, against `grainmark serve` on loopback, with its workers and the suggestions at work.

python -m benchmarks.together          one machine: 20 people on one photo of 5,000 objects
python -m benchmarks.together --lab    PostgreSQL, Redis and two web processes: 100 people on 20 photos of 1,000
"""

import argparse
import asyncio
import gc
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import numpy as np
import psutil
import uvloop

from benchmarks import seeding
from benchmarks.together_client import Client
from tests.support.server import Server
from tests.support.services import run_services


@dataclass(frozen=True)
class Setting:
    photos: int
    patches: tuple[int, int]  # of 250 objects each
    people_per_photo: int
    rushed_edits: int
    target_ms: int


ONE_MACHINE = Setting(photos=1, patches=(5, 4), people_per_photo=20, rushed_edits=10_000, target_ms=100)
LAB = Setting(photos=20, patches=(2, 2), people_per_photo=5, rushed_edits=0, target_ms=250)
WARM_UP_SECONDS = 5

Teams = dict[Any, list[Client]]  # by photo


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--lab", action="store_true")
    parser.add_argument("--seconds", type=int, default=30, help="of one edit a second each")
    parser.add_argument("--edits", type=int, help="made after that, as fast as the server takes them")
    parser.add_argument("--no-workers", action="store_true", help="as if they were on another machine")
    parser.add_argument("--photos", type=int, help="each with its people")
    options = parser.parse_args()
    setting = LAB if options.lab else ONE_MACHINE
    setting = replace(setting, photos=options.photos or setting.photos)
    edit_count = setting.rushed_edits if options.edits is None else options.edits
    with ExitStack() as stack:
        data, urls = stack.enter_context(tempfile.TemporaryDirectory(prefix="grainmark-together-")), {}
        if options.lab:
            postgres, broker = stack.enter_context(run_services())
            urls = {"DATABASE_URL": postgres.create_database(), "REDIS_URL": broker.url}
        seeding.use_installation(data, **urls)
        workers = ["none" if options.no_workers else "all", *(["none"] if options.lab else [])]
        servers = [stack.enter_context(Server(data, "--workers", each, **urls)) for each in workers]
        teams = seed_database(setting, servers, is_analysed=not options.no_workers)
        stack.callback(lambda: print(*(server.log for server in servers if "Traceback" in server.log), end=""))
        is_met = uvloop.run(run_clients(teams, options.seconds, edit_count, setting.target_ms))
    sys.exit(0 if is_met else 1)


def seed_database(setting: Setting, servers: list[Server], *, is_analysed: bool) -> Teams:
    """Each photo's people are spread over the web processes."""
    from backend.projects.models import Role
    from tests.support.factories import make_user

    project, class_ids = seeding.create_belt_project()
    make_photos = seeding.create_analyzed_photos if is_analysed else seeding.create_outlined_photos
    photos = make_photos(project, setting.photos, *setting.patches)
    classes = [class_ids[name] for name in seeding.draw_tiled_belt(*setting.patches)[2]]
    teams: Teams = {photo: [] for photo in photos}
    for number, server in zip(range(setting.photos * setting.people_per_photo), cycle(servers)):
        photo = photos[number // setting.people_per_photo]
        login = seeding.get_login_headers(make_user(f"labeler{number}", project, Role.LABELER))
        teams[photo].append(Client(server.url, photo.id, classes, login, seed=number))
    return teams


async def run_clients(teams: Teams, seconds: int, edit_count: int, target_ms: int) -> bool:
    clients = [client for team in teams.values() for client in team]
    async with AsyncExitStack() as stack:
        for client in clients:
            await stack.enter_async_context(client.connected())
        gc.freeze()  # or this process would pause for all the clients at once
        await edit_at_working_pace(clients, WARM_UP_SECONDS)
        began = time.perf_counter()
        await edit_at_working_pace(clients, seconds)
        await asyncio.sleep(1)
        p95 = report_delays(teams, began)
        if edit_count:
            await edit_at_full_rate(clients, edit_count)
        return await is_all_accounted_for(teams) and p95 <= target_ms


async def edit_at_working_pace(clients: list[Client], seconds: int) -> None:
    """Each client points and edits once in every second, at a random moment of it."""
    began = time.perf_counter()

    async def work(client: Client) -> None:
        for second in range(seconds):
            await asyncio.sleep(began + second + client.chance.random() - time.perf_counter())
            await client.point()
            await client.edit()

    psutil.cpu_percent()
    await asyncio.gather(*map(work, clients))
    taken = time.perf_counter() - began
    print(f"{seconds * len(clients):,} edits in {taken:.1f} s, with the machine {psutil.cpu_percent():.0f}% busy")


def report_delays(teams: Teams, since: float) -> float:
    delays = [
        1000 * (max(other.heard.get(edit_id, np.inf) for other in team if other is not client) - sent_at)
        for team in teams.values()
        for client in team
        for edit_id, sent_at in client.saved.items()
        if sent_at >= since
    ]
    median, p95, p99, longest = np.percentile(delays, [50, 95, 99, 100], method="higher")
    print(f"From sending each of the last {len(delays):,} until all others on the photo have it:")
    print(f"  median {median:.0f} ms, p95 {p95:.0f} ms, p99 {p99:.0f} ms, longest {longest:.0f} ms")
    return p95


async def edit_at_full_rate(clients: list[Client], edit_count: int) -> None:
    """One edit in twenty is sent twice at once, as by two tabs."""
    turns = iter(range(edit_count))

    async def work(client: Client) -> None:
        for turn in turns:
            await client.edit(copies=2 if turn % 20 == 0 else 1)

    began = time.perf_counter()
    await asyncio.gather(*map(work, clients))
    seconds = time.perf_counter() - began
    print(f"{edit_count:,} edits flat out: {seconds:.0f} s, {edit_count / seconds:.0f} a second")


async def is_all_accounted_for(teams: Teams) -> bool:
    await asyncio.sleep(1)
    statuses = sum((client.statuses for team in teams.values() for client in team), Counter[int]())
    faults = Counter({"5xx": sum(count for status, count in statuses.items() if status >= 500)})
    for photo, team in teams.items():
        faults.update(count_edit_errors(photo, team, await team[0].fetch_objects()))
    print(f"Answers by status: {dict(sorted(statuses.items()))}")
    print("  " + ", ".join(f"{name}: {count}" for name, count in faults.items()))
    return not any(faults.values())


def count_edit_errors(photo: Any, team: list[Client], stored: dict[str, dict[str, Any]]) -> dict[str, int]:
    logged = list(photo.edits.filter(revision__gt=1).values_list("uuid", "change_count"))
    times_logged = Counter(str(edit_id) for edit_id, _ in logged)
    saved = {edit_id for client in team for edit_id in client.saved}
    # Each change raises one version by one, so a doubled or lost change shows in the sum.
    versions = sum(each["version"] for each in stored.values()) - photo.edits.get(revision=1).change_count
    return {
        "lost": len(saved - times_logged.keys()),
        "doubled": times_logged.total() - len(saved & times_logged.keys()),
        "versions astray": abs(versions - sum(count for _, count in logged)),
        "events missed": sum(len(saved - client.heard.keys()) for client in team),
        "clients that differ from the server": sum(client.objects != stored for client in team),
    }


if __name__ == "__main__":
    main()
