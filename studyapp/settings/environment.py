"""What the environment says, checked once."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from labelling.errors import Refusal


def whole_number(name: str, default: int) -> int:
    value = os.environ.get(name, "").strip() or str(default)
    if not value.isdecimal():
        raise Refusal(f"{name} is '{value}'. Set it to a whole number, such as {default}.")
    return int(value)


def public_url() -> str:
    url = (os.environ.get("BLINDTASTE_URL") or "http://127.0.0.1:8000").strip().rstrip("/")
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path or parts.query:
        raise Refusal(
            f"BLINDTASTE_URL is '{url}'. Set it to a scheme and a host with no path, "
            "such as https://study.example.org."
        )
    return url


def secret_key(home: Path) -> str:
    if key := os.environ.get("BLINDTASTE_SECRET_KEY"):
        return key
    path = home / "secret.key"
    if not path.exists():
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=home) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            # A link fails where a rename would overwrite, so racing processes agree on one key.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()


HOME = Path(os.environ.get("BLINDTASTE_HOME") or "blindtaste-data").expanduser().resolve()
