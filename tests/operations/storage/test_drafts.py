import os
import subprocess
import sys
from datetime import timedelta

from backend.core.files import write_atomically
from backend.operations.services.cleanup import remove_abandoned_writes, remove_temporary_files
from tests.operations.storage.damage import list_names
from tests.support.server import ROOT

KILLED_WRITER = """
import os, pathlib, sys
from backend.core.files import write_atomically
with write_atomically(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    (draft.parent / "scratch").mkdir()
    os.kill(os.getpid(), 9)
"""


def kill_writer(target):
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER, target], cwd=ROOT).returncode == -9
    assert list(target.parent.glob(".draft-*/draft*"))


def test_next_write_removes_the_draft_of_a_killed_process(tmp_path):
    target = tmp_path / "out" / "backup.zip"
    kill_writer(target)
    (target.parent / f".draft-{'a' * 32}.zip").write_text("left by 0.1.0")
    (target.parent / ".draft-notes.txt").write_text("the user's own")
    with write_atomically(target) as draft:
        draft.write_text("whole")
    assert list_names(target.parent) == [".draft-notes.txt", "backup.zip"]


def test_cleanup_keeps_a_draft_that_is_being_written(data_directory):
    exports = data_directory / "exports"
    with write_atomically(exports / "running.zip") as draft:
        draft.write_text("whole")
        kill_writer(exports / "killed.zip")
        remove_abandoned_writes()
    assert list_names(exports) == ["running.zip"]
    assert (exports / "running.zip").read_text() == "whole"


def test_only_old_upload_files_are_removed(data_directory):
    for name in ("tmpold.upload.jpg", "tmpnew.upload.jpg"):
        (data_directory / "tmp" / name).touch()
    os.utime(data_directory / "tmp" / "tmpold.upload.jpg", (0, 0))
    remove_temporary_files(timedelta(days=1))
    assert list_names(data_directory / "tmp") == ["tmpnew.upload.jpg"]
