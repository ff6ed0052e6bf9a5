"""Every route, tile and download, against every role, a member of another project and a stranger."""

from uuid import uuid4

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone
from rest_framework.test import APIClient

from backend.accounts.models import User
from backend.accounts.services.users import create_token, get_first_admin_path
from backend.prelabels.services import assist
from backend.projects.models import Project
from backend.projects.services.classes import create_class
from backend.review.services.finds import get_finds
from tests.access.lab import SECRET, Lab
from tests.access.routes import ADMIN, ANYONE, LABELER, OWNER, REVIEWER, ROUTES, USER, VIEWER, build_inputs
from tests.support.factories import create_client, make_objects, make_photo, make_square, make_user

LADDER = [ANYONE, USER, VIEWER, LABELER, REVIEWER, OWNER, ADMIN]  # each may do all that those before it may
METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]


def iterate_patterns(patterns=None):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        yield from iterate_patterns(pattern.url_patterns) if isinstance(pattern, URLResolver) else [pattern]


def get_methods(view):
    view_class = getattr(view, "view_class", None)
    if view_class is None:
        return {"GET"}
    return {
        method
        for method in METHODS
        if method.lower() in view_class.http_method_names and hasattr(view_class, method.lower())
    }


def build_url(name, arguments):
    (pattern,) = (pattern for pattern in iterate_patterns() if pattern.name == name)
    return reverse(name, kwargs={parameter: arguments[parameter] for parameter in pattern.pattern.converters})


def test_every_route_and_method_is_listed():
    served = {pattern.name: get_methods(pattern.callback) for pattern in iterate_patterns()}
    assert len(served) == len(list(iterate_patterns())), "Each route needs a name of its own."
    assert {name: set(methods) for name, methods in ROUTES.items()} == served, "See tests/access/routes.py."


