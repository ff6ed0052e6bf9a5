from concurrent.futures import ThreadPoolExecutor

import pytest
from kombu import Connection

from backend.jobs.services.filesystem_transport import Transport


@pytest.fixture
def open_queue(tmp_path):
    options = {"data_folder_in": str(tmp_path), "data_folder_out": str(tmp_path), "polling_interval": 0.001}
    return lambda: Connection(transport=Transport, transport_options=options).SimpleQueue("quick", no_ack=True)


def test_messages_read_while_others_are_written_all_arrive(open_queue):
    writer, reader = open_queue(), open_queue()
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: [writer.put(number) for number in range(300)])
        assert {reader.get(timeout=30).payload for _ in range(300)} == set(range(300))


def test_message_left_empty_is_passed_over(open_queue, tmp_path):
    (tmp_path / "0.quick.msg").touch()
    open_queue().put("wake")
    assert open_queue().get(timeout=30).payload == "wake"
    assert not list(tmp_path.iterdir())
