"""No acknowledged edit is lost, no object doubled, no job stuck and no process left behind."""

import os
import subprocess
import threading
from contextlib import suppress

import httpx
import pytest

from labeling.demo import draw_belt
from tests.operations.lab import Admin, get_child_processes, is_alive, make_triangle_edit, receive_event
from tests.support.factories import encode_image
from tests.support.server import wait_until


@pytest.fixture(scope="module")
def belt():
    pixels, seeds = draw_belt((1400, 1000), seed=3)
    return encode_image(pixels=pixels), len(seeds)


def edit_until_recovered(admin, photo, sent, acknowledged, mended):
    with suppress(httpx.TransportError):
        while not mended.is_set():
            sent.append(edit := make_triangle_edit())
            if not admin.try_edit(photo, edit).is_success:
                return
            acknowledged.append(edit)


def assert_survives(admin, photo, fault, mend):
    """Four clients edit while `fault` strikes. Afterwards they send again whatever was not answered."""
    sent, acknowledged, mended = [], [], threading.Event()
    arguments = admin, photo, sent, acknowledged, mended
    clients = [threading.Thread(target=edit_until_recovered, args=arguments, daemon=True) for _ in range(4)]
    for client in clients:
        client.start()
    wait_until(lambda: len(acknowledged) > 40)
    fault()
    mend()
    mended.set()
    for client in clients:
        client.join()

    def object_ids(edits):
        return sorted(edit["changes"][0]["object"] for edit in edits)

    wait_until(lambda: admin.http.get("/healthz").is_success)
    assert set(object_ids(acknowledged)) <= {each["id"] for each in admin.objects(photo)}
    for edit in [edit for edit in sent if edit not in acknowledged] + acknowledged[-20:]:
        admin.try_edit(photo, edit).raise_for_status()
    assert sorted(each["id"] for each in admin.objects(photo)) == object_ids(sent)


def find_models_worker(server):
    return wait_until(
        lambda: next((child for child in get_child_processes(server) if "models" in child.cmdline()), None)
    )


def test_web_process_killed_in_mid_edit(lab):
    server = lab.serve("quick")
    admin, children = Admin(server), get_child_processes(server)
    assert_survives(admin, admin.upload(), server.kill, server.start)
    assert children
    assert wait_until(lambda: not any(map(is_alive, children)))


def test_postgres_restarted_in_mid_edit(new_lab, services):
    lab = new_lab("lab server")
    lab.add_admin()
    admin = Admin(lab.serve("quick"))
    assert_survives(admin, admin.upload(), services[0].stop, services[0].start)
    admin.upload()
    assert wait_until(lambda: len(list(lab.data.glob("pyramids/*/[0-9a-f]*.zip"))) == 2)


def test_redis_restarted(new_lab, services):
    lab = new_lab("lab server")
    lab.add_admin()
    writer, reader = Admin(lab.serve("quick")), Admin(lab.serve())
    photo = writer.upload()
    with reader.socket(photo) as socket:
        receive_event(socket, lambda event: event["type"] == "heartbeat")
        services[1].stop()
        try:
            writer.draw(photo)
            writer.upload()
        finally:
            services[1].start()
        # The edit's own event is gone, and the heartbeat tells the browser to catch up.
        receive_event(socket, lambda event: event.get("revision") == 1)

        def next_edit_arrives_live():
            revision = writer.try_edit(photo, make_triangle_edit()).json()["revision"]
            return receive_event(socket, lambda event: event.get("revision") == revision)["type"] == "edit"

        assert wait_until(next_edit_arrives_live)
    assert wait_until(lambda: len(list(lab.data.glob("pyramids/*/[0-9a-f]*.zip"))) == 2)


@pytest.mark.models
def test_photo_that_always_kills_the_worker_fails_alone(lab, belt):
    server = lab.serve("all")
    admin = Admin(server)
    deadly, healthy = admin.upload(prelabel=True), admin.upload(belt[0], prelabel=True)
    for attempt in range(4):
        photo = deadly if attempt < 3 else healthy
        admin.wait_for_prelabel(photo, "running")
        worker = find_models_worker(server)
        worker.kill()
        wait_until(lambda: find_models_worker(server) != worker)  # noqa: B023
    assert "stopped 3 times" in admin.wait_for_prelabel(deadly, "failed")["error"]
    assert admin.wait_for_prelabel(healthy, "done", "failed")["error"] == ""
    assert len(admin.objects(healthy)) == belt[1]


@pytest.mark.models
def test_main_job_on_two_web_processes_and_two_workers_of_which_one_dies(new_lab, belt):
    lab = new_lab("lab server")
    lab.add_admin()
    first, second = Admin(lab.serve("quick")), Admin(lab.serve())
    doomed = lab.start_worker("models")
    photo = first.upload(belt[0], prelabel=True)
    first.wait_for_prelabel(photo, "running")
    doomed.kill()
    # The sweep wakes them both, again and again, for the one job.
    lab.start_worker("models")
    lab.start_worker("models")
    with second.socket(photo) as socket:
        receive_event(socket, lambda event: event["type"] == "edit", 180)
        wheat = first.post("/api/projects/wheat/classes/", name="wheat")["id"]
        objects = second.objects(photo)
        assert len(objects) == belt[1]
        names = [{"op": "update", "object": each["id"], "version": 1, "class": wheat} for each in objects]
        first.post(f"/api/photos/{photo}/edits/", id=make_triangle_edit()["id"], changes=names)
        assert receive_event(socket, lambda event: event["type"] == "edit")["revision"] == 2
    first.post(f"/api/photos/{photo}/submit/")
    second.approve(photo)
    exported = lab.run("export", "wheat", "--format", "coco", "--out", lab.data / "out.zip")
    assert exported.returncode == 0, exported.stderr
    assert first.get(f"/api/photos/{photo}/")["object_count"] == belt[1]


@pytest.fixture
def small_disk(tmp_path):
    if os.geteuid() or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", tmp_path]).returncode:
        pytest.skip("filling a disk needs root, to mount a small one")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@pytest.mark.parametrize("deployment", ["one machine", "lab server"])
def test_full_disk_refuses_with_the_cause_and_loses_nothing(small_disk, new_lab, deployment):
    lab = new_lab(deployment, small_disk / "data")
    lab.add_admin()
    admin = Admin(lab.serve())
    photo = admin.upload()
    with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
        while filler.write(bytes(4096)):
            pass

    refused = admin.try_upload()
    assert (refused.status_code, refused.json()["code"]) == (507, "disk_full")
    assert admin.try_upload(encode_image() + bytes(5 * 2**20)).status_code == 507
    answers = [admin.try_edit(photo, make_triangle_edit()).status_code for _ in range(200)]
    if deployment == "lab server":  # PostgreSQL's files are on another disk, so every edit succeeds
        assert set(answers) == {201}
    else:  # SQLite accepts edits while its write-ahead log has allocated space
        assert set(answers) - {201} == {507}

    (small_disk / "filler").unlink()
    admin.draw(photo)
    admin.upload()
    assert len(admin.objects(photo)) == answers.count(201) + 1
    assert admin.get("/api/photos/")["count"] == 2
