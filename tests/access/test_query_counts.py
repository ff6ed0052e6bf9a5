import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from backend.accounts.models import User
from tests.access.lab import Lab
from tests.access.routes import OWNER, ROUTES, build_inputs
from tests.access.test_routes import build_url
from tests.support.factories import create_client, make_user, read_download


def count_queries(lab, arguments):
    client, counts = create_client(lab.people[OWNER]), {}
    for name in (
        name for name, methods in ROUTES.items() if "GET" in methods and name not in ("first-admin", "api-schema")
    ):
        # The first visit may queue a job that brings derived data up to date.
        for _ in range(2):
            with CaptureQueriesContext(connection) as queries:
                response = client.get(build_url(name, arguments), build_inputs(lab).get(name))
                assert response.status_code in (200, 302), name
                if response.streaming:
                    read_download(response)
        counts[name] = len(queries)
    return counts


@pytest.mark.slow
def test_no_page_or_list_makes_more_queries_for_more_rows(lab):
    User.objects.filter(id=lab.people[OWNER].id).update(is_superuser=True)
    arguments = dict(lab.add_rows().arguments)  # the traits page needs this many objects to do its work
    few = count_queries(lab, arguments)

    lab.add_rows()
    lab.project.photos.update(lot=arguments["lot_id"])
    for number in range(3):
        comment = {"text": "More", "x": number, "y": 1}
        lab.call("reviewer", "post", f"photos/{arguments['photo_id']}/comments/", comment)
    make_user("newcomer", Lab("Elsewhere").project, OWNER)
    many = count_queries(lab, arguments)
    assert {name: (few[name], count) for name, count in many.items() if count > few[name]} == {}
