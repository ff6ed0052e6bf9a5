"""The image's entry point and the proxy's configuration, run directly: the tests need no Docker engine."""

import json
import logging
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from backend.core.log_formatting import JsonLinesFormatter
from tests.operations.lab import Admin
from tests.support.factories import PASSWORD
from tests.support.server import ROOT, Server, build_command_environment, find_free_port, wait_until
from tests.support.services import Redis

ENTRYPOINT = ROOT / "docker" / "entrypoint"
BEHIND_TLS = {"GRAINMARK_HTTPS": "true", "GRAINMARK_HOSTS": "localhost"}


def test_django_finds_no_fault_behind_tls(tmp_path):
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    result = subprocess.run(
        command, env=build_command_environment(tmp_path, **BEHIND_TLS), capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


def test_entry_point_serves_through_the_proxy_with_generated_secrets(services, tmp_path, request):
    if not shutil.which("caddy"):
        pytest.skip("Caddy is missing: install it (apt install caddy)")
    postgres, data = services[0], tmp_path / "data"
    postgres.create_database("grainmark")
    variables = {"GRAINMARK_SECRETS": str(tmp_path), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    subprocess.run([ENTRYPOINT, "make-secrets"], env=variables, check=True)
    broker = Redis("--requirepass", (tmp_path / "redis").read_text().strip())
    broker.start()
    request.addfinalizer(broker.stop)
    variables |= {"POSTGRES_ADDRESS": f"127.0.0.1:{postgres.port}", "REDIS_ADDRESS": f"127.0.0.1:{broker.port}"}
    server = Server(data, "--workers", "quick", **variables, **BEHIND_TLS, GRAINMARK_PASSWORD=PASSWORD)
    server.command[:3] = [ENTRYPOINT]

    port = find_free_port()
    ports = f"admin off\n\tdefault_bind 127.0.0.1\n\thttps_port {port}\n\thttp_port {find_free_port()}"
    (tmp_path / "Caddyfile").write_text((ROOT / "docker" / "Caddyfile").read_text().replace("admin off", ports))
    home = {"HOME": str(tmp_path), "PATH": os.environ["PATH"], "GRAINMARK_UPSTREAM": f"127.0.0.1:{server.port}"}
    proxy = subprocess.Popen(["caddy", "run"], cwd=tmp_path, env=home)
    request.addfinalizer(lambda: (proxy.kill(), proxy.wait()))

    with server, httpx.Client(base_url=f"https://localhost:{port}", verify=False, trust_env=False) as browser:
        assert "one-time link: https://localhost/" in server.log
        subprocess.run([ENTRYPOINT, "user", "add", "admin", "--admin"], env=server.environment, check=True)
        wait_until(lambda: list(tmp_path.rglob("localhost.crt")))
        login = {
            "username": "admin",
            "password": PASSWORD,
            "csrfmiddlewaretoken": browser.get("/login/").cookies["csrftoken"],
        }
        response = browser.post("/login/", data=login, headers={"Origin": f"https://localhost:{port}"})
        assert re.search("sessionid=[^,]*,[^,]*Secure", response.headers["Set-Cookie"])
        assert "max-age" in response.headers["Strict-Transport-Security"]
        assert wait_until(lambda: browser.get("/api/server/").json()["workers"])
        assert not (data / "grainmark.sqlite3").exists()


def test_server_refuses_oversized_anonymous_and_cross_site_requests(new_lab):
    lab = new_lab("one machine")
    lab.add_admin()
    admin = Admin(lab.serve())
    photo = admin.upload()
    edits = f"/api/photos/{photo}/edits/"
    assert admin.http.post(edits, content=(bytes(2**20) for _ in range(65))).status_code == 413
    assert httpx.post(admin.server.url + edits, files={"file": bytes(2**21)}).status_code == 401
    assert admin.http.post(edits, json={}, headers={"X-CSRFToken": ""}).json()["code"] == "csrf"
    assert "default-src 'self'" in admin.http.get("/").headers["Content-Security-Policy"]
    login = {"Cookie": f"sessionid={admin.http.cookies['sessionid']}"}
    with pytest.raises(InvalidStatus, match="403"):
        url = f"ws://127.0.0.1:{admin.server.port}/ws/photos/{photo}/"
        connect(url, additional_headers=login, origin="http://other.example", proxy=None)


def test_logs_are_json_without_secrets():
    message = "Failed: /invitations/0123456789abcdef0123/ on redis://:hunter2@redis:6379/0"
    line = json.loads(
        JsonLinesFormatter().format(logging.makeLogRecord({"msg": message, "levelname": "ERROR", "job": 7}))
    )
    assert (line["level"], line["job"]) == ("ERROR", 7)
    assert line["message"] == "Failed: /invitations/***/ on redis://***@redis:6379/0"
