import threading
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from backend.accounts.models import SYSTEM
from backend.jobs.models import Job, Queue
from backend.jobs.services.jobs import cancel_jobs, delay_job, enqueue_job
from backend.jobs.services.recovery import requeue_jobs, sweep_jobs
from backend.jobs.services.registry import JOB_REGISTRY, JobKind
from backend.jobs.services.runner import run_cancellable, run_job
from backend.jobs.services.scheduler import claim_next_job
from backend.projects.services.projects import create_project
from labeling.errors import ModelError
from tests.support.factories import create_client, make_user, run_jobs


@pytest.fixture
def kind(monkeypatch):
    def register(handler=lambda job, progress: None):
        monkeypatch.setitem(JOB_REGISTRY, "chore", JobKind(handler, "Chore", Queue.QUICK, 0, False))
        return "chore"

    return register


def get_state(job):
    job.refresh_from_db()
    return job.state


def expire_lease():
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    sweep_jobs()


def test_big_batch_does_not_hold_up_another_project(project, kind):
    order = []
    chore = kind(lambda job, progress: order.append(job.project.name))
    for number in range(4):
        enqueue_job(chore, project=project, params={"number": number})
    enqueue_job(chore, project=create_project(user=SYSTEM, name="Urgent"))
    run_jobs()
    assert order == ["Imports", "Urgent", "Imports", "Imports", "Imports"]


def test_equal_jobs_wait_as_one_and_never_run_at_once(project, kind):
    first = enqueue_job(kind(), project=project)
    assert enqueue_job("chore", project=project) == first
    running = claim_next_job(Queue.QUICK)
    second = enqueue_job("chore", project=project)
    assert claim_next_job(Queue.QUICK) is None
    run_job(running)
    assert claim_next_job(Queue.QUICK) == second


def test_delayed_job_is_not_claimed_before_its_start_time(project, kind, monkeypatch):
    job = enqueue_job(kind(), project=project)
    delay_job(job, timedelta(hours=1))
    assert enqueue_job(job.kind, project=project) == job
    other_job = enqueue_job(job.kind, project=project, params={"number": 1})
    assert (claim_next_job(Queue.QUICK), claim_next_job(Queue.QUICK)) == (other_job, None)
    monkeypatch.setattr(timezone, "now", lambda: job.start_after)
    assert claim_next_job(Queue.QUICK) == job


def test_every_job_kind_has_a_handler():
    assert set(JOB_REGISTRY) == set(Job.Kind)


def test_running_job_stops_at_its_next_report_once_cancelled(project, labeler, kind):
    def cancel_midway(job, progress):
        create_client(labeler).post(f"/api/jobs/{job.id}/cancel/")
        progress(1, "")
        return {"went": "on"}

    job = enqueue_job(kind(cancel_midway), project=project, user=labeler)
    run_jobs()
    assert (get_state(job), job.result) == ("cancelled", {})


def test_failed_job_names_its_cause_and_can_be_tried_again(project, labeler, kind):
    def fail(job, progress):
        raise ModelError("The model is not downloaded.")

    job = enqueue_job(kind(fail), project=project, user=labeler)
    run_jobs()
    assert (get_state(job), job.error) == ("failed", "The model is not downloaded.")
    kind()
    create_client(labeler).post(f"/api/jobs/{job.id}/retry/")
    run_jobs()
    assert (get_state(job), job.error) == ("done", "")


def test_job_that_keeps_killing_its_worker_fails_after_three_tries(project, kind):
    job, states = enqueue_job(kind(), project=project), []
    while claim_next_job(Queue.QUICK):
        expire_lease()
        states.append(get_state(job))
    assert states == ["waiting", "waiting", "failed"]


def test_stopping_the_server_does_not_count_against_a_job(project, kind):
    job = enqueue_job(kind(), project=project)
    for _ in range(5):
        claim_next_job(Queue.QUICK)
        requeue_jobs(Job.objects.all())
    assert (get_state(job), job.attempts) == ("waiting", 0)


def test_worker_that_lost_its_job_cannot_finish_it(project, kind):
    job = enqueue_job(kind(), project=project)
    stalled = claim_next_job(Queue.QUICK)
    expire_lease()
    claim_next_job(Queue.QUICK)
    run_job(stalled)
    assert get_state(job) == "running"


def test_long_jobs_leave_threads_for_other_people_and_for_pyramids(project, labeler, reviewer, photo, kind):
    photo.jobs.all().delete()
    for number, user in enumerate([labeler] * 3 + [reviewer] * 2):
        enqueue_job(kind(), project=project, user=user, params={"number": number})
    running = list(iter(lambda: claim_next_job(Queue.QUICK), None))
    assert [job.created_by for job in running] == [labeler, labeler, reviewer]
    pyramid = enqueue_job("pyramid", project=project, photo_id=photo.id)
    assert claim_next_job(Queue.QUICK) == pyramid
    run_job(running[0])
    assert claim_next_job(Queue.QUICK).params == {"number": 2}


@pytest.mark.parametrize(("last_report", "expected"), [(0.5, ("cancelled", True)), (1, ("done", False))])
def test_cancel_aborts_a_job_without_reports_unless_it_is_saving(
    transactional_db, project, kind, monkeypatch, last_report, expected
):
    monkeypatch.setattr("backend.jobs.services.runner.CANCEL_POLL_SECONDS", 0.01)
    monkeypatch.setattr("backend.jobs.services.runner.CANCEL_GRACE_SECONDS", 0.01)
    aborted = threading.Event()

    def block(job, progress):
        progress(last_report, "")
        cancel_jobs(user=SYSTEM, project=project, jobs=project.jobs.all())
        aborted.wait(30 if last_report < 1 else 0.2)

    job = enqueue_job(kind(block), project=project)
    run_job(claim_next_job(Queue.QUICK), abort=aborted.set)
    assert (get_state(job), aborted.is_set()) == expected


def test_cancel_does_not_wait_for_a_computation(project, kind):
    released, finished = threading.Event(), threading.Event()

    def compute(job, progress):
        cancel_jobs(user=SYSTEM, project=project, jobs=project.jobs.all())
        run_cancellable(lambda: released.wait(30) or finished.set(), progress, 0.5, "")

    job = enqueue_job(kind(compute), project=project)
    run_jobs()
    assert (get_state(job), finished.is_set()) == ("cancelled", False)
    released.set()


def test_busy_database_does_not_fail_a_job(project, kind):
    def time_out(job, progress):
        raise OperationalError("database is locked")

    job = enqueue_job(kind(time_out), project=project)
    with pytest.raises(OperationalError):
        run_jobs()
    expire_lease()
    assert get_state(job) == "waiting"


def test_running_job_is_listed_with_its_photo_name(project, photo):
    project.jobs.all().delete()
    enqueue_job(Job.Kind.PRELABEL, project=project, photo_id=photo.id)
    claim_next_job(Queue.MODELS)
    client = create_client(make_user("admin", admin=True))
    assert [job["photo_name"] for job in client.get("/api/server/").json()["jobs"]] == [photo.name]
    assert f"Pre-labelling {photo.name}" in client.get(f"/projects/{project.slug}/prelabels/").text
