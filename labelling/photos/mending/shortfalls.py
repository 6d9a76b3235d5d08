"""How many items each study can draw on, to compare before and after a change."""

from typing import NamedTuple

from labelling.assignment.runs import find_run
from labelling.assignment.supply import supply_of
from labelling.design.storage import spec_of
from labelling.lib.errors import Refusal
from labelling.models import Run, Study
from labelling.taskkinds import blocks_of


class Stock(NamedTuple):
    """Of one stratum of one block."""

    what: str
    has: int
    needs: int
    each_person: int


def stocks_of(study: Study) -> list[Stock]:
    spec, run, stocks = spec_of(study), find_run(study, Run.Mode.REAL), []
    for block in blocks_of(spec):
        for supply in supply_of(run, spec, block):
            stratum = supply.stratum
            of_stratum = f" of {stratum.name}" if stratum.name else ""
            if supply.condition is not None:
                of_stratum += f" in the condition {supply.condition or 'original'}"
            in_block = f" in the block {block.key}" if len(spec.blocks) > 1 else ""
            what = f"its {block.item_noun}s{of_stratum}{in_block}"
            stocks.append(Stock(what, supply.usable, supply.needs, stratum.trials))
    return stocks


def check_whole_sets(study: Study, before: list[Stock]) -> None:
    for old, new in zip(before, stocks_of(study), strict=True):
        if new.has < min(old.has, new.each_person):
            raise Refusal(
                f"The study '{study}' is open, and each person gets {new.each_person} of "
                f"{new.what}, but only {new.has} would be left. Close it, or add photos first."
            )
