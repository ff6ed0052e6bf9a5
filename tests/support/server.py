"""A real `grainmark serve`, for tests and benchmarks."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx

from tests.support import request_counter

ROOT = Path(__file__).resolve().parents[2]


def wait_until(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.1)
    return value


def build_command_environment(data, **extra):
    hidden = ("DJANGO_SETTINGS_MODULE", "DJANGO_ALLOW_ASYNC_UNSAFE", "DATABASE_URL", "REDIS_URL")
    inherited = {name: value for name, value in os.environ.items() if name not in hidden}
    return inherited | {"GRAINMARK_DATA": str(data), "PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": "1"} | extra


def run_grainmark(data, *arguments, **environment):
    """Runs a command to its end."""
    command = [sys.executable, "-m", "backend", *map(str, arguments)]
    return subprocess.run(command, env=build_command_environment(data, **environment), capture_output=True, text=True)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    def __init__(self, data, *options, **environment):
        self.port = find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log_path = Path(data) / f"server-{self.port}.log"
        self.command = [sys.executable, "-m", "backend", "serve", "--port", str(self.port), *options]
        self.environment = build_command_environment(data, **environment)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()

    @property
    def log(self):
        return self.log_path.read_text()

    def start(self):
        self.log_path.parent.mkdir(parents=True, exist_ok=True)
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(self.command, env=self.environment, stdout=log, stderr=log)
        wait_until(self._is_ready, 120)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(30)

    def kill(self):
        self.stop(signal.SIGKILL)

    def _is_ready(self):
        assert self.process.poll() is None, self.log
        try:
            return httpx.get(f"{self.url}/healthz", timeout=30, trust_env=False, verify=False).status_code == 200
        except httpx.TransportError:
            return False


class CountingServer(Server):
    """A server that reports its requests in flight."""

    def __init__(self, *arguments, **environment):
        super().__init__(*arguments, **environment)
        self.command[2] = request_counter.__name__

    def count_requests(self):
        url = self.url + request_counter.REQUEST_COUNT_PATH
        return httpx.get(url, timeout=30, trust_env=False, verify=False).raise_for_status().json()
