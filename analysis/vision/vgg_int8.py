"""VGG-16's convolutions in 8-bit integers, on ONNX Runtime.

The ranges are fixed, not calibrated on the user's photos, so a photo's features depend on
nothing but the photo. A picture that does not suit them is run in float32 instead.
"""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import cv2
import numpy as np
from PIL import Image

from analysis.vision.embedding import Embed
from analysis.vision.timm_networks import VGG_LAYERS, VGG_POOLED, Weights, crop

# The activation that each layer stores as 255: about the highest that a photo reaches.
CEILINGS = (18, 28, 40, 80, 90, 110, 140, 140, 95, 80, 60, 45, 35)
# Seven bits, on every CPU: AVX2 adds pairs of products in 16 bits, which eight would overflow.
LARGEST_WEIGHT = 63
# In a picture as smooth as a heavy blur, the network takes the steps of rounding for texture.
LEAST_DETAIL = 0.35
MOST_CLIPPED_LAYERS = 3


class QuantisedVgg:
    def __init__(self, weights: Weights, settings: dict[str, Any], exact: Embed) -> None:
        self.settings, self.exact = settings, exact
        self.convolutions = _session(_convolutions(weights, settings))
        self.product = _session(_product())
        self.fc1_matrix = weights["pre_logits.fc1.weight"].flatten(1).numpy()
        self.fc1_bias = weights["pre_logits.fc1.bias"].numpy()

    def __call__(self, pictures: Sequence[Image.Image]) -> np.ndarray:
        maps = [self.last_map(crop(picture, self.settings)) for picture in pictures]
        rows = np.empty((len(pictures), 4096), np.float32)
        unsuited = np.array([found is None for found in maps])
        if levels := [found for found in maps if found is not None]:
            rows[~unsuited] = self.fc1(np.concatenate(levels))
        if unsuited.any():
            rows[unsuited] = self.exact(list(compress(pictures, unsuited)))
        return rows

    def last_map(self, pixels: np.ndarray) -> np.ndarray | None:
        """The last layer's levels, or None for a picture that 8 bits would distort."""
        if _detail(pixels) < LEAST_DETAIL:
            return None
        # The network pads with the mean colour. A fourth channel lets the fast kernels run.
        padded = np.zeros((1, 226, 226, 4), np.uint8)
        padded[..., :3] = np.round(255 * np.array(self.settings["mean"]))
        padded[0, 1:-1, 1:-1, :3] = pixels
        *peaks, levels = self.convolutions.run(None, {"pixels": padded})
        return levels if sum(peak == 255 for peak in peaks) <= MOST_CLIPPED_LAYERS else None

    def fc1(self, levels: np.ndarray) -> np.ndarray:
        """In float32. With the large matrix on the left, ONNX Runtime need not copy it."""
        activations = levels.reshape(len(levels), -1) * np.float32(CEILINGS[-1] / 255)
        [product] = self.product.run(None, {"left": self.fc1_matrix, "right": activations})
        return np.maximum(product.T + self.fc1_bias, 0)


def _detail(pixels: np.ndarray) -> float:
    """The strength of a picture's edges, relative to its contrast."""
    small = cv2.resize(pixels, (56, 56), interpolation=cv2.INTER_AREA).astype(np.float32)
    return float(cv2.Laplacian(small, -1).std() / max(small.std(axis=(0, 1)).mean(), 1))


def _session(graph: Any) -> Any:
    """A graph made ready to run on the calling thread."""
    import onnxruntime  # only here, as its telemetry has been turned off by now
    from onnx import helper

    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def _product() -> Any:
    """The graph of `left @ right.T`, which takes a third of PyTorch's time on an AMD processor."""
    from onnx import TensorProto, helper

    left, right, product = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None])
        for name in ("left", "right", "product")
    )
    node = helper.make_node("Gemm", ["left", "right"], ["product"], transB=1)
    return helper.make_graph([node], "product", [left, right], [product])


def _convolutions(weights: Weights, settings: dict[str, Any]) -> Any:
    from onnx import TensorProto, helper, numpy_helper

    nodes: list[Any] = []
    constants: list[Any] = []
    outputs = []

    def add(operator: str, source: str, *values: Any, **attributes: Any) -> str:
        name = f"n{len(nodes)}"
        inputs = [f"{name}_{number}" for number in range(len(values))]
        constants.extend(map(numpy_helper.from_array, map(np.asarray, values), inputs))
        nodes.append(helper.make_node(operator, [source, *inputs], [name], **attributes))
        return name

    x, step, zero = add("Transpose", "pixels", perm=[0, 3, 1, 2]), np.float32(1 / 255), np.uint8(0)
    for layer, ceiling in zip(VGG_LAYERS, CEILINGS, strict=True):
        kernel, units, bias = _quantised_layer(weights, settings, layer, step)
        next_step = np.float32(ceiling / 255)
        zeros = np.zeros(len(units), np.int8)
        # Outputs below zero are clipped to it, which is the ReLU.
        values = (step, zero, kernel, units, zeros, next_step, zero, bias)
        x, step = add("QLinearConv", x, *values, pads=[1 if layer else 0] * 4), next_step
        if layer in VGG_POOLED:
            x = add("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
        outputs.append(add("ReduceMax", x, keepdims=0))
    return helper.make_graph(
        nodes,
        "vgg16",
        [helper.make_tensor_value_info("pixels", TensorProto.UINT8, [1, 226, 226, 4])],
        [helper.make_tensor_value_info(name, TensorProto.UINT8, None) for name in [*outputs, x]],
        constants,
    )


def _quantised_layer(
    weights: Weights, settings: dict[str, Any], layer: int, step: np.float32
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A layer's whole-number kernel, the unit of each of its filters, and its bias."""
    kernel, bias = (weights[f"features.{layer}.{part}"].numpy() for part in ("weight", "bias"))
    if layer == 0:  # it takes raw pixels, so the normalisation moves into its weights
        kernel = kernel / np.array(settings["std"], np.float32)[:, None, None]
    units = np.abs(kernel).max(axis=(1, 2, 3)) / LARGEST_WEIGHT
    kernel = np.round(kernel / units[:, None, None, None])
    bias = bias / (units * step)
    if layer == 0:
        bias = bias - kernel.sum(axis=(2, 3)) @ (255 * np.array(settings["mean"]))
        kernel = np.pad(kernel, ((0, 0), (0, 1), (0, 0), (0, 0)))
    return kernel.astype(np.int8), units, bias.round().astype(np.int32)
