import subprocess
import sys

import psutil
import pytest

from backend.core.exceptions import Conflict, Unavailable
from backend.prelabels.services.model_process.client import (
    MAX_PENDING_PER_CALLER,
    MAX_PENDING_PER_QUEUE,
    TIMEOUT_SECONDS,
    get_model_process,
)
from backend.prelabels.services.model_process.messages import RequestQueue
from labeling.errors import RecipeError
from tests.support.server import ROOT, wait_until

CALLS = "tests.backend.prelabels.lane_calls"


@pytest.fixture(autouse=True)
def own_process():
    get_model_process().stop()
    yield
    get_model_process().stop()


def call_model(name, *arguments, lane=RequestQueue.QUICK):
    return get_model_process().call(lane, f"{CALLS}:{name}", *arguments)


def test_a_slow_call_does_not_hold_up_quick_ones():
    slow = get_model_process().submit(RequestQueue.SLOW, f"{CALLS}:wait_for_release")
    assert call_model("echo", 7) == 7
    assert not slow.done()
    call_model("release")
    assert slow.result(60) is True


def test_a_crash_fails_the_waiting_calls_and_the_next_one_works():
    slow = get_model_process().submit(RequestQueue.SLOW, f"{CALLS}:wait_for_release")
    with pytest.raises(Unavailable, match="stopped"):
        call_model("crash")
    assert "stopped" in str(slow.exception(60))
    assert call_model("echo", 7) == 7


def test_errors_reach_the_caller_and_leave_the_process_running():
    first = get_model_process()
    with pytest.raises(RecipeError, match="does not suit"):
        call_model("refuse")
    with pytest.raises(Unavailable, match="KeyError"):
        call_model("fail")
    assert get_model_process() is first


def test_a_call_that_hangs_times_out_and_the_process_is_replaced(monkeypatch):
    first = get_model_process()
    call_model("echo", 1)
    with monkeypatch.context() as patch, pytest.raises(Unavailable, match="no answer"):
        patch.setitem(TIMEOUT_SECONDS, RequestQueue.QUICK, 1)
        call_model("wait_for_release")
    assert call_model("echo", 7) == 7
    assert first.child.wait(60) != 0


def test_a_long_download_is_reported_and_goes_on(monkeypatch):
    first = get_model_process()
    call_model("echo", 1)
    monkeypatch.setitem(TIMEOUT_SECONDS, RequestQueue.SLOW, 2)
    with pytest.raises(Unavailable, match="Downloading a model"):
        call_model("keep_reporting", lane=RequestQueue.SLOW)
    assert get_model_process() is first


def test_a_full_lane_refuses_at_once():
    for _ in range(MAX_PENDING_PER_QUEUE[RequestQueue.SLOW]):
        get_model_process().submit(RequestQueue.SLOW, f"{CALLS}:wait_for_release")
    with pytest.raises(Unavailable, match="busy"):
        call_model("echo", 1, lane=RequestQueue.SLOW)


def test_one_persons_clicks_cannot_fill_the_lane():
    for _ in range(MAX_PENDING_PER_CALLER):
        get_model_process().submit(RequestQueue.QUICK, f"{CALLS}:wait_for_release", caller=1)
    with pytest.raises(Unavailable, match="busy"):
        get_model_process().submit(RequestQueue.QUICK, f"{CALLS}:echo", 1, caller=1)
    other = get_model_process().submit(RequestQueue.QUICK, f"{CALLS}:echo", 7, caller=2)
    call_model("release", lane=RequestQueue.SLOW)
    assert other.result(60) == 7


def test_a_persons_newer_region_stops_their_earlier_ones_and_nobody_elses():
    earlier = [get_model_process().submit(RequestQueue.SLOW, f"{CALLS}:keep_reporting", caller=1) for _ in range(5)]
    other = get_model_process().submit(RequestQueue.SLOW, f"{CALLS}:echo", 2, caller=2)
    assert get_model_process().call(RequestQueue.SLOW, f"{CALLS}:echo", 1, caller=1) == 1
    assert other.result(60) == 2
    assert all(isinstance(future.exception(0), Conflict) for future in earlier)


def test_the_model_process_ends_with_a_killed_parent():
    script = f"""
import os, signal
from backend.prelabels.services.model_process.client import get_model_process
from backend.prelabels.services.model_process.messages import RequestQueue
get_model_process().submit(RequestQueue.SLOW, "{CALLS}:wait_for_release")
get_model_process().call(RequestQueue.QUICK, "{CALLS}:echo", 1)
print(get_model_process().child.pid, flush=True)
input()
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    def has_ended():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert wait_until(has_ended)
