"""Backups of damaged data, and damaged backups. ../test_backups.py has the commands and PostgreSQL."""

import io
import json
import random
import zipfile
from contextlib import ExitStack, suppress
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from backend.accounts.models import SYSTEM
from backend.core.exceptions import ServiceError
from backend.datasets.models import Export
from backend.datasets.services.imports.lifecycle import upload_labels
from backend.operations.models import Backup, BackupSchedule
from backend.operations.services import backup
from backend.operations.services.backup import create_backup
from backend.operations.services.repair import find_damaged_files, repair_files
from backend.operations.services.restore import restore_backup
from backend.operations.services.schedule import run_backup_if_due
from backend.operations.services.stored_files import list_stored_files
from backend.photos.models import Photo
from backend.photos.services.storage import get_original_path
from labeling.progress import ignore_progress
from tests.backend.datasets.steps import start_export
from tests.operations.storage.damage import DAMAGES, delete_file, flip_byte, limit_file_size, list_names, truncate_file
from tests.support.factories import make_objects, make_photo, make_square, run_jobs

pytestmark = pytest.mark.django_db(transaction=True)
SIZE = (80, 80)


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups"


@pytest.fixture
def photos(project):
    return [make_photo(project, f"{name}.jpg", SIZE) for name in "abc"]


@pytest.fixture
def restore_into_new_installation(settings, tmp_path, django_db_blocker):
    def run(path):
        call_command("flush", interactive=False, verbosity=0)
        settings.DATA_DIR = tmp_path / "restored"
        with django_db_blocker.unblock():  # the snapshot is a second database
            return restore_backup(path, ignore_progress)

    return run


def get_labels(files):
    return sorted(file.label for file in files)


def get_copy_path(directory, photo):
    return next(directory.glob(f"photos/*/{photo.sha256}*"))


@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_of_faults_loses_the_last_intact_copy(
    seed, owner, project, wheat, photos, directory, data_directory, tmp_path, monkeypatch
):
    monkeypatch.setattr(backup, "MAX_RETAINED_STATES", 2)
    make_objects(photos[0], [make_square(5, 5)], wheat)
    start_export(owner, project, all=True)
    run_jobs()
    upload_labels(user=SYSTEM, project=project, content=io.BytesIO(b"{}" * 500), name="labels.json")
    create_backup(directory, ignore_progress)
    files, generator = list_stored_files(), random.Random(seed)
    contents = {file: file.path.read_bytes() for file in files}
    assert len(files) == 5

    def find_intact(root):
        paths = {file: root / file.name for file in files}
        return {file for file, path in paths.items() if path.exists() and path.read_bytes() == contents[file]}

    def run_failing_backup(target, is_disk_full):
        with suppress(ServiceError, KeyboardInterrupt), ExitStack() as stack:

            def fail_at_file(fraction, name):
                if name == failing_name and is_disk_full:
                    stack.enter_context(limit_file_size(100))
                elif name == failing_name:
                    raise KeyboardInterrupt

            failing_name = generator.choice(files).name
            create_backup(target, fail_at_file)
            pytest.fail("The run was expected to fail.")

    for step in range(20):
        for root in generator.choices([data_directory, directory], k=generator.randrange(3)):
            if intact := sorted(file.name for file in find_intact(root)):
                damage, path = generator.choice(DAMAGES), root / generator.choice(intact)
                damage(path, 100) if damage is flip_byte else damage(path)
        originals, copies, zip_path = find_intact(data_directory), find_intact(directory), tmp_path / f"{step}.zip"
        lost = set(files) - originals - copies
        match generator.choice(["directory", "directory", "zip", "failure", "failure", "repair", "replace"]):
            case "directory":
                report = create_backup(directory, ignore_progress)
                assert (set(report.unsaved), set(report.recoverable)) == (lost, copies - originals)
                assert bool(report.warnings) == bool(originals - copies)
                assert find_intact(directory) == originals | copies
                assert len(list(directory.glob("database-*"))) == 2
            case "zip":
                unsaved = set(create_backup(zip_path, ignore_progress).unsaved)
                # Only a directory's manifests hold an earlier checksum of an imported file.
                assert set(files[:4]) - originals <= unsaved <= set(files) - originals
                with zipfile.ZipFile(zip_path) as archive:
                    assert find_intact(zipfile.Path(archive)) == originals
            case "failure":
                manifests = set(directory.glob("manifest-*"))
                run_failing_backup(generator.choice([directory, zip_path]), is_disk_full=generator.random() < 0.5)
                assert (set(directory.glob("manifest-*")), zip_path.exists()) == (manifests, False)
            case "repair":
                repaired, damaged = repair_files(directory, ignore_progress)
                assert (set(repaired), set(damaged)) == (copies - originals, lost)
                assert find_intact(data_directory) == originals | copies
            case "replace":
                for file in lost:
                    file.path.write_bytes(contents[file])
        assert find_intact(directory) >= copies
        assert find_intact(data_directory) >= originals
        assert not list(tmp_path.rglob(".draft-*"))


