"""The editor's real store and sync, in Node, against the real server. See tests/js/sync/simulation.js."""

import json
import os
import shutil
import subprocess

import pytest

from backend.accounts.services.users import create_token
from backend.annotations.selectors.objects import get_active_objects, get_object_fields
from backend.annotations.services.edits import serialize_edit
from backend.core.json import dumps
from tests.support.server import ROOT

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("node"), reason="Node is missing: install it from nodejs.org"),
]


@pytest.mark.parametrize("seed", range(1, 1 + int(os.environ.get("SEEDS", 2))))
def test_over_a_bad_network_clients_server_and_log_agree_and_nothing_is_overwritten_unseen(
    server, photo, owner, reviewer, labeler, wheat, weed, seed
):
    tokens = {user.id: create_token(user=user, name="test") for user in (owner, reviewer, labeler)}
    setting = {"url": server.url, "tokens": tokens, "photo": photo.id, "classes": [wheat.id, weed.id]}
    command = ["node", ROOT / "tests/js/sync/against-server.js"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as node:
        node.stdin.write(dumps({**setting, "seed": seed, "steps": 600}) + b"\n")
        node.stdin.flush()
        assert node.stdout.readline() == b"done\n"
        log = [serialize_edit(edit) for edit in photo.edits.select_related("author").order_by("revision")]
        report, _ = node.communicate(
            dumps({"log": log, "objects": get_object_fields(get_active_objects(photo))}) + b"\n"
        )
    assert node.returncode == 0
    assert all(json.loads(report).values()), "the seed must bring about edits, conflicts, undos and crashes"
