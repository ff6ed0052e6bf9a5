from uuid import uuid4

import pytest

from backend.accounts.models import SYSTEM
from backend.jobs.models import Job, Queue
from backend.photos.models import Photo, PhotoState
from backend.projects.services.classes import create_class
from backend.suggestions.models import Check, Insight
from backend.suggestions.selectors.similarity import cluster_objects, rank_by_similarity
from backend.suggestions.selectors.suggestions import is_screened
from labeling.errors import ModelError
from labeling.geometry import to_coordinates
from labeling.models import embedder
from tests.support.factories import run_jobs


def test_one_named_object_gets_its_look_alikes_suggested_without_an_edit(bench, wheat):
    first, *others = bench.get_objects("wheat")
    bench.name([first], wheat)

    assert bench.get_suggested(wheat) == {str(each.uuid) for each in others}
    assert set(bench.advice["unknown"]) == bench.ids("weed") | bench.ids("stranger") | bench.ids("chaff")
    assert bench.photo.edits.count() == 2


def test_suggestions_reach_earlier_and_later_photos(bench, open_belt, wheat):
    earlier = open_belt(wheat=12).run_jobs()
    bench.name(bench.get_objects("wheat")[:1], wheat)
    later = open_belt(wheat=12).run_jobs()

    for other in earlier, later:
        assert Insight.objects.filter(photo=other.photo, suggested_class=wheat).count() == 12


def test_accepting_is_one_edit_that_leaves_the_unknowns_and_applies_once(bench, wheat, weed):
    bench.name(bench.get_objects("wheat")[:1], wheat).name(bench.get_objects("weed")[:1], weed)
    edit_id = uuid4()
    answers = [bench.accept(id=edit_id).json() for _ in range(2)]

    assert answers[0] == answers[1] and answers[0]["revision"] == 4
    assert (bench.get_named(wheat), bench.get_named(weed)) == (bench.ids("wheat"), bench.ids("weed"))
    assert bench.get_named(None) == bench.ids("stranger") | bench.ids("chaff")


def test_accepting_follows_a_correction_that_no_job_has_seen_yet(bench, wheat):
    bench.edit(bench.get_objects("wheat")[:1], **{"class": wheat.id})
    chosen = bench.get_objects("wheat")[5]
    assert [change["id"] for change in bench.accept(objects=[chosen.uuid]).json()["changes"]] == [str(chosen.uuid)]


@pytest.mark.parametrize("named_by", ["rest", "suggestion"])
@pytest.mark.parametrize("has_examples", [False, True])
def test_no_edit_sweeps_an_unknown_into_a_class(bench, wheat, named_by, has_examples):
    if has_examples:
        bench.name(bench.get_objects("wheat")[:1], wheat)
    answer = bench.edit(
        bench.get_objects("wheat")[1:] + bench.get_objects("stranger"), named_by=named_by, **{"class": wheat.id}
    )

    assert (answer.status_code, answer.json()["code"]) == (400, "needs_a_look")
    assert set(answer.json()["held"]) == bench.ids("stranger")
    assert len(bench.get_named(wheat)) == has_examples


def test_an_unknown_can_be_named_with_the_rest_once_its_check_is_dismissed(bench, wheat):
    [check] = [check for check in bench.checks("unknown") if check["objects"][0]["id"] in bench.ids("stranger")]
    bench.client.put(f"{bench.url}/checks/{check['key']}/dismissal/")
    assert bench.edit(bench.get_objects("stranger"), named_by="rest", **{"class": wheat.id}).status_code == 201


def test_suggested_debris_with_an_open_check_stays_unnamed_until_that_is_settled(bench, project, wheat):
    dust = create_class(user=SYSTEM, project=project, name="dust", ignored=True)
    taught, doubted, plain = bench.get_objects("chaff")
    bench.name(bench.get_objects("wheat")[:1], wheat).name([taught], dust)
    bench.photo.checks.all().delete()
    Check.objects.create(photo=bench.photo, object=doubted, key="look", kind="unusual", box=[0, 0, 9, 9])

    assert bench.accept().status_code == 201
    assert bench.get_named(dust) == {str(taught.uuid), str(plain.uuid)}
    bench.client.put(f"{bench.url}/checks/look/dismissal/")
    bench.photo.checks.filter(dismissed_at=None).delete()
    assert bench.edit([doubted], named_by="suggestion", **{"class": dust.id}).status_code == 201


