"""The names under which a study's classes, arms, factors and questions are printed."""

import re
from functools import cached_property

from analysis.report.number_formats import spoken
from analysis.stats.means import ALL
from labelling.design import StudySpec


class Names:
    def __init__(self, spec: StudySpec) -> None:
        self.spec = spec

    def class_name(self, key: str) -> str:
        return self._titles["classes"].get(key, key)

    def arm_name(self, key: str) -> str:
        return self._titles["arms"].get(key, key)

    def factor_name(self, key: str) -> str:
        return self._titles["factors"].get(key, key)

    def question_name(self, key: str) -> str:
        """A question's wording is too long for a table, so its key stands for it."""
        stem, _, last = key.rpartition("_")
        about = (self._titles["classes"] | self._titles["arms"]).get(last)
        return f"{spoken(stem)}: {about}" if stem and about and last != ALL else spoken(key)

    @cached_property
    def _titles(self) -> dict[str, dict[str, str]]:
        """By kind and key. Where two share a title, their keys keep them apart."""
        titles = {}
        for kind, total in (("classes", "All photos"), ("arms", "Everyone"), ("factors", "")):
            items = getattr(self.spec, kind)
            # A single arm is everyone, so it may be called that.
            names = [item.title for item in items] + ([total] if len(items) > 1 else [])
            titles[kind] = {
                item.key: item.title
                if names.count(item.title) == 1
                else f"{item.title} ({item.key})"
                for item in items
            } | ({ALL: total} if total else {})
        return titles


def in_file_names(key: str) -> str:
    """A key from someone else's table may have marks that a file's name cannot."""
    return re.sub(r"[^\w-]", lambda mark: f"{ord(mark[0]):x}", key)[:50]


def block_title(key: str) -> str:
    return f"Block “{key}”"
