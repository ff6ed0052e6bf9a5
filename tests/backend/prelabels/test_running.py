"""A run never undoes a person's work."""

import io

import pytest

from backend.accounts.models import SYSTEM
from backend.annotations.models import NamedBy, Origin
from backend.annotations.selectors.objects import get_active_objects
from backend.annotations.services.changes import Change, repair_and_pack_geometry
from backend.annotations.services.edits import apply_edit
from backend.jobs.models import Job
from backend.jobs.services.jobs import cancel_jobs
from backend.photos.models import Photo, PhotoState
from backend.photos.services.ingestion import add_photo
from backend.photos.services.storage import get_original_path
from backend.prelabels.services import execution
from backend.prelabels.services.recipes import enqueue_interactive_prelabel, update_recipe
from tests.backend.prelabels.steps import run_prelabels
from tests.support.factories import encode_image, make_objects, make_square
from tests.support.plugins import COLOURS, BlobSegmenter, draw_colored_squares


def run_prelabel_job(photo, **settings):
    job = enqueue_interactive_prelabel(user=SYSTEM, photo=photo, settings=COLOURS | settings)
    run_prelabels()
    job.refresh_from_db()
    photo.refresh_from_db()
    return job


def get_objects(photo):
    return list(get_active_objects(photo).order_by("left"))


def get_left_edges(photo):
    return [round(each.left) for each in get_objects(photo)]


def change_object(user, each, op="update", **fields):
    apply_edit(user=user, photo=each.photo, changes=[Change(op, each.uuid, each.version, fields)])


def run_during_prelabel(monkeypatch, action):
    """Does something while the model runs."""
    segment = BlobSegmenter.segment
    monkeypatch.setattr(BlobSegmenter, "segment", lambda *arguments: (action(), segment(*arguments))[1])


def upload_photo(project, user):
    content = io.BytesIO(encode_image(pixels=draw_colored_squares()))
    return add_photo(user=user, project=project, content=content, path="new.jpg").photo


def test_an_uploaded_photo_is_prelabelled_and_named_after_the_projects_classes(seeds, project, labeler, wheat):
    photo = upload_photo(project, labeler)
    run_prelabels()
    assert [(each.label_class, each.named_by) for each in get_objects(photo)] == [(wheat, "model")] * 3 + [(None, "")]
    (edit,) = photo.edits.all()
    assert (edit.origin, edit.source["recipe"], edit.source["settings"]["detector"]) == ("model", "text", "colour")
    photo.refresh_from_db()
    assert (photo.state, photo.assignee) == (PhotoState.TODO, None)


def test_a_project_can_turn_that_off(seeds, project):
    update_recipe(user=SYSTEM, project=project, prelabel_new_photos=False)
    assert not upload_photo(project, SYSTEM).jobs.filter(kind="prelabel").exists()


def test_the_same_run_again_changes_nothing(seeds):
    assert run_prelabel_job(seeds).result == {"added": 4, "replaced": 0, "removed": 0}
    assert run_prelabel_job(seeds).result == {"added": 0, "replaced": 0, "removed": 0}
    assert seeds.revision == 1


def test_a_job_that_is_run_twice_applies_once(seeds):
    job = run_prelabel_job(seeds)
    assert execution.prelabel_photo(job, lambda *_: None) == job.result
    assert seeds.edits.count() == 1


def test_untouched_objects_are_replaced_or_removed(seeds):
    near, nowhere = make_objects(seeds, [make_square(100, 100), make_square(100, 300)])
    assert run_prelabel_job(seeds).result == {"added": 3, "replaced": 1, "removed": 1}
    assert (get_objects(seeds)[0].uuid, get_left_edges(seeds)) == (near.uuid, [96, 256, 416, 576])
    assert nowhere.uuid not in {each.uuid for each in get_objects(seeds)}


def test_what_a_later_run_removed_can_be_found_again(seeds):
    run_prelabel_job(seeds)
    assert run_prelabel_job(seeds, prompts=["green"]).result["removed"] == 3
    assert run_prelabel_job(seeds).result["added"] == 3


