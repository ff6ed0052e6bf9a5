from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from django.utils import timezone

from backend.jobs.models import Job, Queue
from backend.jobs.services.runner import run_job
from backend.jobs.services.scheduler import claim_next_job
from backend.photos.selectors import lock_photo
from backend.suggestions.services.scheduling import enqueue_photo_refresh
from backend.suggestions.tasks import MIN_CONCURRENT_EDITS, REFRESH_DELAY
from tests.support.factories import make_objects, make_square


def raise_revision(photo_id):
    with lock_photo(photo_id) as photo:
        photo.revision += 1
        photo.save(update_fields=["revision"])


def test_writers_at_once_each_get_their_turn(transactional_db, photo):
    def write(_):
        raise_revision(photo.id)
        connection.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(40)))
    photo.refresh_from_db()
    assert photo.revision == 40


def test_a_turn_ends_with_a_failure_and_before_what_follows_the_commit(transactional_db, photo):
    with pytest.raises(ZeroDivisionError), lock_photo(photo.id):
        raise_revision(photo.id)
        raise ZeroDivisionError
    with lock_photo(photo.id):
        transaction.on_commit(lambda: raise_revision(photo.id))
    photo.refresh_from_db()
    assert photo.revision == 1


@pytest.mark.parametrize(
    ("edit_count", "is_delayed"), [(MIN_CONCURRENT_EDITS - 1, False), (MIN_CONCURRENT_EDITS, True)]
)
def test_concurrent_edits_delay_the_next_refresh(photo, monkeypatch, edit_count, is_delayed):
    def apply_edits(_):
        for index in range(edit_count):
            make_objects(photo, [make_square(70 * index, 0)])

    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)
    monkeypatch.setattr("backend.suggestions.services.analysis.refresh_analysis_if_stale", apply_edits)
    photo.jobs.all().delete()
    enqueue_photo_refresh(photo)
    run_job(claim_next_job(Queue.QUICK))
    next_refresh = photo.jobs.get(kind=Job.Kind.REFRESH_PHOTO, state=Job.State.WAITING)
    assert next_refresh.start_after == (now + REFRESH_DELAY if is_delayed else None)
