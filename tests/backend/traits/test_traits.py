import csv

import pytest
from django.utils import timezone

from backend.accounts.models import SYSTEM
from backend.annotations.services.changes import Change, repair_and_pack_geometry
from backend.annotations.services.edits import apply_edit
from backend.photos.models import Lot, PhotoState
from backend.photos.services.storage import get_original_path
from backend.projects.services.classes import create_class
from backend.projects.services.projects import create_project
from backend.traits.selectors import groups, studies
from backend.traits.services import analysis
from tests.backend.traits.trays import create_tray_photo
from tests.support.factories import create_client, make_objects, make_square, read_download, run_jobs


class Traits:
    def __init__(self, user, project):
        self.client, self.url = create_client(user), f"/api/projects/{project.slug}/traits"

    def get(self, **query):
        return self.client.get(f"{self.url}/", query).json()

    def update(self, **query):
        assert self.client.post(f"{self.url}/", query_params=query).status_code == 202
        run_jobs()
        return self.get(**query)

    def pick(self, **query):
        return self.client.get(f"{self.url}/objects/", query).json()

    def rows(self, **query):
        text = read_download(self.client.get(f"{self.url}.csv", query)).decode("utf-8-sig")
        return list(csv.DictReader(text.splitlines()))


@pytest.fixture
def traits(viewer, project):
    return Traits(viewer, project)


def get_trait(figures, name):
    return next(each for each in figures["traits"] if each["name"] == name)


def test_the_yellow_and_the_stunted_plant_stand_out_from_their_own_class(traits, project, wheat, weed):
    photo, rows = create_tray_photo(project, wheat)
    make_objects(photo, [make_square(800, 500, 190)], weed)
    assert traits.get()["figures"] is None
    figures = traits.update()["figures"]
    assert figures["objects"] == len(figures["map"]) == 40
    assert figures["photos"][0]["unusual"] == figures["unusual"] == sum(figures["scores"]["unusual"])
    unusual = traits.pick(below=0)
    assert unusual["count"] == figures["unusual"]
    assert {each["id"] for each in unusual["results"][:2]} == {str(row.uuid) for row in rows[:2]}
    assert traits.client.get(unusual["results"][0]["crop"])["Content-Type"] == "image/jpeg"


def test_a_bin_of_a_histogram_picks_the_objects_that_it_counts(traits, project, wheat):
    create_tray_photo(project, wheat)
    histogram = get_trait(traits.update()["figures"], "area")["histogram"]
    edges = histogram["edges"]
    for place in range(1, len(edges) - 2):
        picked = traits.pick(by="area", at_least=edges[place], below=edges[place + 1], limit=1)
        assert picked["count"] == histogram["usual"][place] + histogram["unusual"][place]


def test_a_lot_is_judged_alone_and_the_trend_shows_its_neighbours(traits, project, wheat):
    project.mm_per_pixel = 0.5
    project.save()
    early, _ = create_tray_photo(project, wheat, side=30, lot="Week 1")
    late, _ = create_tray_photo(project, wheat, side=60, lot="Week 2")
    figures = traits.update(lot=late.lot_id)["figures"]
    length = get_trait(figures, "length")
    assert (figures["objects"], length["unit"]) == (40, "mm")
    assert {lot["name"]: lot["median"] for lot in length["trend"]} == pytest.approx({"Week 1": 15, "Week 2": 30}, abs=1)
    assert {each["photo"] for each in traits.pick(lot=late.lot_id)["results"]} == {late.id}
    assert {each["score"] for each in traits.pick(lot=late.lot_id, in_lot=early.lot_id)["results"]} == {None}


def test_millimetres_are_never_compared_with_pixels(traits, project, wheat):
    calibrated, _ = create_tray_photo(project, wheat)
    create_tray_photo(project, wheat, seed=1)
    project.photos.filter(id=calibrated.id).update(mm_per_pixel=0.1)
    figures = traits.update()["figures"]
    assert (figures["without_scale"], get_trait(figures, "area")["unit"]) == (1, "px²")
    assert get_trait(figures, "length")["usual_median"] == pytest.approx(50, abs=1)
    assert {row["unit"] for row in traits.rows()} == {"mm", "px"}


