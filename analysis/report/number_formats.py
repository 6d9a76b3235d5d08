"""Numbers as a reader wants them. What is unknown prints as a dash."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from analysis.stats.inference import ALPHA

UNKNOWN = "–"


def _spelled(value: Any, form: str, scale: float = 1) -> str:
    return UNKNOWN if pd.isna(value) else format(value * scale, form).replace("-", "−")


def count(value: Any) -> str:
    return _spelled(value, ",.0f")


def decimal(value: Any, places: int = 2) -> str:
    large = pd.notna(value) and abs(value) >= 1e6
    return _spelled(value, ".1e" if large else f"z,.{places}f")


def percent(value: Any) -> str:
    return _spelled(value, "z.1%")


def points(value: Any) -> str:
    """A difference of shares, in percentage points."""
    return _spelled(value, "+z.1f", 100)


def power(value: float) -> str:
    return f"{value:.0%}" if value <= 0.99 else ">99%"


def p_value(value: Any) -> str:
    return "<0.001" if value < 0.001 else decimal(value, 3)


def p_is(value: Any, name: str = "p") -> str:
    if pd.isna(value):
        return "no test is possible"
    return f"{name} < 0.001" if value < 0.001 else f"{name} = {value:.3f}"


def starred(value: Any) -> str:
    return p_value(value) + (" *" if value < ALPHA else "")


def span(low: Any, high: Any, form: Callable[[Any], str] = decimal) -> str:
    return UNKNOWN if pd.isna(low) else f"{form(low)} to {form(high)}"


def with_span(value: Any, low: Any, high: Any, form: Callable[[Any], str] = decimal) -> str:
    return form(value) if pd.isna(low) else f"{form(value)} ({span(low, high, form)})"


def with_spans(
    table: pd.DataFrame, column: str, form: Callable[[Any], str] = decimal, ci: str = "ci"
) -> list[str]:
    rows = zip(table[column], table[f"{ci}_low"], table[f"{ci}_high"], strict=True)
    return [with_span(*row, form) for row in rows]


def some(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Iterable[str], most: int = 6) -> str:
    items = list(names)
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def part_of(part: int, whole: int, noun: str) -> str:
    """Such as "36 of the 216 answers", or "all 216 answers"."""
    if part == whole:
        return f"all {some(whole, noun)}"
    return f"{part:,} of the {some(whole, noun)}"


def sample_size(answers: int, people: int) -> str:
    return f"{some(answers, 'answer')} from {some(people, 'participant')}"


def spoken(key: str) -> str:
    words = key.replace("_", " ")
    return words[:1].upper() + words[1:]


def printed(data: pd.DataFrame) -> pd.DataFrame:
    """Any table as text, for one that brings no wording of its own."""

    def cell(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, int):
            return count(value)
        return decimal(value, 3) if isinstance(value, float) or pd.isna(value) else str(value)

    return data.astype(object).map(cell)


def size_range(column: pd.Series, noun: str) -> str:
    """How often each value occurs, such as "3 to 5 photos"."""
    sizes = column.value_counts().loc[lambda counts: counts > 0]
    low, high = int(sizes.min()), int(sizes.max())
    return some(high, noun) if low == high else f"{low:,} to {some(high, noun)}"
