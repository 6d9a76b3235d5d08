"""The same study in oTree. Three apps, so that oTree never has a page to skip."""

import json
import secrets
from pathlib import Path

# Written by the benchmark from our study file: texts, classes, factors, questions and photos.
STUDY = json.loads(Path("study.json").read_text())

APPS = ["consent", "photos", "questions"]
SESSION_CONFIGS = [{"name": "study", "app_sequence": APPS, "num_demo_participants": 1}]
SESSION_CONFIG_DEFAULTS = {"real_world_currency_per_point": 0, "participation_fee": 0}
LANGUAGE_CODE = "en"
SECRET_KEY = secrets.token_hex()