def test_objects_wait_for_the_embedder_unless_it_has_failed(open_belt, wheat, monkeypatch):
    def fail(*arguments):
        raise ModelError("Cannot download the model.")

    bench = open_belt(wheat=6)
    assert bench.edit(bench.objects, named_by="rest", **{"class": wheat.id}).status_code == 400

    with monkeypatch.context() as broken:
        broken.setattr(embedder, "embed_crops", fail)
        assert bench.run_jobs().advice["failure"] == "Cannot download the model."
    assert not Job.objects.filter(queue=Queue.MODELS, state=Job.State.WAITING).exists()
    assert bench.edit(bench.objects, named_by="rest", **{"class": wheat.id}).status_code == 201

    bench.client.post(f"{bench.url}/suggestions/refresh/")
    assert (bench.run_jobs().advice["failure"], bench.advice["waiting"]) == ("", 0)


def test_not_a_seed_teaches_debris_but_a_stranger_stays_unknown(bench, project, wheat):
    url = f"/api/projects/{project.slug}/debris-class/"
    debris = project.classes.get(id=bench.client.post(url).json()["class"])
    bench.name(bench.get_objects("wheat")[:1], wheat).name(bench.get_objects("chaff")[:1], debris)

    assert debris.ignored and bench.client.post(url).json() == {"class": debris.id}
    assert len(bench.get_suggested(debris)) == 2 and bench.get_suggested(debris) < bench.ids("chaff")
    assert bench.ids("stranger") <= set(bench.advice["unknown"])


def test_a_debris_class_that_would_count_as_seeds_is_refused(bench, project):
    create_class(user=SYSTEM, project=project, name="Debris")
    assert "not ignored" in bench.client.post(f"/api/projects/{project.slug}/debris-class/").json()["detail"]


def test_a_new_quarantine_example_flags_look_alikes_on_approved_photos_and_changes_nothing(open_belt, wheat, weed):
    old = open_belt(wheat=40, weed=2).run_jobs()
    old.name(old.objects, wheat)
    Photo.objects.filter(id=old.photo.id).update(state=PhotoState.APPROVED)
    new = open_belt(wheat=20, weed=1).run_jobs()
    new.name(new.get_objects("weed"), weed)

    flagged = Insight.objects.filter(photo=old.photo, near_quarantine=weed)
    assert set(flagged.values_list("object", flat=True)) == {each.id for each in old.get_objects("weed")}
    assert len(old.checks("quarantine")) == 2
    assert old.photo.edits.count() == 2 and not old.get_named(weed)


def test_only_new_or_changed_outlines_are_embedded(bench, wheat, plain_embedder):
    plain_embedder.clear()
    bench.name(bench.objects[:3], wheat)
    bench.edit(bench.objects[:1], geometry=to_coordinates(bench.belt.shapes[1]))
    run_jobs()
    bench.photo.refresh_from_db()
    assert bench.advice["waiting"] == 1 and not is_screened(bench.photo)

    bench.run_jobs()
    assert len(plain_embedder) == 1 and is_screened(bench.photo)


def test_a_stream_of_edits_queues_one_job(wheat, bench):
    for each in bench.objects[:10]:
        bench.edit([each], **{"class": wheat.id})
    assert list(Job.objects.filter(state=Job.State.WAITING).values_list("kind", flat=True)) == ["suggest"]


def test_embedding_waits_behind_a_batch_until_someone_opens_the_photo(open_belt):
    _, second = open_belt(wheat=2), open_belt(wheat=2)
    assert second.advice["waiting"] == 2
    embedding = Job.objects.filter(kind="embed").order_by("-priority")
    assert embedding[0].photo_id == second.photo.id and embedding[0].priority > 0 > embedding[1].priority


def test_deleting_every_object_leaves_no_insight_and_lists_each_as_missed(open_belt):
    bench = open_belt(wheat=12).run_jobs()
    bench.edit(bench.objects, "delete")
    assert [check["kind"] for check in bench.run_jobs().advice["checks"]] == ["missed"] * 12
    assert not Insight.objects.exists()


def test_look_alikes_are_found_and_grouped_across_photos_before_any_class_exists(bench, open_belt, project):
    other = open_belt(wheat=10, weed=2).run_jobs()
    bench.edit(bench.get_objects("weed")[2:], "delete")
    weeds = {each.id for each in bench.get_objects("weed")[:2] + other.get_objects("weed")}

    assert set(rank_by_similarity(bench.get_objects("weed")[0], project.photos.all())[:4]) == weeds
    groups = cluster_objects(project.photos.all())
    assert [len(group) for group in groups] == [50, 4, 3, 1] and set(groups[1]) == weeds
