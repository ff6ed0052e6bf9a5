"""What the project learns from, and what it must not."""

import cv2
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from shapely import affinity

from backend.accounts.models import SYSTEM
from backend.annotations.models import Origin
from backend.annotations.services.history import restore_revision
from backend.jobs.models import Job, Queue
from backend.photos.models import Photo
from backend.projects.services.classes import create_class
from backend.projects.services.reference_pictures import add_pictures, remove_picture
from backend.suggestions.models import Example
from backend.suggestions.services import examples
from labeling.geometry import to_coordinates
from labeling.instances import Instance
from tests.backend.suggestions.belts import paint_belt
from tests.support.factories import create_client, run_jobs


def get_example_ids():
    return {str(uuid) for uuid in Example.objects.filter(removed=False).values_list("object__uuid", flat=True)}


def test_accepted_guesses_mended_outlines_and_deletions_teach_nothing(bench, wheat):
    first, second, *_ = bench.get_objects("wheat")
    bench.name([first], wheat).accept()
    bench.edit([second], geometry=to_coordinates(affinity.translate(bench.belt.shapes[1], 1)))
    bench.edit(bench.get_objects("chaff"), "delete")
    bench.run_jobs()
    assert get_example_ids() == {str(first.uuid)}


def test_the_odd_objects_in_a_large_selection_teach_nothing_and_are_checked(bench, wheat):
    bench.name(bench.objects, wheat)
    assert get_example_ids() and get_example_ids() <= bench.ids("wheat")
    assert bench.ids("stranger") <= {check["objects"][0]["id"] for check in bench.advice["checks"]}


def test_an_odd_object_that_was_let_into_the_rest_teaches_nothing(bench, wheat):
    for check in bench.checks("unknown"):
        bench.client.put(f"{bench.url}/checks/{check['key']}/dismissal/")
    bench.name(bench.objects, wheat, named_by="rest")
    assert get_example_ids() == bench.ids("wheat")


@pytest.mark.parametrize(
    ("fields", "taught"),
    [({"origin": Origin.IMPORT}, 5), ({"origin": Origin.IMPORT, "score": 0.9}, 0), ({"origin": Origin.MODEL}, 0)],
)
def test_imported_labels_teach_unless_they_are_a_models_guesses(open_belt, wheat, fields, taught):
    open_belt(wheat=5, fields={"label_class": wheat, **fields}).run_jobs()
    assert len(get_example_ids()) == taught


def test_an_example_follows_its_object(bench, wheat, weed):
    seed = bench.get_objects("weed")[:1]
    bench.name(seed, wheat).name(seed, weed)
    assert Example.objects.get().label_class == weed and not bench.get_suggested(wheat)
    bench.edit(seed, "delete")
    assert not bench.run_jobs().get_suggested(weed) and not Example.objects.exists()


def test_a_removed_example_stops_teaching_until_it_is_put_back(bench, wheat, viewer):
    bench.name(bench.get_objects("weed")[:1], wheat)
    url = f"/api/examples/{Example.objects.get().id}/"
    assert create_client(viewer).patch(url, {"removed": True}, format="json").status_code == 403

    for removed, suggested in (True, 0), (False, 2):
        assert bench.client.patch(url, {"removed": removed}, format="json").json()["removed"] == removed
        assert len(bench.run_jobs().get_suggested(wheat)) == suggested and len(bench.get_named(wheat)) == 1


def test_a_photo_in_the_bin_teaches_nothing(bench, open_belt, wheat):
    bench.name(bench.get_objects("wheat")[:1], wheat)
    Photo.objects.filter(id=bench.photo.id).update(deleted_at="2027-01-01T00:00Z")
    assert not open_belt(wheat=5).run_jobs().get_suggested(wheat)


def test_a_class_starts_from_a_reference_picture(bench, weed, monkeypatch):
    picture = paint_belt(9, weed=4)
    monkeypatch.setattr(examples, "prelabel", lambda *_, **__: [Instance(shape) for shape in picture.shapes])
    add_pictures(user=SYSTEM, label_class=weed, jpegs=[cv2.imencode(".jpg", picture.pixels[..., ::-1])[1].tobytes()])
    assert bench.run_jobs().get_suggested(weed) == bench.ids("weed")
    assert bench.client.get(f"/api/examples/{Example.objects.first().id}/picture/")["Content-Type"] == "image/jpeg"

    remove_picture(user=SYSTEM, picture=weed.pictures.get())
    assert not bench.run_jobs().get_suggested(weed)


def test_a_reference_picture_with_no_seed_says_so_once(project, weed, plain_embedder, monkeypatch):
    monkeypatch.setattr(examples, "prelabel", lambda *_, **__: [])
    add_pictures(user=SYSTEM, label_class=weed, jpegs=[cv2.imencode(".jpg", paint_belt().pixels)[1].tobytes()])
    run_jobs(Queue.MODELS)
    create_class(user=SYSTEM, project=project, name="rye")
    assert "No seed was found in a reference picture of weed" in Job.objects.get(kind="embed-picture").error


def test_going_back_in_history_is_not_taken_for_sweeping(bench, wheat, weed, labeler):
    bench.name(bench.get_objects("weed")[:1], wheat).accept()
    for revision, seen in (1, 3), (3, 4):
        restore_revision(user=labeler, photo=bench.photo, revision=revision, seen=seen)
        bench.run_jobs()
    assert bench.get_named(wheat) == bench.ids("weed")


def test_the_examples_page_takes_as_many_queries_for_many_as_for_one(bench, project, wheat, django_assert_num_queries):
    url = f"/projects/{project.slug}/examples/"
    bench.name(bench.get_objects("wheat")[:1], wheat)
    with CaptureQueriesContext(connection) as few:
        bench.client.get(url)
    count = len(few)
    bench.name(bench.get_objects("wheat")[1:20], wheat)
    with django_assert_num_queries(count):
        assert bench.client.get(url).text.count("Named in bulk") == 19