def test_edits_make_the_figures_stale_and_only_a_new_outline_needs_the_photo(traits, project, labeler, wheat, weed):
    photo, rows = create_tray_photo(project, wheat)
    traits.update()
    get_original_path(photo).rename(aside := get_original_path(photo).with_suffix(".aside"))
    changes = [Change("delete", rows[0].uuid, 1), Change("update", rows[1].uuid, 1, {"class": weed.id})]
    apply_edit(user=labeler, photo=photo, changes=changes)
    assert not traits.get()["status"]["current"]
    assert traits.pick(key=rows[0].id)["results"] == []
    assert traits.update()["figures"]["objects"] == 38

    outline = {"geometry": repair_and_pack_geometry(make_square(800, 500, 100), photo)}
    apply_edit(user=labeler, photo=photo, changes=[Change("update", rows[2].uuid, 1, outline)])
    assert "tray.png" in traits.update()["status"]["job"]["error"]
    assert "tray.png" in traits.client.get(f"{traits.url}.csv").json()["detail"]
    aside.rename(get_original_path(photo))
    assert "unusual" not in traits.rows(**{"class": wheat.id})[0]
    assert traits.update()["status"]["current"]
    assert traits.pick(key=rows[2].id)["results"][0]["traits"]["area"] == 10_000


def test_too_few_and_too_many_objects_get_a_message_and_no_job(traits, project, wheat, monkeypatch):
    create_tray_photo(project, wheat, 29)
    assert "at least 30 objects, and this has 29" in traits.update()["status"]["message"]
    monkeypatch.setattr(studies, "MAX_OBJECTS", 20)
    assert "past the limit of 20" in traits.update()["status"]["message"]
    assert not project.jobs.filter(kind="traits").exists()


def test_identical_objects_get_a_message(traits, photo):
    make_objects(photo, [make_square(24 * number, 0, 16) for number in range(40)])
    study = traits.update()
    assert (study["figures"], study["status"]["message"]) == (None, "No object stands apart from the others.")


def test_long_work_takes_turns_and_the_trend_keeps_to_the_nearest_lots(traits, project, wheat, monkeypatch):
    monkeypatch.setattr(analysis, "TIME_SLICE_SECONDS", -1)
    monkeypatch.setattr(groups, "MAX_TREND_LOTS", 2)
    lots = [create_tray_photo(project, wheat, lot=name)[0].lot_id for name in "ABC"]
    assert [lot["name"] for lot in get_trait(traits.update(lot=lots[2])["figures"], "red")["trend"]] == ["B", "C"]
    assert project.jobs.filter(kind="traits").count() == 3


def test_the_csv_file_has_every_live_object_and_a_classs_scores(traits, project, wheat):
    photo, rows = create_tray_photo(project, wheat, lot="=Ship")
    make_objects(photo, [make_square(800, 500, 100)])
    project.photos.filter(id=create_tray_photo(project, wheat)[0].id).update(state=PhotoState.REJECTED)
    project.photos.filter(id=create_tray_photo(project, wheat)[0].id).update(deleted_at=timezone.now())
    table = traits.rows()
    assert len(table) == 41
    assert table[-1].items() > {"lot": "'=Ship", "class": "unnamed", "x": "850.0", "area": "10000.0"}.items()
    traits.update()
    table = traits.rows(**{"class": wheat.id})
    assert (len(table), table[0]["object"], table[0]["unusual"]) == (40, str(rows[0].uuid), "yes")


def test_another_projects_class_lot_and_objects_stay_hidden(traits, project, wheat):
    other = create_project(user=SYSTEM, name="Other")
    secret = create_class(user=SYSTEM, project=other, name="secret")
    _, theirs = create_tray_photo(other, secret, lot="Secret")
    create_tray_photo(project, wheat)
    traits.update()
    assert traits.get(lot=Lot.objects.get().id)["code"] == traits.get(**{"class": secret.id})["code"] == "not_found"
    assert traits.pick(key=theirs[0].id) == {"count": 0, "results": []}