def send_request(lab, user, name, method, arguments, body=None):
    """The response, and the statements with which it changed the database. They are taken back."""
    with transaction.atomic():
        if name == "api-project-restore":
            Project.objects.update(deleted_at=timezone.now())
        if name == "first-admin":
            User.objects.update(is_superuser=False)
            arguments = {"token": get_first_admin_path().split("/")[-2]}
        if name == "api-token" and user:
            create_token(user=user, name="own")
            arguments = {"token_id": user.api_tokens.latest("id").id}
        client = APIClient(raise_request_exception=False)
        client.cookies.load({"sessionid": user.login} if user else {})
        with CaptureQueriesContext(connection) as queries:
            response = getattr(client, method.lower())(
                build_url(name, arguments), body or build_inputs(lab).get(name, {})
            )
        transaction.set_rollback(True)
    return response, [each["sql"] for each in queries if each["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]


def ensure_logged_in(user):
    user.login = create_client(user).cookies["sessionid"].value
    return user


def get_expected_status(who, least, name):
    if who == ANYONE:
        return 401 if name.startswith("api-") else 302
    # To others a project does not exist, and in the bin it exists only for its owners.
    return 404 if (who == USER and least != ADMIN) or name == "api-project-restore" else 403


def find_violation(response, writes, who, least, name, method):
    status = response.status_code
    if LADDER.index(who) >= LADDER.index(least):
        is_sent_to_log_in = status == 302 and "/login/?next=" in response["Location"]
        # A write with an empty body may be refused for that, but not for who sent it.
        is_served = status in (200, 302) if method == "GET" else status < 500 and status not in (401, 403, 404)
        return None if is_served and not is_sent_to_log_in else f"is not served: {status}"
    if status != get_expected_status(who, least, name):
        return f"gets {status}, not {get_expected_status(who, least, name)}"
    if writes:
        return f"is refused, but writes: {writes[0][:80]}"
    return "is refused, but learns a name" if SECRET in response.text else None


@pytest.mark.slow
def test_each_route_serves_exactly_the_roles_that_are_listed(lab, monkeypatch):
    monkeypatch.setattr(assist, "warm_up_model", lambda user: None)  # it would load a model
    people = {**lab.people, USER: Lab("Elsewhere").people[OWNER], ADMIN: make_user("admin", admin=True)}
    people = {ANYONE: None} | {who: ensure_logged_in(user) for who, user in people.items()}
    faults = [
        f"{method} {name}: {who} {fault}"
        for name, methods in ROUTES.items()
        for method, least in methods.items()
        for who, user in people.items()
        if (fault := find_violation(*send_request(lab, user, name, method, lab.arguments), who, least, name, method))
    ]
    assert not faults, "\n".join(faults)


@pytest.mark.slow
def test_a_project_or_photo_of_your_own_is_no_way_to_the_rows_of_another(lab):
    other = Lab("Elsewhere")
    intruder, own_photo = ensure_logged_in(other.people[OWNER]), make_photo(other.project)
    arguments = lab.arguments | {"slug": other.project.slug, "photo_id": own_photo.id}
    nested = [each.name for each in iterate_patterns() if len(each.pattern.converters) > 1]
    owner = ensure_logged_in(lab.people[OWNER])
    for name in nested:
        for method in ROUTES[name]:
            # The request is valid within one project, so only the lookup of the row can reject it.
            response, _ = send_request(lab, owner, name, method, lab.arguments)
            assert response.status_code < 300, f"{method} {name}: {response.text}"
            response, writes = send_request(lab, intruder, name, method, arguments)
            assert (response.status_code, writes) == (404, []), f"{method} {name}"


@pytest.mark.slow
def test_ids_in_a_request_body_cannot_refer_to_another_project(lab):
    other = Lab("Elsewhere")
    owner, intruder = ensure_logged_in(lab.people[OWNER]), ensure_logged_in(other.people[OWNER])
    own_class = create_class(user=intruder, project=other.project, name="oat")
    own_photo = make_photo(other.project)
    make_objects(own_photo, [make_square(0, 0)], own_class)
    arguments = {"slug": other.project.slug, "photo_id": own_photo.id, "class_id": own_class.id}
    row, photos = lab.objects[0], {"photos": [lab.photo.id]}
    row.refresh_from_db()
    class_id = lab.project.classes.earliest("id").id
    new_object = {"op": "create", "object": uuid4(), "geometry": [[[[1, 1], [9, 1], [9, 7]]]]}
    bodies = {
        "api-photos-move": photos | {"lot": "Moved"},
        "api-photos-bin": photos,
        "api-photos-restore": {"photos": [lab.project.photos.exclude(deleted_at=None).get().id]},
        "api-photos-assign": photos | {"assignee": None},
        "api-prelabel-photos": photos,
        "api-finds-decide": {"finds": [get_finds(lab.project).first().id], "status": "confirmed"},
        "api-gallery-edits": {"id": uuid4(), "action": "delete", "objects": [{"key": row.id, "version": row.version}]},
        "api-edits": {"id": uuid4(), "changes": [new_object | {"class": class_id}]},
        "api-class-removal": {"objects": "merge", "into": class_id},
    }
    for name, body in bodies.items():
        response, _ = send_request(lab, owner, name, "POST", lab.arguments, body)
        assert response.status_code < 300, f"{name}: {response.text}"
        response, _ = send_request(lab, intruder, name, "POST", arguments, body)
        # An unknown class is a validation error. The same body has just passed validation in its own project.
        expected_status = 400 if name in ("api-edits", "api-class-removal") else 404
        assert response.status_code == expected_status, f"{name}: {response.text}"


def test_lists_across_projects_hold_only_your_own(lab):
    client = create_client(make_user("outsider"))
    for name in ("projects", "api-projects", "api-photos"):
        assert SECRET not in client.get(reverse(name)).text
        assert SECRET in create_client(lab.people[VIEWER]).get(reverse(name)).text
