"""A whole installation of real processes, used only from outside: commands, REST and sockets."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from uuid import uuid4

import httpx
import psutil
from websockets.sync.client import connect

from tests.support.factories import PASSWORD, encode_image
from tests.support.server import Server, build_command_environment, run_grainmark, wait_until


class Lab(ExitStack):
    def __init__(self, data, **environment):
        super().__init__()
        self.data, self.environment = data, environment

    def run(self, *arguments):
        return run_grainmark(self.data, *arguments, GRAINMARK_PASSWORD=PASSWORD, **self.environment)

    def add_admin(self):
        added = self.run("user", "add", "admin", "--admin")
        assert added.returncode == 0, added.stderr

    def serve(self, workers="none"):
        return self.enter_context(Server(self.data, "--workers", workers, **self.environment))

    def start_worker(self, queue, *prefix):
        command = [*prefix, sys.executable, "-m", "backend", "worker", queue]
        worker = subprocess.Popen(command, env=build_command_environment(self.data, **self.environment))
        self.callback(lambda: (worker.kill(), worker.wait()))
        return worker


class Admin:
    """Logged in to one web process, with a project named Wheat."""

    def __init__(self, server):
        self.server = server
        self.http = httpx.Client(base_url=server.url, timeout=60, trust_env=False)
        csrf = self.http.get("/login/").cookies["csrftoken"]
        self.http.post("/login/", data={"username": "admin", "password": PASSWORD, "csrfmiddlewaretoken": csrf})
        self.http.headers["X-CSRFToken"] = self.http.cookies["csrftoken"]
        if not self.get("/api/projects/")["results"]:
            self.post("/api/projects/", name="Wheat")

    def get(self, path):
        return self.http.get(path).raise_for_status().json()

    def post(self, path, **body):
        response = self.http.post(path, json=body)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def try_upload(self, content=None, prelabel=False, project="wheat"):
        files, fields = {"file": ("belt.jpg", content or encode_image())}, {"prelabel": json.dumps(prelabel)}
        return self.http.post(f"/api/projects/{project}/photos/upload/", files=files, data=fields)

    def upload(self, *arguments, **options):
        return self.try_upload(*arguments, **options).raise_for_status().json()["results"][0]["photo"]

    def try_edit(self, photo, edit):
        return self.http.post(f"/api/photos/{photo}/edits/", json=edit)

    def draw(self, photo):
        edit = make_triangle_edit()
        self.try_edit(photo, edit).raise_for_status()
        return edit

    def objects(self, photo):
        return self.get(f"/api/photos/{photo}/objects/")["objects"]

    def approve(self, photo):
        """Waits for the comparison, confirms each flagged object singly, and approves."""
        path = f"/api/photos/{photo}"

        def try_approval():
            body = {"revision": self.get(f"{path}/")["revision"], "reason": "Looked at every seed"}
            response = self.http.post(f"{path}/approve/", json=body)
            if response.is_success:
                return True
            assert response.json()["code"] in ("comparing", "flagged"), response.text
            versions = {each["id"]: each["version"] for each in self.objects(photo)}
            for object_id in response.json().get("objects", []):
                change = {"op": "update", "object": object_id, "version": versions[object_id], "confirmed": True}
                self.post(f"{path}/edits/", id=str(uuid4()), changes=[change])

        wait_until(try_approval, 180)

    def prelabel_job(self, photo, project="wheat"):
        return self.get(f"/api/jobs/?project={project}&photo={photo}&kind=prelabel")["results"][0]

    def wait_for_prelabel(self, photo, *states, seconds=180):
        return wait_until(lambda: (job := self.prelabel_job(photo))["state"] in states and job, seconds)

    def socket(self, photo):
        login = {"Cookie": f"sessionid={self.http.cookies['sessionid']}"}
        return connect(f"ws://127.0.0.1:{self.server.port}/ws/photos/{photo}/", additional_headers=login, proxy=None)


def make_triangle_edit():
    change = {"op": "create", "object": str(uuid4()), "geometry": [[[[10, 10], [50, 10], [10, 40]]]]}
    return {"id": str(uuid4()), "changes": [change]}


def receive_event(socket, is_wanted, seconds=60):
    deadline = time.monotonic() + seconds
    while not is_wanted(event := json.loads(socket.recv(deadline - time.monotonic()))):
        pass
    return event


def get_child_processes(server):
    return [child for child in psutil.Process(server.process.pid).children() if is_alive(child)]


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
