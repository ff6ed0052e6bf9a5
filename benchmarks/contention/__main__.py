"""An edit's delay beside each big job, on SQLite: python -m benchmarks.contention [--small] [SCENARIO ...]"""

import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from uuid import uuid4

import click
import httpx

from benchmarks.seeding import use_installation
from tests.support.server import Server, wait_until

EDIT_INTERVAL_SECONDS = 0.1
HEADER = "Job", "Request, s", "Longest hold, CPU s", "Longest hold, s", "Median edit, ms", "Slowest edit, ms", "Failed"


class Editor:
    """Reshapes one object again and again."""

    def __init__(self, api: httpx.Client, photo_id: int) -> None:
        self.api, self.url = api, f"/api/photos/{photo_id}/edits/"
        self.object_id, self.version = str(uuid4()), 0

    def send_edit(self) -> float | None:
        """Return the delay in seconds, or None if the edit failed."""
        geometry = [[[[10, 10], [50, 10], [10, 40 + self.version % 2]]]]
        change = {"op": "update" if self.version else "create", "object": self.object_id, "version": self.version}
        start = time.perf_counter()
        response = self.api.post(self.url, json={"id": str(uuid4()), "changes": [change | {"geometry": geometry}]})
        self.version += response.is_success
        return time.perf_counter() - start if response.is_success else None

    def edit_until(self, stopped: threading.Event) -> list[float | None]:
        delays = [self.send_edit()]
        while not stopped.wait(EDIT_INTERVAL_SECONDS):
            delays.append(self.send_edit())
        return delays


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def measure_step(title: str, step: Callable[[], object], editor: Editor, log_path: Path) -> None:
    log_path.write_text("")
    stopped = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        editing, start = pool.submit(editor.edit_until, stopped), time.perf_counter()
        try:
            result = step()
        finally:
            seconds = time.perf_counter() - start
            stopped.set()
    delays = [1000 * delay for delay in editing.result() if delay is not None]
    holds = [map(float, line.split()) for line in log_path.read_text().splitlines()]
    cpu_seconds, wall_seconds = map(max, zip(*holds, strict=True))
    print_row(
        title + (result if isinstance(result, str) else ""),
        *(f"{value:.2f}" for value in (seconds, cpu_seconds, wall_seconds)),
        *(f"{summarize(delays):,.0f}" if delays else "" for summarize in (statistics.median, max)),
        len(editing.result()) - len(delays),
    )


def run_scenarios(data_directory: Path, scale: float, names: tuple[str, ...]) -> None:
    use_installation(data_directory)
    from backend.accounts.models import SYSTEM
    from backend.accounts.services.users import create_token
    from backend.jobs.models import Job, Queue
    from backend.projects.services.projects import create_project
    from benchmarks.contention.base import LOG_NAME
    from benchmarks.contention.scenarios import SCENARIOS, Scenario
    from tests.support.factories import make_photo, make_user

    def connect(username: str) -> httpx.Client:
        token = create_token(user=make_user(username, admin=True), name="benchmark")
        headers = {"Authorization": f"Token {token}"}
        return httpx.Client(base_url=server.url, headers=headers, timeout=600, trust_env=False)

    quick_jobs = Job.objects.filter(queue=Queue.QUICK, state__in=Job.UNFINISHED)
    with Server(data_directory, "--workers", "quick", DJANGO_SETTINGS_MODULE=f"{__package__}.settings") as server:
        api, editor = connect("loader"), Editor(connect("editor"), make_photo(create_project(user=SYSTEM, name="B")).id)
        measure = partial(measure_step, editor=editor, log_path=data_directory / LOG_NAME)
        editor.send_edit()
        wait_until(lambda: not quick_jobs.exists())
        print_row(*HEADER)
        print_row(*["---"] * len(HEADER))
        measure("None", partial(time.sleep, 2))
        for get_steps in (each for each in SCENARIOS if not names or each.__name__ in names):
            project = create_project(user=SYSTEM, name=get_steps.__name__)
            for title, step in get_steps(Scenario(api, project, scale)):
                measure(title, step)
            quick_jobs.filter(state=Job.State.WAITING).delete()


@click.command()
@click.option("--small", is_flag=True, help="A twentieth of each size, to see that it runs.")
@click.argument("scenarios", nargs=-1)
def main(small: bool, scenarios: tuple[str, ...]) -> None:
    """SCENARIOS are names of functions in scenarios.py. Default: all."""
    with tempfile.TemporaryDirectory() as data_directory:
        run_scenarios(Path(data_directory), 0.05 if small else 1, scenarios)


if __name__ == "__main__":
    main()
