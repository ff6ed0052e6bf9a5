import pytest

from backend.accounts.models import SYSTEM
from backend.annotations.selectors.objects import get_active_objects
from backend.photos.models import Photo, PhotoState
from backend.prelabels.selectors import get_ignore_boxes
from backend.prelabels.services import recipes
from labeling.recipes.settings import MAX_REGIONS
from tests.backend.prelabels.steps import run_prelabels
from tests.support.factories import create_client, make_photo
from tests.support.plugins import COLOURS, draw_colored_squares

FIRST_SQUARE, SECOND_SQUARE = [90, 90, 170, 170], [250, 90, 330, 170]


def get_url(photo):
    return f"/api/photos/{photo.id}/ignore-regions/"


def post_region(user, photo, box):
    return create_client(user).post(get_url(photo), {"box": box}, format="json")


def get_left_edges(photo):
    return [round(each.left) for each in get_active_objects(photo).order_by("left")]


def test_a_viewer_sees_the_photos_regions_and_the_projects(project, photo, labeler, viewer):
    recipes.update_recipe(user=SYSTEM, project=project, settings={"ignore": [SECOND_SQUARE]})
    first, repeated = (post_region(labeler, photo, FIRST_SQUARE).json() for _ in range(2))
    assert first == repeated and (first["box"], first["created_by"]) == (FIRST_SQUARE, "labeler")
    assert create_client(viewer).get(get_url(photo)).json() == {"photo": [first], "project": [SECOND_SQUARE]}


@pytest.mark.parametrize("is_batch", [False, True])
def test_a_run_leaves_out_the_region_on_that_photo_until_it_is_removed(seeds, project, labeler, is_batch):
    other = make_photo(project, pixels=draw_colored_squares())
    recipes.update_recipe(user=SYSTEM, project=project, settings=COLOURS | {"ignore": [SECOND_SQUARE]})

    def run_both():
        if is_batch:
            recipes.enqueue_prelabel_batch(user=SYSTEM, project=project, photos=project.photos.all())
        else:
            for photo in project.photos.all():
                recipes.enqueue_interactive_prelabel(user=SYSTEM, photo=photo)
        run_prelabels()

    region = post_region(labeler, seeds, FIRST_SQUARE).json()
    run_both()
    assert (get_left_edges(seeds), get_left_edges(other)) == ([416, 576], [96, 416, 576])
    assert seeds.edits.get().source["settings"]["ignore"] == [SECOND_SQUARE, FIRST_SQUARE]
    assert create_client(labeler).delete(f"{get_url(seeds)}{region['id']}/").status_code == 204
    run_both()
    assert get_left_edges(seeds) == [96, 416, 576]


def test_a_preview_leaves_out_the_photos_regions(photo, labeler, monkeypatch):
    monkeypatch.setattr(recipes, "prelabel_region", lambda photo, box, recipe, settings, user: settings["ignore"])
    post_region(labeler, photo, FIRST_SQUARE)
    assert recipes.preview_recipe(user=labeler, photo=photo, box=[0, 0, 300, 300]) == [FIRST_SQUARE]


def test_a_region_is_clipped_to_the_photo_and_rounded(photo, labeler):
    assert post_region(labeler, photo, [-50, 10.4, 5000, 99.6]).json()["box"] == [0, 10, 1200, 100]


@pytest.mark.parametrize("box", [[50, 50, 10, 90], [10, 10, 10.2, 90], [1300, 0, 1400, 90], [0, 0, 9], [0, 0, "x", 9]])
def test_a_box_without_area_on_the_photo_is_rejected(photo, labeler, box):
    assert post_region(labeler, photo, box).status_code == 400
    assert get_ignore_boxes(photo) == []


def test_the_region_limit_of_a_run_includes_the_projects_regions(project, photo, labeler):
    boxes = [[index, 0, index + 1, 1] for index in range(MAX_REGIONS - 1)]
    recipes.update_recipe(user=SYSTEM, project=project, settings={"ignore": boxes})
    assert post_region(labeler, photo, FIRST_SQUARE).status_code == 201
    assert "at most 100" in post_region(labeler, photo, SECOND_SQUARE).json()["detail"]


@pytest.mark.parametrize(
    ("state", "expected_statuses"), [(PhotoState.IN_REVIEW, [423, 423, 204]), (PhotoState.APPROVED, [423, 423, 423])]
)
def test_regions_are_locked_with_the_photo(photo, labeler, reviewer, state, expected_statuses):
    url = f"{get_url(photo)}{post_region(labeler, photo, FIRST_SQUARE).json()['id']}/"
    Photo.objects.update(state=state)
    responses = [
        post_region(labeler, photo, SECOND_SQUARE),
        create_client(labeler).delete(url),
        create_client(reviewer).delete(url),
    ]
    assert [response.status_code for response in responses] == expected_statuses


def test_an_owner_moves_a_region_to_the_project(seeds, project, owner):
    url = f"{get_url(seeds)}{post_region(owner, seeds, FIRST_SQUARE).json()['id']}/move-to-project/"
    assert [create_client(owner).post(url).status_code for _ in range(2)] == [204, 404]
    project.refresh_from_db()
    assert project.recipe_settings["ignore"] == [FIRST_SQUARE]
    assert project.recipe_settings["prompts"] == COLOURS["prompts"]
    assert not seeds.ignore_regions.exists()
