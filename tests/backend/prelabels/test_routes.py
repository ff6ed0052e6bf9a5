import pytest

from backend.accounts.models import SYSTEM
from backend.annotations.models import Origin
from backend.annotations.selectors.objects import get_active_objects
from backend.annotations.services.changes import Change
from backend.annotations.services.edits import apply_edit
from backend.jobs.models import Job
from backend.photos.models import Photo, PhotoState
from backend.photos.services.states import set_state
from backend.prelabels.services.recipes import enqueue_interactive_prelabel
from labeling.recipes import RECIPES
from tests.backend.prelabels.steps import run_prelabels
from tests.support.factories import create_client, make_objects, make_photo, make_square, make_user, run_jobs
from tests.support.plugins import COLOURS

SETUP = "/api/projects/imports/prelabels/"


def send_request(user, url, body, method="post"):
    return getattr(create_client(user), method)(url, body, format="json")


def get_queued_photos():
    return set(Job.objects.filter(kind="prelabel", state=Job.State.WAITING).values_list("photo_id", flat=True))


def test_every_recipe_can_be_chosen_with_the_defaults_that_its_form_shows(owner):
    recipes = create_client(owner).get(SETUP).json()["recipes"]
    assert [recipe["name"] for recipe in recipes] == list(RECIPES)
    for recipe in recipes:
        shown = {field["name"]: field["default"] for field in recipe["settings"]}
        prompts = {"prompts": ["wheat"]} if "prompts" in shown else {}
        answer = send_request(owner, SETUP, {"recipe": recipe["name"], "settings": shown | prompts}, "patch").json()
        assert (answer["recipe"], answer["settings"]) == (recipe["name"], prompts)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"recipe": "blet"}, "choose one of belt"),
        ({"recipe": "text"}, "needs a prompt"),
        ({"settings": {"object_size": "1,5"}}, "Object size: "),
        ({"settings": {"ignore": [[0, 0, None, 9]]}}, "Regions to ignore: "),
        ({"recipe": "text", "settings": {"prompts": ["a\0b"]}}, "Prompts: "),
    ],
)
def test_wrong_settings_are_named_and_nothing_is_saved(owner, project, body, message):
    response = send_request(owner, SETUP, body | {"prelabel_new_photos": False}, "patch")
    assert response.status_code == 400 and message in response.json()["detail"]
    project.refresh_from_db()
    assert (project.recipe, project.recipe_settings, project.prelabel_new_photos) == ("belt", {}, True)


def test_only_an_admin_names_a_model_but_others_may_keep_it(seeds, owner):
    choice = {"recipe": "text", "settings": COLOURS | {"detector_model": "5"}, "box": [0, 0, 99, 99]}
    photo = f"/api/photos/{seeds.id}/prelabel/"
    for url, method in (SETUP, "patch"), (photo, "post"), (f"{photo}preview/", "post"):
        response = send_request(owner, url, choice, method)
        assert response.status_code == 403 and "only an admin" in response.json()["detail"]
    assert send_request(make_user("admin", admin=True), SETUP, choice, "patch").status_code == 200
    choice["settings"]["threshold"] = 0.3
    assert send_request(owner, SETUP, choice, "patch").json()["settings"] == choice["settings"]


def test_a_run_on_a_selection_on_the_empty_photos_or_on_all(seeds, project, reviewer):
    empty, labelled, approved = (make_photo(project, size=(64, 64)) for _ in range(3))
    make_objects(labelled, [make_square(0, 0)])
    Photo.objects.filter(id=approved.id).update(state=PhotoState.APPROVED)
    answer = send_request(reviewer, f"{SETUP}run/", {"photos": [seeds.id, approved.id]}).json()
    assert (answer["queued"], answer["left_out"], get_queued_photos()) == (1, 1, {seeds.id})
    send_request(reviewer, f"{SETUP}run/", {"scope": "empty"})
    assert get_queued_photos() == {seeds.id, empty.id}
    last = send_request(reviewer, f"{SETUP}run/", {"scope": "all"}).json()
    assert (last["queued"], last["left_out"], last["left_out_reasons"]) == (1, 3, {"approved": 1, "waiting": 2})
    run_prelabels()
    assert str(seeds.edits.get().batch) == answer["batch"]
    assert (get_active_objects(seeds).count(), get_active_objects(labelled).count()) == (4, 0)


def test_a_run_that_someone_waits_for_goes_first_and_once(seeds, project, reviewer):
    later = make_photo(project, size=(64, 64))
    send_request(reviewer, f"{SETUP}run/", {"scope": "all"})
    assert send_request(reviewer, f"/api/photos/{later.id}/prelabel/", {}).status_code == 202
    run_prelabels()
    done = Job.objects.filter(kind="prelabel", state=Job.State.DONE).order_by("started_at")
    assert [job.photo_id for job in done] == [later.id, seeds.id]


def test_quality_compares_the_prelabels_with_the_approved_objects(seeds, project, viewer, labeler, wheat, weed):
    def quality():
        return create_client(viewer).get(f"{SETUP}quality/").json()

    enqueue_interactive_prelabel(user=SYSTEM, photo=seeds)
    run_prelabels()
    assert quality() == {"report": None, "updating": False}

    false_one, misnamed = get_active_objects(seeds).order_by("left")[:2]
    changes = [Change("delete", false_one.uuid, 1), Change("update", misnamed.uuid, 1, {"class": weed.id})]
    apply_edit(user=labeler, photo=seeds, changes=changes)
    make_objects(seeds, [make_square(100, 300), make_square(300, 300)], wheat, origin=Origin.PERSON, user=labeler)
    by_hand = make_photo(project, size=(64, 64))
    make_objects(by_hand, [make_square(0, 0)], wheat, origin=Origin.PERSON, user=labeler)
    for photo in seeds, by_hand:
        set_state(user=SYSTEM, photo=photo, state=PhotoState.APPROVED)
    assert quality()["updating"]
    run_jobs()

    report = quality()["report"]
    assert (report["photos"], report["overall"]["precision"], report["overall"]["recall"]) == (1, 3 / 4, 3 / 5)
    assert (report["classes"]["weed"]["found"], report["classes"]["weed"]["recall"]) == (1, 1 / 2)
    assert "against 1 approved photo" in create_client(viewer).get("/projects/imports/prelabels/").text


def test_the_pages_queries_do_not_grow_with_its_photos(seeds, project, owner, django_assert_max_num_queries):
    for _ in range(12):
        enqueue_interactive_prelabel(user=SYSTEM, photo=make_photo(project, size=(64, 64)))
    client = create_client(owner)
    with django_assert_max_num_queries(20):
        assert "12 waiting" in client.get("/projects/imports/prelabels/").text
