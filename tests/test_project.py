"""The project as a whole: its package, its migrations and its published schema."""

import os
import re
import subprocess
import sys

import httpx
import pytest
from django.core.management import call_command

from tests.support.server import ROOT, Server, build_command_environment


@pytest.mark.django_db
def test_models_and_migrations_agree():
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)


@pytest.mark.django_db
def test_openapi_schema_is_valid_and_describes_every_route(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/photos/{photo_id}/edits/" in (tmp_path / "schema.yaml").read_text()


@pytest.mark.slow
def test_web_process_imports_no_model_library(tmp_path):
    code = "import sys, backend.asgi, backend.urls; print(*{'torch', 'transformers', 'sklearn'} & set(sys.modules))"
    result = subprocess.run([sys.executable, "-c", code], env=build_command_environment(tmp_path), capture_output=True)
    assert (result.stdout.strip(), result.stderr) == (b"", b"")


@pytest.mark.slow
def test_wheel_serves_pages_and_static_files_outside_the_checkout(tmp_path, monkeypatch):
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, ROOT], check=True)
    assert os.access(site / "bin" / "grainmark", os.X_OK)
    monkeypatch.chdir(tmp_path)
    script = "from labeling.models import belt_network as m; m.load_network(); print(m.DEFAULT_WEIGHTS)"
    loaded = subprocess.run([sys.executable, "-c", script], cwd=site, check=True, capture_output=True, text=True)
    assert loaded.stdout.startswith(str(site))
    with Server(tmp_path / "data", "--workers", "none", PYTHONPATH=str(site)) as server:
        stylesheet = re.search(r'href="([^"]+base\.css)"', httpx.get(f"{server.url}/login/").text)[1]
        with (site / "backend" / "static" / "css" / "base.css").open("r+") as installed:
            installed.write("/* from the wheel */")
        assert httpx.get(server.url + stylesheet).text.startswith("/* from the wheel */")
