"""Arrow's arrays from lists of cells.

`pyarrow.array` does the same, but first imports pandas to see whether it was given a Series. That
takes longer than converting 100,000 rows.
"""

from array import array
from collections.abc import Sequence
from itertools import repeat
from operator import is_not
from typing import Any

import numpy as np
import pyarrow as pa

TYPES = {
    "text": pa.string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "time": pa.timestamp("ms", "UTC"),
}
# What stands in the place of an empty cell. Arrow marks those apart, and never reads it.
FILLERS = {"text": "", "integer": 0, "number": 0, "time": "1970-01-01T00:00:00+00:00"}


def arrow_array(kind: str, cells: Sequence[Any]) -> pa.Array:
    """The cells are as `table_writer.Column` describes them."""
    filled_bits = None
    try:
        buffers = _buffers(kind, cells)
    except TypeError:  # Most columns have no empty cell, so trying is quicker than looking.
        filler = FILLERS[kind]
        buffers = _buffers(kind, [filler if cell is None else cell for cell in cells])
        is_filled = np.frombuffer(bytes(map(is_not, cells, repeat(None))), bool)
        filled_bits = pa.py_buffer(np.packbits(is_filled, bitorder="little"))
    return pa.Array.from_buffers(
        TYPES[kind], len(cells), [filled_bits, *map(pa.py_buffer, buffers)]
    )


def _buffers(kind: str, cells: Sequence[Any]) -> list[Any]:
    """The values as Arrow's columnar format lays them out. None is a TypeError."""
    if kind == "integer":
        return [array("q", cells)]
    if kind == "number":
        return [array("d", cells)]
    if kind == "time":
        times = np.array([str.removesuffix(time, "+00:00") for time in cells], "datetime64[ms]")
        return [times.view(np.int64)]
    joined = "".join(cells)
    sizes = map(len, cells if joined.isascii() else map(str.encode, cells))
    offsets = np.zeros(len(cells) + 1, np.int32)
    np.cumsum(np.fromiter(sizes, np.int32, len(cells)), out=offsets[1:])
    return [offsets, joined.encode()]
