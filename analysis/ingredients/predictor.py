"""A trained method, as plain arrays that can be stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.ingredients.blend import Blend, Witnesses
from analysis.ingredients.examples import centred
from analysis.ingredients.heads import KernelHead

HEADS = ("direct", "local", "to_title", "from_title")


@dataclass(frozen=True)
class Predictor:
    names: list[str]
    centre: np.ndarray
    blend: Blend

    def likely(self, features: np.ndarray) -> list[list[dict[str, Any]]]:
        """For each photo the accepted ingredients, likeliest first."""
        rows = self.blend.probabilities(centred(centred(features), self.centre))
        return [
            [
                {"name": self.names[column], "probability": round(float(row[column]), 3)}
                for column in np.argsort(-row)[: np.count_nonzero(row > self.blend.threshold)]
            ]
            for row in rows
        ]

    def to_arrays(self) -> dict[str, Any]:
        witnesses = self.blend.witnesses._asdict()
        for head in HEADS:
            parts = witnesses.pop(head)._asdict()
            witnesses |= {f"{head}.{field}": value for field, value in parts.items()}
        own = {"ingredients": self.names, "centre": self.centre}
        return own | witnesses | {"weights": self.blend.weights, "threshold": self.blend.threshold}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Predictor":
        def part(name: str) -> Any:
            if name in HEADS:
                return KernelHead(*(arrays[f"{name}.{field}"] for field in KernelHead._fields))
            return arrays[name]

        witnesses = Witnesses(*map(part, Witnesses._fields))
        blend = Blend(witnesses, arrays["weights"], float(arrays["threshold"]))
        return cls(arrays["ingredients"].tolist(), arrays["centre"], blend)