@pytest.mark.parametrize("touch", ["name", "unname", "confirm", "reshape", "move", "delete"])
def test_an_object_that_a_person_touched_is_not_changed_doubled_or_brought_back(seeds, labeler, wheat, weed, touch):
    run_prelabel_job(seeds)
    first = get_objects(seeds)[0]
    fields = {
        "name": {"class": weed.id},
        "unname": {"class": None},
        "confirm": {"confirmed": True},
        "reshape": {"geometry": repair_and_pack_geometry(make_square(96, 96, 30), seeds)},
        "move": {"geometry": repair_and_pack_geometry(make_square(96, 300), seeds)},
        "delete": {},
    }[touch]
    change_object(labeler, first, "delete" if touch == "delete" else "update", **fields)
    before = list(seeds.photo_objects.order_by("id").values())
    assert run_prelabel_job(seeds).state == Job.State.DONE
    assert list(seeds.photo_objects.order_by("id").values()) == before
    run_prelabel_job(seeds, prompts=["green"])
    assert seeds.photo_objects.values().get(id=first.id) in before


@pytest.mark.parametrize("origin", [Origin.PERSON, Origin.IMPORT])
def test_nothing_is_added_on_drawn_or_imported_objects(seeds, origin):
    halves = [make_square(96, 96, 32), make_square(128, 96, 32)]
    make_objects(seeds, [*halves, make_square(240, 80, 100)], origin=origin)
    assert run_prelabel_job(seeds).result == {"added": 2, "replaced": 0, "removed": 0}


def test_a_persons_work_during_the_run_stands(seeds, labeler, weed, monkeypatch):
    (rough,) = make_objects(seeds, [make_square(100, 100)])
    run_during_prelabel(monkeypatch, lambda: change_object(labeler, rough, **{"class": weed.id}))
    assert run_prelabel_job(seeds).result == {"added": 3, "replaced": 0, "removed": 0}
    assert (get_objects(seeds)[0].left, get_objects(seeds)[0].named_by) == (100, NamedBy.PERSON)


@pytest.mark.parametrize("state", [PhotoState.IN_REVIEW, PhotoState.APPROVED])
def test_a_photo_that_is_locked_during_the_run_is_skipped(seeds, monkeypatch, state):
    run_during_prelabel(monkeypatch, lambda: Photo.objects.update(state=state))
    assert run_prelabel_job(seeds).result["skipped"]
    assert not get_objects(seeds)


def test_a_cancelled_run_stores_nothing(seeds, project, monkeypatch):
    run_during_prelabel(monkeypatch, lambda: cancel_jobs(user=SYSTEM, project=project, jobs=seeds.jobs.all()))
    assert run_prelabel_job(seeds).state == Job.State.CANCELLED
    assert not get_objects(seeds)


def test_a_lost_file_fails_the_job_under_the_photos_name(seeds):
    get_original_path(seeds).unlink()
    job = run_prelabel_job(seeds)
    assert job.state == Job.State.FAILED and job.error.startswith("belt.jpg")


def test_objects_are_not_given_a_class_from_the_bin(seeds, wheat):
    wheat.deleted_at = seeds.created_at
    wheat.save()
    run_prelabel_job(seeds)
    assert {each.label_class for each in get_objects(seeds)} == {None}


def test_object_drawn_between_the_plan_and_the_lock_is_not_doubled(seeds, labeler, monkeypatch):
    lock_photo = execution.lock_photo

    def draw_first(photo_id):
        make_objects(seeds, [make_square(96, 96, 64)], origin=Origin.PERSON, user=labeler)
        return lock_photo(photo_id)

    monkeypatch.setattr(execution, "lock_photo", draw_first)
    assert run_prelabel_job(seeds).result == {"added": 3, "replaced": 0, "removed": 0}
    assert get_left_edges(seeds) == [96, 256, 416, 576]
