"""The Celery app. Only workers, and whoever queues a job, import it."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studyapp.settings")
# Django's checks would load the whole dashboard into every worker.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery("blindtaste")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