def test_restore_takes_every_intact_copy_and_names_the_others(photos, directory, restore_into_new_installation):
    create_backup(directory, ignore_progress)
    flip_byte(get_original_path(photos[0]))
    delete_file(get_original_path(photos[1]))
    error = create_backup(directory, ignore_progress).format_error(directory)
    assert f"intact copy: a.jpg, b.jpg. Run `grainmark doctor --backup {directory}`" in error
    flip_byte(get_copy_path(directory, photos[2]))
    latest = max(directory.glob("manifest-*"))
    latest.write_text(json.dumps(json.loads(latest.read_text()) | {"files": {}}))  # 0.1.0 omitted lost originals

    report = restore_into_new_installation(directory)
    assert (report.restored_count, get_labels(report.unavailable), report.warnings) == (2, ["c.jpg"], [])
    assert (Photo.objects.count(), get_labels(find_damaged_files(ignore_progress))) == (3, ["c.jpg"])


def test_restore_of_a_zip_survives_a_damaged_member_and_manifest(photos, tmp_path, restore_into_new_installation):
    create_backup(path := tmp_path / "backup.zip", ignore_progress)
    with zipfile.ZipFile(path) as archive:
        offsets = [archive.infolist()[index].header_offset + 200 for index in (1, -1)]
    for offset in offsets:
        flip_byte(path, offset)
    report = restore_into_new_installation(path)
    assert (report.restored_count, get_labels(report.unavailable)) == (2, ["a.jpg"])
    assert "json is damaged" in report.warnings[0]


def test_restore_falls_back_to_the_newest_intact_database(project, photos, directory, restore_into_new_installation):
    create_backup(directory, ignore_progress)
    make_photo(project, "later.jpg", SIZE)
    create_backup(directory, ignore_progress)
    flip_byte(max(directory.glob("database-*")))
    with pytest.raises(ServiceError, match=r"does not match its checksum\. Nothing was restored"):
        restore_into_new_installation(max(directory.glob("manifest-*")))
    report = restore_into_new_installation(directory)
    assert (Photo.objects.count(), "An earlier state was restored" in report.warnings[0]) == (3, True)


def test_stray_files_are_ignored_and_damaged_states_displace_no_intact_one(photos, directory, monkeypatch):
    monkeypatch.setattr(backup, "MAX_RETAINED_STATES", 2)
    strays = {"manifest-notes.json": "{}", "manifest-29990101-000000-000000.json": "[", "database-old.sqlite3": ""}
    for name, content in strays.items():
        (directory / name).write_text(content)
    (directory / "manifest-directory.json").mkdir()
    (orphan := directory / "database-20200101-000000-000000.sqlite3").touch()
    assert create_backup(directory, ignore_progress).warnings == []
    [first] = directory.glob("database-2*")
    assert first != orphan
    create_backup(directory, ignore_progress)
    truncate_file(second := max(directory.glob("database-2*")))
    assert create_backup(directory, ignore_progress).warnings == [
        f"The earlier state's {second.name} is missing or damaged."
    ]
    assert first.exists()
    assert set(list_names(directory)) >= {*strays, "manifest-directory.json"}


def test_scheduled_backup_with_a_lost_original_keeps_its_interval(photos, directory):
    BackupSchedule.objects.create(folder=str(directory), every_hours=24, next_at=timezone.now())
    delete_file(get_original_path(photos[0]))
    run_backup_if_due()
    assert Backup.objects.get().error.startswith("Not saved, since the original is missing or damaged: a.jpg.")
    assert BackupSchedule.objects.get().next_at > timezone.now() + timedelta(hours=23)


def test_export_that_is_deleted_during_a_backup_is_no_error(owner, project, wheat, photos, directory):
    make_objects(photos[0], [make_square(5, 5)], wheat)
    start_export(owner, project, all=True)
    run_jobs()

    def delete_export(fraction, name):
        if name.startswith("exports/"):
            Export.objects.get().path.unlink()
            Export.objects.all().delete()

    assert create_backup(directory, delete_export).format_error(directory) == ""
