"""The real settings, on a data folder that is thrown away."""

import atexit
import os
import shutil
import tempfile

os.environ["GRAINMARK_DATA"] = tempfile.mkdtemp(prefix="grainmark-test-")
atexit.register(shutil.rmtree, os.environ["GRAINMARK_DATA"], ignore_errors=True)
# Playwright's synchronous API runs an event loop in the tests' thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"

from backend.settings import *  # noqa: E402, F403
from backend.settings import DATABASES, SQLITE  # noqa: E402

# The data folder's own file, so that a real server can share it with a test.
if DATABASES["default"] is SQLITE:
    DATABASES["default"]["TEST"] = {"NAME": SQLITE["NAME"]}

# Or else each test client would list all the static files first.
WHITENOISE_AUTOREFRESH = True
