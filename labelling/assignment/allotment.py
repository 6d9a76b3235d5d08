"""How an item's judgements are shared among the arms. Free of Django."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import repeat
from math import ceil

from labelling.assignment.groups import Groups, Places
from labelling.design import StudySpec
from labelling.taskkinds import TaskKind

ANY_ARM = ""
SIDE_STRATUM = "*side"
"""Its items serve as practice and checks. No class can have this name."""


@dataclass(frozen=True)
class Stratum:
    """Items of one block, such as the photos of one class, of which each person gets as many."""

    block: TaskKind
    name: str
    trials: int
    judgements: int
    quotas: Places
    groups: frozenset[int]
    """Those whose people get its items."""
    whole: str
    """The name that its task gives it, before any split by condition."""
    condition: str | None = None

    def pool(self, arm: str) -> str:
        """Whose slots an arm is dealt. One judgement cannot be spread, so any arm may take it."""
        return ANY_ARM if self.judgements == 1 else arm

    def open_places(self, spec: StudySpec, taken: Places) -> Counter[str]:
        """By pool, the places still to fill."""
        places = Counter({self.pool(arm): 0 for arm in spec.arm_keys})
        for (arm, group), quota in self.quotas.items():
            if group in self.groups:
                places[self.pool(arm)] += max(0, quota - taken.get((arm, group), 0))
        return places

    def allot(
        self, places: Mapping[str, int], stocked: Mapping[str, int], only_whole: bool = False
    ) -> Iterator[dict[str, int]]:
        """For each further item that the open places need, its number of slots in each pool.

        Every pool gets the same share, and what is left over goes to those that lack the most.
        Nobody gets an item twice, so slots beyond a pool's places are of no use. `only_whole`
        stops before the first item that would not get all of its judgements.
        """
        lacking = {pool: n * self.trials - stocked.get(pool, 0) for pool, n in places.items()}
        if len(places) == 1:
            [(pool, people)] = places.items()
            count = self._items_for_one_pool(people, lacking[pool], only_whole)
            yield from repeat({pool: self.judgements}, count)
            return
        share, left_over = divmod(self.judgements, len(places))
        while any(n > 0 for n in lacking.values()):
            neediest = sorted(lacking, key=lambda pool: -lacking[pool])[:left_over]
            slots = {pool: share + (pool in neediest) for pool in places}
            usable = {pool: max(0, min(places[pool], lacking[pool])) for pool in places}
            if only_whole and any(slots[pool] > usable[pool] for pool in places):
                return
            for pool, n in slots.items():
                lacking[pool] -= min(n, places[pool])
            yield slots

    def _items_for_one_pool(self, people: int, lacking: int, only_whole: bool = False) -> int:
        """All items are alike then, so there is no need to go through them."""
        if lacking <= 0 or (only_whole and people < self.judgements):
            return 0
        if only_whole:
            return lacking // self.judgements
        return ceil(lacking / min(self.judgements, people))

    def items_needed(self, spec: StudySpec, taken: Places | None = None) -> int:
        """To fill all the quotas, or what is left of them."""
        places = self.open_places(spec, taken or {})
        if len(places) == 1:
            return self._items_for_one_pool(places.total(), places.total() * self.trials)
        return sum(1 for _ in self.allot(places, {}))


def strata_of(spec: StudySpec, block: TaskKind, groups: Groups | None = None) -> dict[str, Stratum]:
    groups, judgements = groups or Groups(spec), block.judgements_each(spec)
    own = frozenset(group for group in range(groups.count) if block.key in groups.block_keys(group))
    return {
        name: Stratum(block, name, trials, judgements, groups.quotas, own, name)
        for name, trials in block.strata(spec).items()
    }
