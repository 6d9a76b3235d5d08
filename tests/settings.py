"""The product's settings, in a home of their own for each test process."""

import atexit
import os
import shutil
import tempfile

os.environ["BLINDTASTE_HOME"] = tempfile.mkdtemp(prefix="blindtaste-test-")
atexit.register(shutil.rmtree, os.environ["BLINDTASTE_HOME"], ignore_errors=True)

from studyapp.settings import *  # noqa: F403
from studyapp.settings import BLINDTASTE_HOME, DATABASES

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, as in use: a database in memory locks differently and shows no race.
    DATABASES["default"]["TEST"] = {"NAME": str(BLINDTASTE_HOME / "test.sqlite3")}

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
