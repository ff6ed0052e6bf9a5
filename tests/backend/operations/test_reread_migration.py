import io
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
import tifffile
from django.apps import apps
from django.db import connection

from backend.photos.services.storage import ensure_pyramid, get_original_path, open_pyramid
from backend.suggestions.models import Embeddings
from backend.traits.models import Measurements
from labeling.pyramid import write_pyramid
from tests.support.factories import make_photo, run_jobs

migration = import_module("backend.operations.migrations.0003_reread_photos")
SIZE = (40, 30)


def encode_tiff(samples, dtype, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, np.full((*SIZE[::-1], len(samples)), samples, dtype).squeeze(), **options)
    return file.getvalue()


def make_photo_with_black_pyramid(project, content, tmp_path):
    photo = make_photo(project, "a.tif", content=content, examined_by="model")
    (tmp_path / "black.tif").write_bytes(encode_tiff([0], "uint8"))
    write_pyramid(tmp_path / "black.tif", tmp_path / "black.zip")
    ensure_pyramid(photo).write_bytes((tmp_path / "black.zip").read_bytes())
    Embeddings.objects.create(photo=photo, version=1, records=b"stale", foreground=b"stale")
    Measurements.objects.create(photo=photo, revision=0, records=b"stale")
    return photo


def run_migration():
    migration.reread_photos(apps, SimpleNamespace(connection=connection))


@pytest.mark.parametrize(
    "content",
    [
        encode_tiff([3212], "uint16"),
        encode_tiff([3533], "uint16", photometric="miniswhite", extratags=[(281, "H", 1, 16_383)]),
        encode_tiff([200 / 255], "float32"),
        encode_tiff([200, 200, 200, 90], "uint8", photometric="rgb"),
    ],
    ids=["12 bits", "white is zero", "float", "infrared"],
)
def test_data_derived_from_a_misread_photo_is_discarded(project, tmp_path, content, caplog):
    photo = make_photo_with_black_pyramid(project, content, tmp_path)
    run_migration()
    photo.refresh_from_db()
    assert open_pyramid(photo).read((0, 0, *SIZE)).mean() == pytest.approx(200, abs=1)
    assert (bytes(photo.embeddings.records), photo.embeddings.version, photo.examined_by) == (b"", 2, "")
    assert photo.jobs.filter(kind="embed", state="waiting").exists()
    assert not Measurements.objects.exists()
    assert photo.trail_entries.get().what == "pixels corrected"
    assert "(a.tif): An earlier version misread" in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        encode_tiff([201], "uint8"),
        encode_tiff([50_000, 9, 9], "uint16"),
        encode_tiff([9, 9, 9, 255], "uint8", photometric="rgb", extratags=[(274, "H", 1, 3)]),
    ],
    ids=["8 bits", "16 bits", "opaque"],
)
def test_photo_that_reads_as_before_is_untouched(project, tmp_path, content):
    photo = make_photo_with_black_pyramid(project, content, tmp_path)
    run_migration()
    assert ensure_pyramid(photo).read_bytes() == (tmp_path / "black.zip").read_bytes()
    assert Measurements.objects.exists()
    assert not photo.trail_entries.exists()


def test_stored_dng_is_reported_and_keeps_its_pyramid(project, tmp_path):
    photo = make_photo_with_black_pyramid(project, encode_tiff([202], "uint8"), tmp_path)
    get_original_path(photo).write_bytes(encode_tiff([202], "uint8", extratags=[(50706, "B", 4, (1, 4, 0, 0))]))
    run_migration()
    assert "it is a DNG" in photo.trail_entries.get().note
    assert ensure_pyramid(photo).read_bytes() == (tmp_path / "black.zip").read_bytes()


def test_photo_restored_after_the_migration_is_checked_by_a_job(project, tmp_path):
    photo = make_photo_with_black_pyramid(project, encode_tiff([3000], "uint16"), tmp_path)
    get_original_path(photo).move(tmp_path / "original")
    run_migration()
    (tmp_path / "original").move(get_original_path(photo))
    run_jobs()
    assert photo.trail_entries.get().what == "pixels corrected"
    assert not Measurements.objects.exists()
