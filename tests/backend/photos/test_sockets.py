import json
from contextlib import ExitStack
from urllib.parse import quote
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from backend.cli.serve import MAX_SOCKET_MESSAGE_BYTES
from backend.core.realtime.consumers import CLOSE_RATE_LIMITED, DISCONNECT_MESSAGES_PER_SECOND, MAX_MESSAGES_PER_SECOND
from tests.support.factories import create_client, make_objects, make_photo, make_square, make_user
from tests.support.server import wait_until
from tests.support.strategies import anything

pytestmark = pytest.mark.slow


@pytest.fixture
def join(server):
    with ExitStack() as sockets:

        def join_as(user, photo):
            return sockets.enter_context(open_socket(server, f"/ws/photos/{photo.id}/", get_login_headers(user)))

        yield join_as


@pytest.fixture(params=["photo", "project"])
def path(request, photo):
    return f"/ws/photos/{photo.id}/" if request.param == "photo" else f"/ws/projects/{photo.project.slug}/"


def get_login_headers(user):
    return {"Cookie": f"sessionid={create_client(user).cookies['sessionid'].value}"}


def open_socket(server, path, headers):
    return connect(f"ws://127.0.0.1:{server.port}{path}", additional_headers=headers, proxy=None, max_queue=None)


def receive_event(socket, *types):
    while (event := json.loads(socket.recv(30)))["type"] not in types:
        pass
    return event


def send_presence(socket, **place):
    socket.send(json.dumps({"type": "presence", **place}))


def test_a_socket_hears_the_revision_and_then_each_edit(join, photo, viewer):
    socket = join(viewer, photo)
    assert receive_event(socket, "heartbeat")["revision"] == 0
    make_objects(photo, [make_square(0, 0)])
    assert receive_event(socket, "edit")["revision"] == 1


def test_others_on_the_photo_hear_where_someone_is_and_when_they_leave(join, project, photo, labeler, viewer):
    mine, theirs, elsewhere = join(labeler, photo), join(viewer, photo), join(viewer, make_photo(project))
    place = {"cursor": [1, 2], "selection": [str(uuid4())]}
    send_presence(elsewhere, cursor=[9, 9])
    send_presence(mine, **place, user={"id": 0, "name": "someone else"})
    heard = receive_event(theirs, "presence")
    assert heard == {"type": "presence", "peer": heard["peer"], "user": {"id": labeler.id, "name": "labeler"}, **place}
    send_presence(theirs)
    assert receive_event(mine, "presence")["user"]["name"] == "viewer"
    mine.close()
    assert receive_event(theirs, "left")["peer"] == heard["peer"]


def test_a_bad_message_gets_a_reason_and_reaches_nobody(join, photo, labeler, viewer):
    mine, theirs = join(labeler, photo), join(viewer, photo)
    faults = {
        "{": "Invalid JSON",
        b"bytes": "JSON text",
        " " * 9000: "8,192 characters",
        '{"type": "edit"}': "type",
        '{"type": "presence", "cursor": [NaN, 0]}': "cursor",
        json.dumps({"type": "presence", "selection": [str(uuid4())] * 101}): "100 items",
    }
    for message, reason in faults.items():
        mine.send(message)
        assert reason in receive_event(mine, "error")["detail"]
    send_presence(mine, cursor=[1, 2])
    assert receive_event(theirs, "presence", "edit")["cursor"] == [1, 2]


def test_messages_past_the_rate_limit_are_dropped(join, photo, labeler, viewer):
    mine, theirs = join(labeler, photo), join(viewer, photo)
    for x in range(DISCONNECT_MESSAGES_PER_SECOND):
        send_presence(mine, cursor=[x, 0])
    mine.close()
    heard = 0
    while receive_event(theirs, "presence", "left")["type"] == "presence":
        heard += 1
    assert MAX_MESSAGES_PER_SECOND <= heard < DISCONNECT_MESSAGES_PER_SECOND


def test_only_members_can_connect(join, photo):
    with pytest.raises(InvalidStatus, match="403"):
        join(make_user("outsider"), photo)


def test_socket_counts_as_in_flight_until_it_closes(server, path, viewer):
    with open_socket(server, path, get_login_headers(viewer)):
        assert server.count_requests() == 1
    assert wait_until(lambda: server.count_requests() == 0)


def test_a_flood_closes_the_socket(server, path, viewer):
    with open_socket(server, path, get_login_headers(viewer)) as socket, pytest.raises(ConnectionClosedError):
        for _ in range(1000 * DISCONNECT_MESSAGES_PER_SECOND):
            send_presence(socket)
    assert socket.close_code == CLOSE_RATE_LIMITED


def test_a_huge_message_closes_the_socket_unread(server, path, viewer):
    with open_socket(server, path, get_login_headers(viewer)) as socket, pytest.raises(ConnectionClosedError):
        socket.send(" " * (MAX_SOCKET_MESSAGE_BYTES + 1))
        receive_event(socket, "error")


# The `server` fixture also fails a test that leaves a traceback in the log.
fuzzing = settings(suppress_health_check=list(HealthCheck), max_examples=25)
numbers = st.lists(st.floats() | st.integers(), min_size=2, max_size=4) | anything
places = st.fixed_dictionaries(
    {"type": st.just("presence") | st.sampled_from(["forward", "recheck", "edit", "websocket.disconnect"])},
    optional={"cursor": numbers, "view": numbers, "selection": st.lists(st.uuids().map(str)), "peer": anything},
)
messages = (places | anything).map(json.dumps) | st.text() | st.binary() | st.just("[" * 8000)


def test_garbled_messages_break_no_socket_and_reach_others_only_as_a_place(server, join, path, photo, labeler, viewer):
    login, theirs = get_login_headers(labeler), join(viewer, photo)

    @fuzzing
    @given(st.lists(messages, min_size=10, max_size=MAX_MESSAGES_PER_SECOND - 1))
    def send(garbled):
        with open_socket(server, path, login) as mine:
            for message in [*garbled, " " * 9000]:
                mine.send(message)
            while "8,192" not in receive_event(mine, "error")["detail"]:
                pass

    send()
    make_objects(photo, [make_square(0, 0)])
    while (event := receive_event(theirs, "presence", "edit"))["type"] == "presence":
        assert event.keys() <= {"type", "peer", "user", "cursor", "view", "selection"}
        assert event["user"]["name"] == "labeler"
    assert event["revision"] == 1


def test_a_garbled_address_origin_or_login_is_turned_away(server, photo, viewer):
    good_path, login = f"/ws/photos/{photo.id}/", get_login_headers(viewer)
    header = st.text(st.characters(min_codepoint=33, max_codepoint=126), min_size=1)
    name = (st.text() | st.integers(10**6).map(str)).map(quote)

    @fuzzing
    @given(
        st.tuples(st.builds("/ws/{}/{}/".format, st.sampled_from(["photos", "projects", "x"]), name), st.just({}))
        | st.tuples(st.just(good_path), st.fixed_dictionaries({"Origin": header}))
        | st.tuples(st.just(good_path), st.fixed_dictionaries({"Cookie": header.map("sessionid={}".format)}))
    )
    @example((good_path, {"Origin": "http://["}))
    @example((good_path, {"Cookie": r'sessionid="\000aaaaaaaa"'}))
    @example((f"/ws/photos/{10**30}/", {}))
    @example(("/ws/projects/%00/", {}))
    def knock(attempt):
        with pytest.raises(InvalidStatus, match="403"):
            open_socket(server, attempt[0], login | attempt[1])

    knock()
