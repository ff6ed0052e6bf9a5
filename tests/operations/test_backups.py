import sqlite3
import threading
import zipfile
from contextlib import closing

import pytest

from tests.operations.lab import Admin
from tests.support.factories import encode_image
from tests.support.server import find_free_port, wait_until


def get_error_line(result):
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    return line


@pytest.mark.parametrize(("source", "target"), [("one machine", "lab server"), ("lab server", "one machine")])
def test_backup_made_while_people_edit_restores_whole_on_the_other_database(new_lab, tmp_path, source, target):
    old, new, content = new_lab(source), new_lab(target), encode_image()
    old.add_admin()
    admin = Admin(old.serve())
    photo = admin.upload(content)
    first = admin.draw(photo)
    finished = threading.Event()

    def keep_drawing():
        while not finished.wait(0.01):
            admin.draw(photo)

    (drawing := threading.Thread(target=keep_drawing)).start()
    backed_up = old.run("backup", tmp_path / "backup.zip")
    finished.set()
    drawing.join()
    assert backed_up.returncode == 0, backed_up.stderr
    assert "already holds data" in get_error_line(old.run("restore", tmp_path / "backup.zip"))

    restored = new.run("restore", tmp_path / "backup.zip")
    assert restored.returncode == 0, restored.stderr
    successor = Admin(new.serve())
    before, after = admin.get(f"/api/photos/{photo}/"), successor.get(f"/api/photos/{photo}/")
    assert after["created_at"] == before["created_at"]
    assert after["revision"] == after["object_count"] > 1
    assert successor.objects(photo) == admin.objects(photo)[: after["revision"]]
    assert successor.http.get(f"/api/photos/{photo}/original/").content == content
    assert successor.try_edit(photo, first).status_code == 200
    assert successor.upload() > photo


def test_scheduled_backups_copy_only_new_photos(new_lab, tmp_path):
    lab = new_lab("one machine")
    lab.add_admin()
    admin = Admin(lab.serve())
    admin.upload()
    assert admin.http.put("/api/server/backup-schedule/", json={"folder": "nowhere"}).status_code == 400
    admin.http.put("/api/server/backup-schedule/", json={"folder": str(tmp_path)}).raise_for_status()
    [backup] = wait_until(lambda: admin.get("/api/server/")["backups"])
    assert backup["error"] == ""
    assert "Good" in admin.http.get("/server/").text

    [copy] = tmp_path.glob("photos/*/*")
    written = copy.stat().st_mtime_ns
    admin.upload()
    assert lab.run("backup", tmp_path).returncode == 0
    assert copy.stat().st_mtime_ns == written
    assert "with 2 files" in new_lab("one machine").run("restore", tmp_path).stdout


def test_damaged_copy_is_named_by_restore_and_repaired_by_doctor(new_lab, tmp_path):
    lab, empty = new_lab("one machine"), new_lab("one machine")
    (tmp_path / "a.jpg").write_bytes(encode_image())
    lab.run("import", "Wheat", tmp_path / "a.jpg")
    lab.run("backup", tmp_path / "good.zip")
    assert "overwrites nothing" in get_error_line(lab.run("backup", tmp_path / "good.zip"))
    with zipfile.ZipFile(tmp_path / "good.zip") as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name) + b"x" * name.startswith("photos/"))
    assert "damaged" in get_error_line(empty.run("restore", tmp_path / "a.jpg"))
    assert not (empty.data / "photos").exists()
    assert "Not restored: a.jpg" in get_error_line(empty.run("restore", tmp_path / "bad.zip"))
    repaired = empty.run("doctor", "--backup", tmp_path / "good.zip")
    assert (repaired.returncode, "Repaired from the backup: a.jpg" in repaired.stdout) == (0, True)
    assert next(empty.data.glob("photos/*/*")).read_bytes() == (tmp_path / "a.jpg").read_bytes()

    next(lab.data.glob("photos/*/*")).write_bytes(b"rot")
    assert "missing or damaged" in get_error_line(lab.run("backup", tmp_path / "later.zip"))


def test_upgrade_keeps_a_copy_and_older_code_refuses_newer_data(new_lab):
    lab = new_lab("one machine")
    lab.add_admin()

    def execute(path, script):
        with closing(sqlite3.connect(path)) as database:
            database.executescript(script)
            return database.execute("SELECT username FROM accounts_user").fetchall()

    execute(
        lab.data / "grainmark.sqlite3", "DROP TABLE live_announcement; DELETE FROM django_migrations WHERE app='live'"
    )
    assert lab.run("user", "token", "admin").returncode == 0
    [copy] = (lab.data / "before-upgrade").iterdir()
    assert execute(copy, "") == [("admin",)]

    execute(
        lab.data / "grainmark.sqlite3",
        "INSERT INTO django_migrations VALUES (999, 'photos', '0999_later', '2099-01-01')",
    )
    assert "a newer Grainmark" in get_error_line(lab.run("user", "token", "admin"))


def test_doctor_names_each_fault_and_how_to_mend_it(new_lab, tmp_path):
    lab = new_lab("one machine")
    (tmp_path / "a.jpg").write_bytes(encode_image())
    lab.run("import", "Wheat", tmp_path / "a.jpg")
    healthy = lab.run("doctor")
    assert (healthy.returncode, "grainmark worker quick" in healthy.stdout) == (0, True)

    next(lab.data.glob("photos/*/*")).unlink()
    lab.environment["REDIS_URL"] = f"redis://:hidden-word@127.0.0.1:{find_free_port()}/0"
    ill = lab.run("doctor")
    assert ill.returncode == 1
    assert [line.split()[1] for line in ill.stdout.splitlines() if line.startswith("failed")] == ["photos", "broker"]
    assert "hidden-word" not in ill.stdout + ill.stderr
