"""Settings, all derived from the environment variables in docs/deploying.md."""

from studyapp.settings.api import *  # noqa: F403
from studyapp.settings.base import *  # noqa: F403
from studyapp.settings.dashboard import *  # noqa: F403
from studyapp.settings.jobs import *  # noqa: F403
from studyapp.settings.services import *  # noqa: F403
from studyapp.settings.serving import *  # noqa: F403
