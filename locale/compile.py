"""Build hook: compile the catalogues, and put them and the pages inside the wheel."""

from pathlib import Path
from typing import Any

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Catalogues(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for source in Path(self.root).glob("locale/*/LC_MESSAGES/*.po"):
            with source.open("rb") as po, source.with_suffix(".mo").open("wb") as mo:
                write_mo(mo, read_po(po))
        # An editable install reads both folders from the checkout.
        if self.target_name == "wheel" and version != "editable":
            for folder in ("locale", "templates"):
                build_data["force_include"][folder] = f"studyapp/{folder}"
