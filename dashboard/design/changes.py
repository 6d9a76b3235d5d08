"""Changing a study's design part by part, while colleagues may be doing the same."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from labelling.assignment.runs import locked
from labelling.design import StudySpec, template, validate_study
from labelling.design.coherence import model_terms
from labelling.design.differences import AskAbout, revise_with_consent
from labelling.design.keys import keyed
from labelling.design.renaming import carry_renamings
from labelling.design.storage import spec_of
from labelling.design.text import folder_name_in
from labelling.lib.errors import Refusal
from labelling.models import Collection, Study
from labelling.photos.classes import classes_with_photos

Design = dict[str, Any]
"""A StudySpec as plain data."""


def design_of(study: Study) -> Design:
    return spec_of(study).model_dump(mode="json")


@contextmanager
def editing(
    study: Study, accepted: str = "", ask_about: AskAbout = AskAbout.ANSWERS
) -> Iterator[Design]:
    """Yields the newest design, under a lock, and stores what the block has made of it.

    Raises WouldLose as `revise_with_consent` does, whose arguments these are.
    """
    with locked(study.pk) as current:
        study.revision = current.revision
        design = design_of(study)
        yield design
        carry_renamings(spec_of(study), design, map(str, study.collection.classes.all()))
        revise_with_consent(study, validate_study(design), accepted, ask_about)


def fingerprint(value: object) -> str:
    """A form carries this for what it showed. Only a change to that very part is a conflict."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def check_unchanged(value: object, seen: str) -> None:
    if fingerprint(value) != seen:
        raise Refusal(
            "Someone else changed this while you were editing, so nothing was saved. Open this "
            "page in another tab to see their version, or save again to replace it with yours."
        )


def items_of(design: Design, section: str) -> list[Design]:
    """`section` is the list's place: `arms`, or `blocks.liking.scales` inside a block."""
    if section.startswith("blocks."):
        _, block, name = section.split(".")
        return item_of(design, "blocks", block)[name]
    return design["analysis"]["models"] if section == "models" else design[section]


def item_of(design: Design, section: str, key: str) -> Design:
    for item in items_of(design, section):
        if key_of(item) == key:
            return item
    raise Refusal(f"There is no '{key}' any more: someone has renamed or removed it.")


def key_of(item: Design) -> str:
    return item.get("key") or item["name"]


def remove_item(design: Design, section: str, item: Design) -> list[str]:
    """Also takes it out of whatever refers to it, and says where that was."""
    items = items_of(design, section)
    fewest = {"classes": 2, "arms": 1, "blocks": 1}.get(section, 0)
    if len(items) <= fewest:
        raise Refusal(f"A study needs at least {fewest} of these. Add another first.")
    items.remove(item)
    touched = []
    for arm in design["arms"]:
        if section == "classes" and arm["home_class"] == item["key"]:
            arm["home_class"] = None
            touched.append(f"the home class of {arm['key']}")
    for block in design["blocks"] if section == "treatments" else []:
        if block["treatments"] == [item["key"]]:
            raise Refusal(
                f"The block {block['key']} is for this treatment alone, and everybody would get "
                "it. Change or remove that block first."
            )
        if item["key"] in block["treatments"]:
            block["treatments"].remove(item["key"])
            touched.append(f"the block {block['key']}")
    analysis = design["analysis"]
    if section == "questions" and analysis["cuts"].pop(item["key"], None) is not None:
        touched.append("the group comparisons")
    terms = model_terms(StudySpec.model_validate(design | {"blocks": []}))
    for model in analysis["models"]:
        kept = [term for term in model["terms"] if term in terms]
        if kept != model["terms"]:
            model["terms"] = kept
            touched.append(f"the model {model['name']}")
    analysis["models"] = [model for model in analysis["models"] if model["terms"]]
    return touched


def blank_design(collection: Collection, language: str) -> Design:
    """One class for each folder, one arm, and the parts of the consent that fit any study."""
    names = keyed(classes_with_photos(collection).values_list("name", flat=True), "class")
    classes = [
        {"key": key, "name": folder_name_in([language], name).root, "aliases": [name]}
        for key, name in names.items()
    ]
    if len(classes) < 2:
        raise Refusal(
            f"A study needs two classes or more, and '{collection}' has {len(classes)}. "
            "Add photos in one folder for each class, or choose another question."
        )
    everyone = {"en": "Everyone", "de": "Alle", "zh-hans": "所有人"}
    usual = template("food-origin").consent.model_dump(include={"data", "sharing", "withdrawal"})
    return {
        "classes": classes,
        "arms": [{"key": "everyone", "name": everyone, "language": language}],
        "consent": usual,
    }
