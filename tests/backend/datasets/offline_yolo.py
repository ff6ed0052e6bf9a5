"""Importing this keeps Ultralytics off the network. It is for the scripts beside it, which run as subprocesses."""

import socket


def refuse_connection(*arguments, **options):
    raise OSError("This Ultralytics run has no network.")


socket.socket.connect = socket.getaddrinfo = refuse_connection

import ultralytics.data.utils  # noqa: E402
from ultralytics import settings  # noqa: E402

settings.update({name: False for name, value in settings.items() if value is True})
ultralytics.data.utils.check_font = lambda *_: None  # it would download one, for plots
