"""Calls for a real model process that need no model."""

import os
import threading

from labeling.errors import RecipeError

_released = threading.Event()


def echo(value, progress):
    return value


def wait_for_release(progress):
    return _released.wait()


def release(progress):
    _released.set()


def keep_reporting(progress):
    while not _released.wait(0.01):
        progress(0.5, "Downloading a model")


def crash(progress):
    os._exit(9)


def refuse(progress):
    raise RecipeError("The photo does not suit the recipe.")


def fail(progress):
    raise KeyError("a fault")
