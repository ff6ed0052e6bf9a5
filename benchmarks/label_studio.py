"""Label Studio as a baseline: a throwaway server on loopback, with its telemetry and version check off.

It is installed apart from this project. GRAINMARK_LABEL_STUDIO names its virtual environment.
"""

import os
import secrets
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from tests.support.server import find_free_port, wait_until

START_LIMIT_S = 240
KEEP_TO_ITSELF = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}


@dataclass(frozen=True)
class LabelStudio:
    url: str
    token: str
    password: str
    email: str = "labeler@example.com"

    def api(self, method: str, path: str, json: Any = None, **options: Any) -> httpx.Response:
        headers = {"Authorization": f"Token {self.token}"}
        response = httpx.request(method, self.url + path, json=json, headers=headers, timeout=600, **options)
        return response.raise_for_status()


@contextmanager
def run_label_studio(folder: Path | None = None) -> Iterator[LabelStudio]:
    """With its data in `folder`, if that is to be kept."""
    program = Path(os.environ.get("GRAINMARK_LABEL_STUDIO", "")) / "bin" / "label-studio"
    if not program.is_file():
        raise SystemExit("Cannot run: set GRAINMARK_LABEL_STUDIO to a virtual environment that has label-studio.")
    port = find_free_port()
    server = LabelStudio(f"http://127.0.0.1:{port}", token=secrets.token_hex(20), password=secrets.token_hex(8))
    with tempfile.TemporaryDirectory() as scratch:
        data = str(folder or scratch)
        command = [str(program), "start", "--no-browser", "--enable-legacy-api-token", f"--data-dir={data}"]
        command += ["--internal-host=127.0.0.1", f"--port={port}", f"--username={server.email}"]
        command += [f"--password={server.password}", f"--user-token={server.token}"]
        settings = {"PATH": os.environ["PATH"], "HOME": data, "LABEL_STUDIO_BASE_DATA_DIR": data, **KEEP_TO_ITSELF}
        process = subprocess.Popen(
            command, env=settings, cwd=data, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        try:
            wait_until(lambda: _is_up(server, process), START_LIMIT_S)
            yield server
        finally:
            process.terminate()
            process.wait()


def _is_up(server: LabelStudio, process: subprocess.Popen[bytes]) -> bool:
    if process.poll() is not None:
        raise SystemExit("Label Studio did not start.")
    with suppress(httpx.TransportError):
        return httpx.get(f"{server.url}/health", timeout=60, trust_env=False, verify=False).is_success
    return False
