"""Celery: its broker, its worker and its schedule."""

from typing import Any

from studyapp.settings import environment, services

# Seconds without a sign of life after which a job is taken up again.
BLINDTASTE_JOB_TIMEOUT = max(1, environment.whole_number("BLINDTASTE_JOB_TIMEOUT", 60))

CELERY_BROKER_URL = services.REDIS_URL or "filesystem://"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if services.REDIS_URL:
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "global_keyprefix": services.REDIS_KEY_PREFIX,
        "socket_connect_timeout": 3,
        "socket_timeout": 10,
        # For senders. The sweep sends again what could not be sent.
        "max_retries": 0,
    }
else:
    CELERY_BROKER_TRANSPORT = "studyapp.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.2} | dict.fromkeys(
        ["data_folder_in", "data_folder_out", "control_folder"], str(environment.HOME / "broker")
    )
    CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_TASK_PUBLISH_RETRY = False
# A worker waits for its broker, however long that is away.
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True

CELERY_IMPORTS = ["analysis.tasks", "analysis.feature_tasks"]
CELERY_TASK_IGNORE_RESULT = True
# Not one per core, as each job uses all cores: enough that a long job holds up no short one.
CELERY_WORKER_CONCURRENCY = 4
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
# In kilobytes. A process that training has made large gives its memory back afterwards.
CELERY_WORKER_MAX_MEMORY_PER_CHILD = 1_500_000
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"
CELERY_BEAT_SCHEDULE = {
    task: {"task": f"analysis.tasks.{task}", "schedule": seconds, "options": {"expires": expires}}
    for task, seconds, expires in [
        ("sweep", BLINDTASTE_JOB_TIMEOUT / 4, BLINDTASTE_JOB_TIMEOUT),
        ("enforce_retention", 3600, 3600),
    ]
}
