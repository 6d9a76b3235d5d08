"""What the researcher chooses for one import."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ImportOptions:
    """The options of the command `import_images`. None leaves the choice to the collection."""

    test_share: float | None = None
    frame: str | None = None
    size: int | None = None
    lossless: bool = False
    classes: Path | str | None = None
    keep_copies: bool = False
    ignore_lookalikes: bool = False
    encoding: str | None = None
    update: bool = False
    uploaded: bool = False
    """An uploaded table can only correct, as its paths must not lead to the server's files."""


DEFAULTS = ImportOptions()
