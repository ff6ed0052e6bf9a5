"""What people stored with a release opens, whole, in every later one."""

import hashlib
import json
import zipfile

import httpx
import pytest

from tests.operations.lab import Admin
from tests.support.server import ROOT, wait_until


def assert_still_says(now, then):
    """A later version may add fields."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert_still_says(now[name], value)
    elif isinstance(then, list):
        for each, earlier in zip(now, then, strict=True):
            assert_still_says(each, earlier)
    else:
        assert now == then


@pytest.mark.parametrize("release", sorted((ROOT / "tests" / "fixtures").glob("*.zip")), ids=lambda path: path.stem)
def test_data_folder_of_a_release_opens_whole_and_can_be_worked_on(new_lab, release):
    lab = new_lab("one machine")
    with zipfile.ZipFile(release) as archive:
        archive.extractall(lab.data)
    admin = Admin(lab.serve())
    for path, answer in json.loads((lab.data / "answers.json").read_text()).items():
        assert_still_says(admin.get(path), answer)

    photo = admin.get("/api/photos/1/")
    assert hashlib.sha256(admin.http.get("/api/photos/1/original/").content).hexdigest() == photo["sha256"]
    assert admin.http.get(photo["thumbnail"]).headers["Content-Type"] == "image/jpeg"
    assert admin.http.get("/api/exports/1/download/").content == next(lab.data.glob("exports/*")).read_bytes()
    admin.post("/api/photos/1/reopen/")
    admin.draw(1)
    assert len(admin.objects(1)) == 2


@pytest.mark.parametrize("is_restored", [False, True], ids=["data folder", "backup"])
def test_finds_decisions_logins_and_waiting_jobs_of_a0b85ab_survive(new_lab, tmp_path, is_restored):
    lab = new_lab("one machine")
    source = tmp_path / "release" if is_restored else lab.data
    with zipfile.ZipFile(ROOT / "tests" / "fixtures" / "a0b85ab.zip") as archive:
        archive.extractall(source)
    if is_restored:
        lab.run("restore", source / "backup.zip").check_returncode()
    server, logins = lab.serve("quick"), json.loads((source / "logins.json").read_text())
    credentials = [{"Authorization": f"Token {logins['token']}"}]
    credentials += [] if is_restored else [{"Cookie": f"sessionid={logins['session']}"}]
    for headers in credentials:
        assert httpx.get(f"{server.url}/api/photos/2/", headers=headers, trust_env=False).status_code == 200

    admin = Admin(server)
    finds = admin.get("/api/projects/belts/finds/?photo=2")["results"]
    assert sorted((find["status"], find["note"], find["object"]["deleted"]) for find in finds) == [
        ("confirmed", "Seen", False),
        *[("suspected", "", False)] * 2,
    ]
    history = admin.get("/api/photos/2/history/")["results"]
    assert [edit["kind"] for edit in reversed(history)] == ["import", "undo", "import", "manual", "manual"]
    examined_by = [admin.get(f"/api/photos/{photo}/")["examined_by"] for photo in (1, 2, 3, 4)]
    assert examined_by == ["person", "import", "", ""]
    assert [each["flag_state"] for each in admin.objects(3)[-3:]] == ["decided", "cleared", ""]
    assert admin.prelabel_job(4, "belts")["state"] == "waiting"
    wait_until(lambda: admin.get("/api/exports/2/")["download"])
