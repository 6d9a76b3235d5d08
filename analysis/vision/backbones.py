"""Pretrained networks as functions from pictures to embeddings."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from analysis.vision.catalogue import DEFAULT_BACKBONE, EARLY_LAYER
from analysis.vision.embedding import Embed
from analysis.vision.hub import loading, model_folder

_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Backbone:
    """A loaded network. Called with pictures, it gives the rows of the set named `source`."""

    source: str
    network: Embed
    revision: str  # the hub's commit; a folder has none
    precision: str  # float32, bfloat16 or int8

    def __call__(self, pictures: Sequence[Image.Image]) -> np.ndarray:
        return self.every_set(pictures)[self.source]

    def every_set(self, pictures: Sequence[Image.Image]) -> dict[str, np.ndarray]:
        """The rows of all feature sets that one pass through the network gives, by source."""
        rows = self.network(pictures)
        if self.source not in (DEFAULT_BACKBONE, EARLY_LAYER):
            return {self.source: rows}
        embedding, early_layer = np.hsplit(rows, 2)
        return {DEFAULT_BACKBONE: embedding, EARLY_LAYER: early_layer}


def load_backbone(source: str, revision: str = "", precision: str = "") -> Backbone:
    """The network of a hub name or folder. It runs on the calling thread, or on a GPU.

    Unless they are given, the revision is the catalogue's and the precision the fastest here.
    """
    with _one_at_a_time, loading(source):
        import torch  # noqa: F401 (nothing is downloaded that could not be run)

        from analysis.vision import timm_models
        from analysis.vision.devices import best_device

        device = best_device()
        name = DEFAULT_BACKBONE if source == EARLY_LAYER else source
        folder = model_folder(name, revision)
        if timm_models.can_run(_config(folder)):
            precision = precision or timm_models.best_precision(_config(folder), device)
        else:
            from analysis.vision import transformers_models

            folder = model_folder(name, revision, needed="*processor_config.json")
            precision = precision or transformers_models.best_precision(_config(folder), device)
        network = _load(folder, folder_stamp(folder), device, precision, name == DEFAULT_BACKBONE)
    # The hub's client names a download's folder after its commit.
    return Backbone(source, network, "" if Path(name).is_absolute() else folder.name, precision)


def unload_backbones() -> None:
    _load.cache_clear()


def folder_stamp(folder: Path) -> tuple[tuple[Path, int, int], ...]:
    """A model's files with their sizes and times, which change when it is saved again."""
    files = (path for path in folder.glob("*") if path.suffix in (".json", ".safetensors", ".bin"))
    return tuple((path, path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(files))


@lru_cache(maxsize=2)
def _load(folder: Path, stamp: object, device: Any, precision: str, with_early: bool) -> Embed:
    from analysis.vision import timm_models

    if timm_models.can_run(config := _config(folder)):
        embed = timm_models.load(folder, config, device, precision)
    else:
        from analysis.vision import transformers_models

        embed = transformers_models.load(folder, device, precision, with_early)
    # A model that is not for pictures fails here, before any work is handed out.
    embed([Image.effect_mandelbrot((64, 64), (-2, -1, 1, 1), 20).convert("RGB")])
    return embed


def _config(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / "config.json").read_text(encoding="utf-8")))
