"""Options of one question that read the same, so that an answer could mean either."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _

from labelling.design.findings import Finding
from labelling.design.languages import described
from labelling.design.spec import Named, QuestionSpec, StudySpec
from labelling.design.text import parts_in
from labelling.design.wording.speaking import speaking
from labelling.lib.errors import some_of

Option = tuple[str, str]
"""Its wording's place, which is empty for one that the page adds itself, and that wording."""


def equal_options(spec: StudySpec) -> Iterator[Finding]:
    """One finding for each list that has some, in any language."""
    repeated: dict[str, dict[tuple[str, str], str]] = defaultdict(dict)
    for language in spec.languages:
        for name, options in _lists(spec, language).items():
            seen = set()
            for place, wording in options:
                read = " ".join(wording.casefold().replace("’", "'").split())
                if read and read in seen:
                    repeated[name][place, language] = wording
                seen.add(read)
    for found in repeated.values():
        wordings = (f"“{wording}” in {described(tag)}" for (_place, tag), wording in found.items())
        yield Finding(
            next(place for place, _tag in found),
            f"Participants would be offered the same answer twice: {some_of(wordings)}. "
            "Reword or remove one of the two.",
            lacking=frozenset(f"{place}:{tag}" for place, tag in found),
        )


def _lists(spec: StudySpec, language: str) -> dict[str, list[Option]]:
    """By place. What a page adds itself comes first, so that it is never the one to change."""

    def named(place: str, items: Sequence[Named]) -> list[Option]:
        return [(f"{place}.{item.key}.name", item.name.get(language) or item.key) for item in items]

    with speaking(spec, language):
        no_tag, unsure = ("", _("None of these")), ("", _("Can’t tell"))
    lists = {}
    if classifying := [block for block in spec.all_blocks if block.task == "classify"]:
        added = [unsure] if any(getattr(block, "unsure", False) for block in classifying) else []
        lists["classes"] = added + named("classes", spec.classes)
        lists["factors"] = named("factors", spec.factors)
    for block in spec.blocks:
        if tags := getattr(block, "tags", []):
            place = f"blocks.{block.key}.tags"
            lists[place] = [no_tag, *named(place, tags)]
    for place, part in parts_in(spec):
        if isinstance(part, QuestionSpec) and part.type in ("choice", "multiple"):
            lists[place] = [
                (f"{place}.choices.{choice.key or number}.label", choice.label.get(language))
                for number, choice in enumerate(part.choices, start=1)
            ]
    return lists
