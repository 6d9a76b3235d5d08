"""The embedded broker: a folder with a file per message."""

import tempfile
import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        Path(self.data_folder_out).mkdir(parents=True, exist_ok=True)

    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:  # type: ignore[override]
        """Whole or not at all. Kombu writes in place, and half a message stops the worker."""
        folder = Path(self.data_folder_out)
        with tempfile.TemporaryDirectory(dir=folder) as drafts:
            draft = Path(drafts, "message")
            draft.write_text(dumps(message), encoding="utf-8")
            draft.rename(folder / f"{time.time_ns()}_{uuid.uuid4()}.{queue}.msg")


class Transport(filesystem.Transport):
    Channel = Channel
