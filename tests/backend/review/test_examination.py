"""A photo that nobody has searched is never shown, reported or exported as one on which nothing was found."""

import csv
import io

import pytest

from backend.jobs.models import Job, Queue
from backend.jobs.services.jobs import enqueue_job
from backend.prelabels.services.quality import get_quality_report
from tests.backend.datasets.steps import build_coco, export_dataset, import_labels, read_manifest, undo_import
from tests.backend.review.steps import create_approval, create_labelled_photo, create_submission, get_error, post_step
from tests.backend.suggestions.belts import paint_belt, plain_embedder  # noqa: F401
from tests.support.factories import create_client, make_objects, make_photo, make_square, read_download, run_jobs


@pytest.fixture
def failed(project):
    """Six seeds, whose pre-label failed."""
    photo = make_photo(project, "failed.jpg", pixels=paint_belt(weed=6).pixels, lot="Ship", examined_by="")
    Job.objects.filter(id=enqueue_job("prelabel", project=project, photo_id=photo.id).id).update(
        state="failed", error="No model"
    )
    return photo


def get_report(user, photo):
    return create_client(user).get(f"/api/lots/{photo.lot_id}/report/").json()


def test_every_page_says_that_the_photo_was_not_examined(project, failed, viewer):
    client = create_client(viewer)
    assert "Not examined" in client.get(f"/projects/{project.slug}/photos/").text
    for page in "gallery", "finds":
        assert "look-alikes: 1 photo." in client.get(f"/projects/{project.slug}/{page}/").text
    report = client.get(f"/projects/{project.slug}/lots/{failed.lot_id}/").text
    assert "Not examined" in report and "Not every photo has been searched" in report
    assert "Photos not examined by a model, an import or a person: 1." in get_report(viewer, failed)["caveats"]


def test_approval_needs_a_declaration_which_then_lists_the_missed_seeds(failed, labeler, reviewer):
    create_submission(labeler, failed)
    assert get_error(post_step(reviewer, failed, "approve", revision=0, reason="ok", not_screened=True)) == (
        409,
        "not_examined",
    )
    assert post_step(reviewer, failed, "labelled-by-hand").json()["examined_by"] == "person"
    run_jobs(Queue.MODELS, Queue.QUICK)
    assert list(failed.checks.values_list("kind", flat=True)) == ["missed"] * 6
    assert get_error(post_step(reviewer, failed, "approve", revision=0)) == (409, "open_checks")


def test_an_export_leaves_the_photo_out_and_names_it(project, failed, owner, wheat):
    create_labelled_photo(project, {wheat: 2}, "good.jpg")
    manifest = read_manifest(export_dataset(owner, project, all=True))
    assert [photo["name"] for photo in manifest["photos"]] == ["good.jpg"]
    assert "Left out, since nobody has examined them: failed.jpg." in manifest["warnings"]


def test_undoing_the_import_that_examined_a_photo_leaves_it_unexamined(project, failed, owner, wheat):
    upload = import_labels(owner, project, build_coco(failed, ("wheat", make_square(10, 10).geoms[0])))
    failed.refresh_from_db()
    assert failed.examined_by == "import"
    undo_import(owner, project, upload)
    failed.refresh_from_db()
    assert failed.examined_by == ""
    undo_import(owner, project, {"batch": failed.edits.get(kind="undo").batch})
    failed.refresh_from_db()
    assert failed.examined_by == "import"


def test_prelabel_quality_counts_the_objects_of_a_failed_run_as_missed(project, failed, labeler, reviewer, wheat):
    create_approval(labeler, reviewer, create_labelled_photo(project, {wheat: 3}))
    make_objects(failed, [make_square(10, 10)], wheat, origin="person", user=labeler)
    post_step(labeler, failed, "labelled-by-hand")
    create_approval(labeler, reviewer, failed)
    get_quality_report(project)
    run_jobs()
    assert get_quality_report(project)[0].report["overall"]["recall"] == 3 / 4


def test_a_report_prints_no_zero_for_a_quarantine_class_without_examples(project, viewer, wheat, weed):
    lot_id = create_labelled_photo(project, {wheat: 3}, lot="Ship").lot_id
    client = create_client(viewer)
    assert "Could not be recognised" in client.get(f"/projects/{project.slug}/lots/{lot_id}/").text
    rows = csv.DictReader(io.StringIO(read_download(client.get(f"/api/lots/{lot_id}/report.csv")).decode("utf-8-sig")))
    [row] = [row for row in rows if (row["row"], row["name"]) == ("class", "weed")]
    assert (row["objects"], row["note"]) == ("", "No examples, so it could not be recognised")
