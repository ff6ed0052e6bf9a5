"""A throwaway installation, used from outside through its commands and REST."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support.server import Server, run_grainmark

PASSWORD = "for a benchmark"


@contextmanager
def run_server(workers: str, **environment: str) -> Iterator[tuple[Path, httpx.Client]]:
    """The data folder, and an admin's client."""
    with tempfile.TemporaryDirectory() as data:
        run_grainmark(data, "user", "add", "admin", "--admin", GRAINMARK_PASSWORD=PASSWORD, **environment)
        token = run_grainmark(data, "user", "token", "admin", **environment).stdout.strip()
        with Server(data, "--workers", workers, **environment) as server:
            headers = {"Authorization": f"Token {token}"}
            yield Path(data), httpx.Client(base_url=server.url, headers=headers, timeout=600, trust_env=False)


def create_project(api: httpx.Client, name: str) -> str:
    return api.post("/api/projects/", json={"name": name}).raise_for_status().json()["slug"]


def upload_photo(api: httpx.Client, project: str, content: bytes, *, prelabel: bool, name: str = "belt.jpg") -> int:
    """The photo's id; of a zip, the first one's."""
    fields = {"prelabel": str(prelabel).lower()}
    answer = api.post(f"/api/projects/{project}/photos/upload/", files={"file": (name, content)}, data=fields)
    return answer.raise_for_status().json()["results"][0]["photo"]


def count_jobs(api: httpx.Client, project: str, state: str) -> int:
    """How many of the project's pre-labels are in this state."""
    query = {"project": project, "kind": "prelabel", "state": state, "page_size": "1"}
    return api.get("/api/jobs/", params=query).raise_for_status().json()["count"]


def make_distinct_copy(content: bytes, number: int) -> bytes:
    """The same pixels under another hash."""
    return content + str(number).encode()
