"""Every socket against every role, and each way in which access ends."""

import re
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from backend.accounts.models import SYSTEM
from backend.asgi import application
from backend.core.realtime.consumers import CLOSE_ACCESS_REVOKED
from backend.projects.models import Role
from backend.projects.services.projects import create_project
from tests.access.routes import SOCKETS, VIEWER
from tests.operations.lab import receive_event
from tests.support.factories import create_client, make_user

ENDINGS = {
    "removed": lambda owner, admin, own, user: owner.delete(f"/api/projects/imports/members/{user.id}/"),
    "project binned": lambda owner, admin, own, user: owner.delete("/api/projects/imports/"),
    "deactivated": lambda owner, admin, own, user: admin.patch(f"/api/users/{user.id}/", {"active": False}),
    "password reset": lambda owner, admin, own, user: admin.patch(f"/api/users/{user.id}/", {"password": "x" * 9}),
    "logged out": lambda owner, admin, own, user: own.post("/logout/"),
}


def open_socket(server, pattern, photo, client, **options):
    arguments = {"slug": photo.project.slug, "photo_id": photo.id}
    path = re.sub(r"<\w+:(\w+)>", lambda found: str(arguments[found[1]]), pattern)
    headers = {"Cookie": f"sessionid={client.cookies['sessionid'].value}"} if client else {}
    return connect(f"ws://127.0.0.1:{server.port}/{path}", additional_headers=headers, proxy=None, **options)


def test_every_socket_is_listed():
    *routes, _refusing_the_rest = application.application_mapping["websocket"].inner.routes
    assert {str(route.pattern) for route in routes} == set(SOCKETS), "See tests/access/routes.py."


def test_sockets_open_for_members_and_admins_only(server, project, photo):
    welcome = [make_user(role, project, role) for role in Role] + [make_user("admin", admin=True)]
    outsider = make_user("outsider", create_project(user=SYSTEM, name="Elsewhere"), Role.OWNER)
    for pattern, least in SOCKETS.items():
        assert least == VIEWER
        for user in welcome:
            with open_socket(server, pattern, photo, create_client(user)) as socket:
                assert receive_event(socket, lambda event: event["type"] == "heartbeat")
        for client, origin in [
            (None, None),
            (create_client(outsider), None),
            (create_client(welcome[0]), "http://localhost:1"),
        ]:
            with pytest.raises(InvalidStatus, match="403"):
                open_socket(server, pattern, photo, client, origin=origin)


@pytest.mark.parametrize("ending", ENDINGS)
def test_taking_access_away_closes_open_sockets(server, photo, owner, labeler, ending):
    own = create_client(labeler)
    with ExitStack() as stack:
        sockets = [stack.enter_context(open_socket(server, pattern, photo, own)) for pattern in SOCKETS]
        ENDINGS[ending](create_client(owner), create_client(make_user("admin", admin=True)), own, labeler)
        for socket in sockets:
            with pytest.raises(ConnectionClosed) as closed:
                receive_event(socket, lambda event: False, 30)
            assert closed.value.rcvd.code == CLOSE_ACCESS_REVOKED
