import re

from django.utils.html import strip_tags

from backend.projects.services.projects import create_project
from backend.review.services.finds import decide_finds
from tests.backend.review.steps import create_labelled_photo, create_submission
from tests.support.factories import create_client


def read_sidebar(user, path):
    """Each link's text, and whether it is marked as the current page."""
    links = re.findall(r'<a href="[^"]*" aria-current="(page|false)">(.*?)</a>', create_client(user).get(path).text)
    return {strip_tags(content): current == "page" for current, content in links}


def test_every_page_counts_the_photos_and_finds_that_await_a_reviewer(project, labeler, reviewer, weed):
    path = f"/projects/{project.slug}/classes/"
    assert {"Review", "Finds"} < read_sidebar(reviewer, path).keys()

    create_submission(labeler, create_labelled_photo(project, {weed: 3}))
    decide_finds(user=reviewer, project=project, find_ids=[project.finds.first().id], status="confirmed")
    assert {"Review 1", "Finds 2"} < read_sidebar(reviewer, path).keys()


def test_the_current_page_is_marked_and_only_admins_see_their_pages(labeler):
    assert read_sidebar(labeler, "/account/") == {"Projects": False, "Your account": True}
    project = create_project(user=labeler, name="Пшеница")
    links = read_sidebar(labeler, f"/projects/{project.slug}/lots/?search=x")
    assert [text for text, is_current in links.items() if is_current] == ["Lots"]
