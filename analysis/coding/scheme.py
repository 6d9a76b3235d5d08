"""A study's tree of codes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from django.db import transaction

from analysis.models.coding import Code, Coding
from labelling.errors import Refusal
from labelling.models import Study

MOST_CODES = 300


@dataclass(frozen=True)
class Branch:
    code: Code
    ancestors: tuple[Code, ...]

    def lies_in(self, other: Code) -> bool:
        return other == self.code or other in self.ancestors


def tree(study: Study) -> list[Branch]:
    """Each code before those under it, in the order in which they were made."""
    children = defaultdict(list)
    for code in Code.objects.filter(study=study).order_by("pk"):
        children[code.parent_id].append(code)

    def under(ancestors: tuple[Code, ...]) -> Iterator[Branch]:
        for code in children[ancestors[-1].pk if ancestors else None]:
            yield Branch(code, ancestors)
            yield from under((*ancestors, code))

    return list(under(()))


@transaction.atomic
def save_code(code: Code) -> None:
    """Add, rename or move a code."""
    branches = _locked_tree(code.study)
    code.name = " ".join(code.name.split())
    others = [branch.code for branch in branches if branch.code != code]
    if any(other.name.casefold() == code.name.casefold() for other in others):
        raise Refusal(f"There is a code '{code}' already. Choose another name, or merge the two.")
    if len(others) >= MOST_CODES:
        raise Refusal(f"A study has {MOST_CODES} codes at most. Merge some first.")
    if code.parent and code.parent not in _outside(code, branches):
        raise Refusal(f"'{code}' cannot go under itself. Choose a code outside its own branch.")
    code.save()


@transaction.atomic
def merge_codes(source: Code, target: Code) -> None:
    """The target takes over the source's comments and the codes under it."""
    if target not in _outside(source, _locked_tree(source.study)):
        raise Refusal(f"Merge '{source}' into a code outside its own branch.")
    target.codings.add(*source.codings.values_list("pk", flat=True))
    Code.objects.filter(parent=source).update(parent=target)
    source.delete()


@transaction.atomic
def delete_code(code: Code) -> None:
    _locked_tree(code.study)
    if Coding.objects.filter(codes=code).exists() or Code.objects.filter(parent=code).exists():
        raise Refusal(f"'{code}' is in use, or has codes under it. Merge it into another instead.")
    code.delete()


def _outside(code: Code, branches: list[Branch]) -> list[Code]:
    return [branch.code for branch in branches if not branch.lies_in(code)]


def _locked_tree(study: Study) -> list[Branch]:
    # Two moves that are each sound could together make a loop.
    Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    return tree(study)
