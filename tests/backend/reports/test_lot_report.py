import csv
import io

import pytest

from backend.accounts.models import SYSTEM
from backend.photos.services.lots import save_lot
from backend.photos.services.photos import soft_delete_photos
from backend.projects.services.classes import create_class
from backend.reports.templatetags.number_formats import format_percent
from tests.backend.review.steps import (
    change_object,
    confirm_finds,
    count_queries,
    create_approval,
    create_labelled_photo,
    post_step,
)
from tests.support.factories import create_client, read_download


@pytest.fixture
def lot(project, labeler, reviewer, wheat, weed):
    straw = create_class(user=SYSTEM, project=project, name="straw", ignored=True)
    create_labelled_photo(project, {weed: 5}, "elsewhere.jpg", lot="Other")
    create_approval(labeler, reviewer, create_labelled_photo(project, {wheat: 4, straw: 2}, "a.jpg", lot="=Ship 7"))
    photo = create_approval(
        labeler, reviewer, create_labelled_photo(project, {wheat: 3, weed: 1}, "b.jpg", lot="=Ship 7")
    )
    confirm_finds(reviewer, photo)
    return photo.lot


@pytest.fixture
def report(lot, viewer):
    return lambda: create_client(viewer).get(f"/api/lots/{lot.id}/report/").json()


def get_counts(report):
    return [(row["name"], row["count"], row["share"]) for row in report["classes"]]


def test_it_counts_each_class_with_the_ignored_apart_and_names_revisions_and_approvers(report):
    found = report()
    assert get_counts(found) == [("wheat", 7, 7 / 8), ("weed", 1, 1 / 8), ("straw", 2, None)]
    photos = [(it["name"], it["revision"], it["objects"], it["decided_by"]) for it in found["photos"]]
    assert photos == [("a.jpg", 2, 6, "reviewer"), ("b.jpg", 2, 4, "reviewer")]
    assert [find["object"]["photo_name"] for find in found["finds"]] == ["b.jpg"]
    assert not found["provisional"]


def test_it_is_provisional_while_a_photo_is_unapproved(project, lot, reviewer, report):
    post_step(reviewer, lot.photos.get(name="a.jpg"), "reopen")
    assert report()["caveats"] == ["Photos not yet approved: 1 of 2."]
    assert report()["photos"][0]["decided_by"] is None
    for path in ("", f"{lot.id}/"):
        assert ">Final" not in create_client(reviewer).get(f"/projects/{project.slug}/lots/{path}").text


def test_it_is_provisional_while_photos_are_missing(lot, report):
    save_lot(user=SYSTEM, lot=lot, expected_photos=3)
    assert report()["caveats"] == ["The lot has 2 of the 3 photos that it should have."]


def test_a_rejected_photo_is_not_counted_but_its_finds_are_shown(project, lot, labeler, reviewer, wheat, weed, report):
    before = get_counts(report())
    post_step(
        reviewer,
        create_labelled_photo(project, {wheat: 5, weed: 1}, "blurred.jpg", lot=lot.name),
        "reject",
        reason="Blurred",
    )
    assert (get_counts(report()), len(report()["finds"]), report()["provisional"]) == (before, 2, True)
    save_lot(user=SYSTEM, lot=lot, expected_photos=2)
    assert report()["caveats"] == ["Suspected finds that no reviewer has decided: 1."]
    assert ">Final" not in create_client(reviewer).get(f"/projects/{project.slug}/lots/?search=ship").text
    confirm_finds(reviewer, lot.photos.get(name="blurred.jpg"))
    assert not report()["provisional"]


def test_it_warns_of_what_could_pass_for_an_all_clear(project, lot, report):
    untaught = "Quarantine classes without examples, which could not be recognised: weed."
    assert (report()["warnings"], report()["caveats"]) == ([untaught], [])
    soft_delete_photos(user=SYSTEM, project=project, photo_ids=[lot.photos.get(name="b.jpg").id])
    assert report()["warnings"] == [untaught, "Photos in the bin, and not counted: 1."]
    assert report()["caveats"] == ["Suspected or confirmed finds on photos in the bin: 1."]


def test_an_empty_lot_is_not_final(project, viewer):
    lot = project.lots.create(name="Empty")
    assert "Provisional" in create_client(viewer).get(f"/projects/{project.slug}/lots/{lot.id}/").text


def test_the_csv_says_the_same_and_runs_no_formula(project, lot, labeler, weed, viewer):
    change_object(
        labeler, create_labelled_photo(project, {weed: 1, None: 2}, "ü.jpg", lot=lot.name).finds.get().object, "delete"
    )
    response = create_client(viewer).get(f"/api/lots/{lot.id}/report.csv")
    rows = list(csv.DictReader(io.StringIO(read_download(response).decode("utf-8-sig"))))

    def of(kind, *columns):
        return [tuple(row[column] for column in columns) for row in rows if row["row"] == kind]

    assert "provisional" in response["Content-Disposition"]
    assert of("lot", "name", "status", "objects") == [("'=Ship 7", "PROVISIONAL", "10")]
    assert of("class", "name", "percent") == [("wheat", "70.0"), ("unnamed", "20.0"), ("weed", "10.0"), ("straw", "")]
    assert of("find", "photo", "note") == [("b.jpg", "Named as this"), ("ü.jpg", "Named as this; since deleted")]
    assert of("photo", "photo", "revision", "by") == [
        ("a.jpg", "2", "reviewer"),
        ("b.jpg", "2", "reviewer"),
        ("ü.jpg", "3", ""),
    ]


def test_reports_take_no_more_queries_for_more_rows(project, lot, labeler, reviewer, weed):
    paths = [f"/projects/{project.slug}/{name}/" for name in ("lots", f"lots/{lot.id}", "dashboard")]
    before = [count_queries(reviewer, path) for path in paths]
    for name in (lot.name, "New"):
        create_approval(labeler, reviewer, create_labelled_photo(project, {weed: 3}, lot=name))
    assert [count_queries(reviewer, path) for path in paths] == before


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0%"), (1, "100%"), (0.125, "12.5%"), (2e-6, "0.00020%"), (1 - 2e-6, "99.99980%")]
)
def test_a_rare_seed_is_never_rounded_away(share, text):
    assert format_percent(share) == text
