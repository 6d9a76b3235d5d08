"""The layers of VGG-16 and MobileNetV3, up to their classifiers, and timm's preprocessing.

The transformers library has neither network, and timm itself needs torchvision,
which does not load beside every build of PyTorch.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from PIL import Image
from torch import Tensor
from torch.nn import functional

Weights = dict[str, Tensor]

VGG_LAYERS = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)
VGG_POOLED = (2, 7, 14, 21, 28)


def crop(picture: Image.Image, settings: dict[str, Any]) -> np.ndarray:
    """timm's preprocessing: scale the shorter side, then cut a square from the centre."""
    side = settings["input_size"][-1]
    shorter = int(side / settings["crop_pct"])
    width, height = (shorter * length // min(picture.size) for length in picture.size)
    scaled = picture.resize((width, height), Image.Resampling[settings["interpolation"].upper()])
    left, top = round((width - side) / 2), round((height - side) / 2)
    return np.asarray(scaled.crop((left, top, left + side, top + side)))


def vgg16(weights: Weights, x: Tensor) -> Tensor:
    for layer in VGG_LAYERS:
        x = _conv(weights, f"features.{layer}", x).relu_()
        if layer in VGG_POOLED:
            x = functional.max_pool2d(x, 2)
    matrix, bias = weights["pre_logits.fc1.weight"], weights["pre_logits.fc1.bias"]
    return functional.linear(x.flatten(1), matrix.flatten(1), bias).relu_()


def mobilenet_v3(weights: Weights, x: Tensor, strides: Sequence[int], relu_stages: int) -> Tensor:
    x = functional.hardswish(_norm(weights, "bn1", _conv(weights, "conv_stem", x, stride=2)))
    for stage, stride in enumerate(strides):
        activate = functional.relu if stage < relu_stages else functional.hardswish
        for index, block in enumerate(_numbered(weights, f"blocks.{stage}", "conv_dw")):
            y = _inverted_block(weights, block, x, 1 if index else stride, activate)
            x = x + y if x.shape == y.shape else y
    last = f"blocks.{len(strides)}.0"
    x = functional.hardswish(_norm(weights, f"{last}.bn1", _conv(weights, f"{last}.conv", x)))
    x = _conv(weights, "conv_head", x.mean(dim=(2, 3), keepdim=True))
    return functional.hardswish(x).flatten(1)


def _inverted_block(
    weights: Weights, block: str, x: Tensor, stride: int, activate: Callable[[Tensor], Tensor]
) -> Tensor:
    widens = f"{block}.conv_pwl.weight" in weights
    *steps, projection = ("conv_pw", "conv_dw", "conv_pwl") if widens else ("conv_dw", "conv_pw")
    for number, step in enumerate(steps, start=1):
        x = _conv(weights, f"{block}.{step}", x, stride if step == "conv_dw" else 1)
        x = activate(_norm(weights, f"{block}.bn{number}", x))
    if f"{block}.se.conv_reduce.weight" in weights:
        gate = _conv(weights, f"{block}.se.conv_reduce", x.mean(dim=(2, 3), keepdim=True)).relu_()
        x = x * functional.hardsigmoid(_conv(weights, f"{block}.se.conv_expand", gate))
    x = _conv(weights, f"{block}.{projection}", x)
    return _norm(weights, f"{block}.bn{len(steps) + 1}", x)


def _numbered(weights: Weights, stage: str, layer: str) -> list[str]:
    """The names of a stage's blocks, each of which has the given layer."""
    blocks = (f"{stage}.{number}" for number in range(len(weights)))
    return [block for block in blocks if f"{block}.{layer}.weight" in weights]


def _conv(weights: Weights, name: str, x: Tensor, stride: int = 1) -> Tensor:
    kernel, bias = weights[f"{name}.weight"], weights.get(f"{name}.bias")
    groups = x.shape[1] // kernel.shape[1]
    return functional.conv2d(x, kernel, bias, stride, kernel.shape[-1] // 2, groups=groups)


def _norm(weights: Weights, name: str, x: Tensor) -> Tensor:
    parts = ("running_mean", "running_var", "weight", "bias")
    mean, variance, scale, shift = (weights[f"{name}.{part}"] for part in parts)
    return functional.batch_norm(x, mean, variance, scale, shift)


NETWORKS: dict[str, Callable[[Weights, Tensor], Tensor]] = {
    "vgg16": vgg16,
    "mobilenetv3_large_100": partial(mobilenet_v3, strides=(1, 2, 2, 2, 1, 2), relu_stages=3),
    "mobilenetv3_small_100": partial(mobilenet_v3, strides=(2, 2, 2, 1, 2), relu_stages=2),
}
