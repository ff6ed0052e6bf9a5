from backend.photos.models import Photo, PhotoState
from backend.suggestions.selectors.suggestions import SAMPLE_SIZE, build_open_check_count
from labeling.geometry import to_coordinates
from tests.backend.suggestions.belts import paint_belt
from tests.support.factories import create_client, make_objects


def test_a_missed_seed_is_listed_until_it_is_outlined(open_belt):
    belt = paint_belt(wheat=20)
    bench = open_belt(belt._replace(shapes=belt.shapes[1:], kinds=belt.kinds[1:])).run_jobs()
    [check] = bench.advice["checks"]
    assert check["kind"] == "missed" and check["fix"]["add"] and not check["objects"]

    make_objects(bench.photo, belt.shapes[:1])
    assert bench.run_jobs().advice["checks"] == []


def test_a_deleted_seed_does_not_vanish_unseen(bench):
    bench.edit(bench.get_objects("stranger"), "delete")
    [check] = bench.run_jobs().checks("missed")
    bench.client.put(f"{bench.url}/checks/{check['key']}/dismissal/")
    assert bench.run_jobs().checks("missed") == []


def test_a_dismissed_check_stays_away_after_edits_until_that_is_taken_back(open_belt, wheat, viewer):
    bench = open_belt(wheat=20, stranger=1).run_jobs()
    [check] = bench.advice["checks"]
    url = f"{bench.url}/checks/{check['key']}/dismissal/"
    assert create_client(viewer).put(url).status_code == 403
    assert bench.client.put(url).status_code == 204
    assert bench.name(bench.get_objects("wheat")[:2], wheat).advice["checks"] == []
    assert Photo.objects.annotate(open_checks=build_open_check_count()).get().open_checks == 0

    bench.client.delete(url)
    assert [each["key"] for each in bench.run_jobs().advice["checks"]] == [check["key"]]
    assert bench.client.put(f"{bench.url}/checks/no-such/dismissal/").status_code == 404


def test_one_dismissal_settles_an_odd_object_that_was_named_in_bulk(open_belt, wheat):
    bench = open_belt(wheat=40, stranger=1).run_jobs()
    [check] = bench.name(bench.objects, wheat).advice["checks"]
    bench.client.put(f"{bench.url}/checks/{check['key']}/dismissal/")
    assert bench.run_jobs().advice["checks"] == []


def test_dismissing_an_unknown_does_not_hide_a_later_quarantine_look_alike(bench, weed):
    for check in bench.checks("unknown"):
        bench.client.put(f"{bench.url}/checks/{check['key']}/dismissal/")
    assert len(bench.name(bench.get_objects("weed")[:1], weed).checks("quarantine")) == 2


def test_a_slip_of_the_hand_is_outvoted_by_its_look_alikes(bench, wheat, weed):
    *right, wrong = bench.get_objects("wheat")[:6]
    bench.name(right, wheat)
    for seed in *bench.get_objects("weed"), wrong:
        bench.name([seed], weed)
    [check] = bench.checks("class")
    assert (check["objects"][0]["id"], check["fix"]["name"]) == (str(wrong.uuid), wheat.id)


def test_a_mended_outline_loses_its_check(open_belt):
    belt = paint_belt(wheat=20)
    grown = belt.shapes[0].union(belt.shapes[0].buffer(9))
    bench = open_belt(belt._replace(shapes=[grown, *belt.shapes[1:]])).run_jobs()
    assert [check["kind"] for check in bench.advice["checks"]] == ["edge"]
    bench.edit(bench.objects[:1], geometry=to_coordinates(belt.shapes[0]))
    assert bench.run_jobs().advice["checks"] == []


def test_only_reviewers_get_the_sample_which_is_steady_and_unflagged(bench, reviewer):
    Photo.objects.update(state=PhotoState.IN_REVIEW)
    first, second = (create_client(reviewer).get(f"{bench.url}/suggestions/").json()["sample"] for _ in range(2))
    assert first == second and len(first) == SAMPLE_SIZE and set(first) <= bench.ids("wheat")
    assert bench.advice["sample"] == []
