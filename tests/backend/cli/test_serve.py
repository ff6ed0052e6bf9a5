import re
import signal
import stat

import httpx
import pytest

from tests.operations.lab import get_child_processes, is_alive
from tests.support.factories import encode_image
from tests.support.server import Server, run_grainmark, wait_until

pytestmark = pytest.mark.slow


def test_first_run_is_private_and_ctrl_c_stops_everything(tmp_path):
    with Server(tmp_path) as server:
        workers = wait_until(lambda: len(found := get_child_processes(server)) == 2 and found)
        assert httpx.get(re.search(r"one-time link: (\S+)", server.log)[1]).status_code == 200
        misnamed = httpx.get(f"{server.url}/healthz", headers={"Host": "evil.example"})
        assert (misnamed.status_code, "GRAINMARK_HOSTS" in misnamed.text) == (400, True)
        assert stat.S_IMODE((tmp_path / "secret-key").stat().st_mode) == 0o600

        second = run_grainmark(tmp_path, "serve", "--port", "0")
        assert (second.returncode, second.stderr.count("\n")) == (1, 1)
        assert "another `grainmark serve`" in second.stderr

        assert server.stop(signal.SIGINT) == 0
        assert not any(map(is_alive, workers))
        assert "Traceback" not in server.log


def test_dead_worker_is_replaced_and_workers_exit_with_a_killed_server(tmp_path):
    with Server(tmp_path, "--workers", "quick") as server:
        [first] = wait_until(lambda: get_child_processes(server))
        first.kill()
        [second] = wait_until(lambda: [worker for worker in get_child_processes(server) if worker != first])

        (tmp_path / "a.jpg").write_bytes(encode_image())
        assert run_grainmark(tmp_path, "import", "Wheat", tmp_path / "a.jpg").returncode == 0
        assert wait_until(lambda: list(tmp_path.glob("pyramids/*/[0-9a-f]*.zip")))

        server.kill()
        assert wait_until(lambda: not is_alive(second))


def test_commands_add_a_user_whose_token_lists_imported_photos(tmp_path):
    data, photos = tmp_path / "data", tmp_path / "Lot 7"
    photos.mkdir()
    (photos / "a.jpg").write_bytes(encode_image())
    (photos / "b.jpg").write_bytes(encode_image()[:900])
    assert run_grainmark(data, "user", "add", "admin", "--admin", GRAINMARK_PASSWORD="long enough").returncode == 0
    token = run_grainmark(tmp_path / "unused", "user", "token", "admin", "--data", data).stdout.strip()
    imported = run_grainmark(data, "import", "Spring wheat", photos)
    assert imported.returncode == 1
    assert imported.stderr == "Lot 7/b.jpg: the image is damaged or cut short.\n"

    with Server(data, "--workers", "none") as server:
        url = f"{server.url}/api/photos/?project=spring-wheat"
        [photo] = httpx.get(url, headers={"Authorization": f"Token {token}"}).json()["results"]
        assert (photo["name"], photo["lot_name"]) == ("a.jpg", "Lot 7")
        assert httpx.get(url).status_code == 401
    assert not any(token.encode() in path.read_bytes() for path in data.glob("grainmark.sqlite3*"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["import", "Wheat", "missing.jpg"], "missing.jpg"),
        (["user", "token", "nobody"], "no active user named nobody"),
        (["serve", "--port", "many"], "'many' is not a valid"),
    ],
)
def test_bad_input_ends_in_one_line(tmp_path, arguments, cause):
    result = run_grainmark(tmp_path, *arguments)
    assert result.returncode != 0
    [line] = result.stderr.splitlines()
    assert cause in line
