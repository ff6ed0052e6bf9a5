import pytest
import shapely
from django.core.cache import cache

from backend.prelabels.api import assist
from backend.prelabels.services.assist import prelabel_region
from backend.prelabels.services.model_process.client import get_model_process
from labeling.demo import draw_belt
from labeling.geometry import compute_iou
from labeling.packing import pack, unpack
from tests.support.factories import create_client, make_photo, make_square


@pytest.fixture(autouse=True)
def fresh_rates():
    cache.clear()


@pytest.fixture(scope="module")
def belt():
    yield draw_belt((1800, 1200), seed=3)
    get_model_process().stop()


@pytest.mark.parametrize("route", ["segment", "find"])
def test_a_viewer_may_not_run_models(viewer, photo, route):
    assert create_client(viewer).post(f"/api/photos/{photo.id}/{route}/", {}).status_code == 403


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("segment", {}, "Give a point"),
        ("segment", [], "dictionary"),
        ("segment", {"points": [[5, 5]], "labels": [0]}, "Give a point"),
        ("segment", {"points": [[5, 5]], "labels": [1, 1]}, "one label for each"),
        ("segment", {"points": [[5, 5]], "labels": [2]}, "Labels"),
        ("segment", {"points": [[5000, 5]]}, "outside the photo"),
        ("segment", {"points": [["nan", 5]]}, "valid number"),
        ("segment", {"points": [[5, 5, 5]]}, "Points"),
        ("segment", {"points": [[5, 5]] * 65}, "64"),
        ("segment", {"points": [[5, 5]], "size_hint": "inf"}, "valid number"),
        ("segment", {"box": [50, 50, 20, 80]}, "A box is"),
        ("segment", {"geometry": pack(make_square(5000, 5000))}, "outside the photo"),
        ("find", {"prompt": "a seed", "box": [2000, 0, 2100, 50]}, "A box is"),
        ("find", {"prompt": " ", "box": [0, 0, 50, 50]}, "Prompt"),
        ("find", {"prompt": "?!", "box": [0, 0, 50, 50]}, "must be words"),
    ],
)
def test_bad_input_is_refused_with_its_cause(labeler, photo, route, body, cause):
    response = create_client(labeler).post(f"/api/photos/{photo.id}/{route}/", body)
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_one_persons_flood_is_throttled_and_spares_the_others(labeler, reviewer, photo, monkeypatch):
    monkeypatch.setattr(assist.ClickThrottle, "rate", "2/min")
    codes = [
        create_client(user).post(f"/api/photos/{photo.id}/segment/", {}).status_code
        for user in [labeler] * 3 + [reviewer]
    ]
    assert codes == [400, 400, 429, 400]


@pytest.mark.models
def test_a_click_outlines_the_seed_and_stores_nothing(labeler, project, belt):
    photo, seed, client = make_photo(project, pixels=belt[0]), belt[1][0].geometry, create_client(labeler)
    assert client.post("/api/assist/warm/").status_code == 202
    answer = client.post(f"/api/photos/{photo.id}/segment/", {"points": [seed.centroid.coords[0]]}).json()
    assert compute_iou(unpack(answer["geometry"]), seed) > 0.93
    assert not photo.photo_objects.exists()


@pytest.mark.models
def test_a_region_is_prelabelled_in_the_photos_coordinates(project, labeler, belt):
    photo, box = make_photo(project, pixels=belt[0]), (500, 300, 1800, 1200)
    ignored, *seeds = [seed.geometry for seed in belt[1] if shapely.box(*box).contains(seed.geometry)]
    found = prelabel_region(photo, box, "belt", {"ignore": [ignored.bounds]}, labeler)
    assert all(max(compute_iou(seed, one.geometry) for one in found) > 0.9 for seed in seeds)
    assert max(compute_iou(ignored, one.geometry) for one in found) < 0.1


@pytest.mark.models
def test_a_prompt_finds_seeds_with_the_projects_detector(labeler, project, belt):
    project.recipe, project.recipe_settings = "text", {"prompts": ["straw"], "detector": "owl-vit"}
    project.save()
    photo = make_photo(project, pixels=belt[0])
    body = {"prompt": "a seed", "box": [600, 200, 1600, 1200]}
    found = create_client(labeler).post(f"/api/photos/{photo.id}/find/", body).json()["objects"]
    assert any(compute_iou(unpack(one["geometry"]), seed.geometry) > 0.8 for one in found for seed in belt[1])
