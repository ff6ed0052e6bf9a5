import random
from importlib import import_module

import pytest
from django.apps import apps

from backend.accounts.models import SYSTEM
from backend.datasets.models import Export, Placement
from backend.datasets.services.exports.lifecycle import pin_lot
from backend.datasets.services.exports.planning import freeze_export_plan
from backend.datasets.services.exports.schemas import ExportOptions
from backend.photos.services.photos import move_photos_to_lot
from tests.backend.datasets.steps import export_dataset, read_manifest, start_export
from tests.support.factories import make_photo


def add_photos(project, count, lot=""):
    return [make_photo(project, f"{lot}{index}.jpg", (16, 16), lot=lot).id for index in range(count)]


def freeze_splits(project, **options):
    return {photo.id: photo.split for photo in freeze_export_plan(project, ExportOptions(all=True, **options)).photos}


def move_photos(project, photo_ids, lot):
    move_photos_to_lot(user=SYSTEM, project=project, photo_ids=list(photo_ids), lot=lot)


def set_pin(project, lot, split):
    pin_lot(user=SYSTEM, lot=project.lots.get(name=lot), split=split)


def test_photos_keep_their_splits_when_put_into_a_lot_and_the_manifest_records_the_shared_lot(project, owner):
    photo_ids = add_photos(project, 10)
    before = freeze_splits(project)
    move_photos(project, photo_ids, "Ship")
    manifest = read_manifest(export_dataset(owner, project, all=True, photos=False))
    assert {photo["id"]: photo["split"] for photo in manifest["photos"]} == before
    assert (manifest["shared_lots"], manifest["lots"][0]["photo_counts"]) == (
        ["Ship"],
        {"train": 7, "val": 2, "test": 1},
    )
    assert manifest["warnings"][0].startswith("Validation shares 1 lot with training (Ship), so scores on 2 photos")
    assert manifest["warnings"][1].startswith("Test shares 1 lot with training (Ship), so scores on 1 photo ")


def test_new_photo_joins_the_split_of_the_exported_photos_in_its_lot(project):
    add_photos(project, 10)
    move_photos(project, [key for key, split in freeze_splits(project).items() if split == "test"], "Ship")
    [new_id] = add_photos(project, 1, "Ship")
    assert freeze_splits(project)[new_id] == "test"


def test_borrowed_photos_stay_in_validation_until_their_lot_is_pinned(project):
    add_photos(project, 5, "A")
    before = freeze_splits(project)
    assert sorted(before.values()) == ["train"] * 4 + ["val"]
    [new_id] = add_photos(project, 1, "B")
    assert freeze_splits(project) == before | {new_id: "val"}

    set_pin(project, "A", "train")
    set_pin(project, "A", "")
    assert freeze_splits(project) == before | {new_id: "val"}
    set_pin(project, "A", "train")
    summary = freeze_export_plan(project, ExportOptions(all=True)).summary
    assert (summary.photo_counts, summary.shared_lots) == ({"train": 5, "val": 1, "test": 0}, [])
    assert summary.warnings[0] == "Moved from validation or test to training by a pin: A4.jpg."


def test_earlier_pin_does_not_take_a_moved_photo_into_training(project):
    add_photos(project, 2, "A")
    [held_out] = add_photos(project, 1, "B")
    set_pin(project, "A", "train")
    assert freeze_splits(project)[held_out] == "val"
    move_photos(project, [held_out], "A")
    assert freeze_splits(project)[held_out] == "val"


@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_of_moves_and_exports_changes_a_split(project, seed):
    generator, known = random.Random(seed), {}
    photo_ids = add_photos(project, 2, "A")
    for _ in range(8):
        photo_ids += add_photos(project, generator.randint(0, 2), generator.choice(["", "A", "B", "C"]))
        move_photos(project, generator.sample(photo_ids, 2), generator.choice(["", "A", "B", "C"]))
        lot_ids = sorted(set(project.photos.exclude(lot=None).values_list("lot", flat=True)))
        for photo_id, split in freeze_splits(project, lots=lot_ids[: generator.randint(0, 1)]).items():
            assert known.setdefault(photo_id, split) == split


def test_migration_returns_leaked_photos_to_their_split(project, owner):
    leaked, lent, unlent = add_photos(project, 3, "A")
    [in_val_lot] = add_photos(project, 1, "B")
    moved = add_photos(project, 1)[0]
    move_photos(project, [moved], "A")
    export_id = start_export(owner, project, all=True)
    Export.objects.filter(id=export_id).update(photos=[{"id": leaked, "lot_id": None, "split": "test"}])
    Placement.objects.exclude(photo=None).delete()
    for photo_id, split in (lent, "val"), (unlent, "test"), (moved, "test"):
        Placement.objects.create(project=project, photo_id=photo_id, split=split)

    import_module("backend.datasets.migrations.0003_fill_split_history").fill_photo_placements(apps, None)
    move_photos(project, [in_val_lot], "A")
    assert freeze_splits(project) == {leaked: "test", lent: "val", unlent: "train", moved: "test", in_val_lot: "val"}
