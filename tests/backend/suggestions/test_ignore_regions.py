"""Missed checks follow the ignore regions without an edit."""

import pytest

from backend.accounts.models import SYSTEM
from backend.prelabels.services.recipes import add_ignore_region, remove_ignore_region, update_recipe
from backend.suggestions.services import analysis
from tests.backend.suggestions.belts import paint_belt

BELT = paint_belt(wheat=20)
MISSED_BOX = list(BELT.shapes[0].buffer(5).bounds)


@pytest.fixture
def bench(open_belt):
    bench = open_belt(BELT._replace(shapes=BELT.shapes[1:], kinds=BELT.kinds[1:])).run_jobs()
    assert count_missed(bench) == 1
    return bench


def count_missed(bench):
    """From the table, since a request for the suggestions would queue a refresh itself."""
    return bench.run_jobs().photo.checks.filter(kind="missed").count()


def test_a_photos_region_hides_a_missed_check_until_it_is_removed(bench):
    region = add_ignore_region(user=SYSTEM, photo=bench.photo, box=MISSED_BOX)
    assert count_missed(bench) == 0
    remove_ignore_region(user=SYSTEM, photo=bench.photo, region_id=region.id)
    assert count_missed(bench) == 1


def test_a_projects_region_hides_a_missed_check_until_it_is_removed(bench, project):
    update_recipe(user=SYSTEM, project=project, settings={"ignore": [MISSED_BOX]})
    assert count_missed(bench) == 0
    update_recipe(user=SYSTEM, project=project, settings={})
    assert count_missed(bench) == 1


def test_a_region_that_is_removed_during_a_refresh_hides_no_check(bench, monkeypatch):
    region = add_ignore_region(user=SYSTEM, photo=bench.photo, box=MISSED_BOX)
    find_faults = analysis.find_quality_issues

    def remove_then_find_faults(*arguments):
        monkeypatch.setattr(analysis, "find_quality_issues", find_faults)
        remove_ignore_region(user=SYSTEM, photo=bench.photo, region_id=region.id)
        return find_faults(*arguments)

    monkeypatch.setattr(analysis, "find_quality_issues", remove_then_find_faults)
    assert count_missed(bench) == 1
