"""Train the segmenter on simulated scenes that are drawn as it goes.

    python training/train_segmenter.py segmenter.onnx

It needs the ``training`` extra, and an hour on one core that has bfloat16 instructions, or six
without. ``teach_crowds.py`` then finishes the network.
"""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import torch
from onnxruntime.quantization import QuantFormat, QuantType, quant_pre_process, quantize_static
from optimizing import LEARNING_RATE, fast_numbers, onnx_bytes, optimize, read_options
from scipy import ndimage
from unet import UNet, loss_of
from untidy.streams import SEGMENTING, mixed_scenes

from geon_lab.files import write_whole
from geon_lab.primitives.solid_fitting.segmenting import CHANNELS, COARSEST, KINDS, relief_maps
from geon_lab.primitives.solid_fitting.surface import Surface, ray_map
from geon_lab.simulation.scenes import SimulatedScene

# Steps take turns: many small crops, which waste little on empty table, and a few large ones,
# which show large things whole. Each is a count and a size in pixels.
BATCHES = ((12, (160, 192)), (12, (160, 192)), (6, (224, 288)))
STEPS_A_SCENE = 2  # a new scene at every step would take a quarter of the time
SCENES_KEPT = 1000  # about 1.3 GB
RANGE_SCENES = 60  # on which the layers' ranges are measured, for rounding to 8 bits
ROLLED_SHARE = 0.25  # of crops turned on their side or upside down; most cameras are upright


class Example(NamedTuple):
    """A scene, ready to be cropped. ``kinds[k]`` is the index in `KINDS` of thing k."""

    points: np.ndarray
    focal: float
    ids: np.ndarray
    kinds: np.ndarray
    weights: np.ndarray


def train_segmenter(scenes: Iterator[SimulatedScene], steps: int, seed: int = 0) -> UNet:
    """Return a trained network."""
    torch.manual_seed(seed)
    return train_further(UNet(), scenes, steps, seed, LEARNING_RATE)


def train_further(
    network: UNet, scenes: Iterator[SimulatedScene], steps: int, seed: int, rate: float
) -> UNet:
    """Train a network in place, with a learning rate that peaks at ``rate``, and return it."""
    rng = np.random.default_rng(seed)
    network.to(memory_format=torch.channels_last)
    kept = deque((_example(next(scenes)) for _ in range(min(steps, 200))), SCENES_KEPT)

    def loss_at(step: int) -> torch.Tensor:
        if step % STEPS_A_SCENE == 0:
            kept.append(_example(next(scenes)))
        count, size = BATCHES[step % len(BATCHES)]
        crops = [_crop(kept[k], size, rng) for k in rng.integers(len(kept), size=count)]
        maps, *truth = (torch.from_numpy(np.stack(layer)) for layer in zip(*crops, strict=True))
        with fast_numbers():
            pixels, nodes = network(maps.contiguous(memory_format=torch.channels_last))
        return loss_of(pixels.float(), nodes.float(), *truth)

    optimize(network, loss_at, steps, rate)
    return network


def onnx_from_network(network: UNet, scenes: Iterable[SimulatedScene]) -> bytes:
    """Return the network as a file for ONNX Runtime, in 8 bits, which takes images of any size.

    The range of each layer's values is measured on ``scenes``.
    """
    example = torch.zeros(1, CHANNELS, COARSEST, COARSEST)
    return in_8_bits(onnx_bytes(network, example, "relief", any_size=True), scenes)


def in_8_bits(network: bytes, scenes: Iterable[SimulatedScene]) -> bytes:
    """Round a network's weights and the values between its layers."""
    surfaces = (Surface.from_image(scene.image, scene.part_map.size) for scene in scenes)
    inputs = ({"relief": relief_maps(s.raw, s.rays, s.focal, COARSEST)[None]} for s in surfaces)
    with TemporaryDirectory() as folder:
        (path := Path(folder, "segmenter.onnx")).write_bytes(network)
        quant_pre_process(path, path, skip_symbolic_shape=True)
        quantize_static(
            path,
            path,
            SimpleNamespace(get_next=lambda: next(inputs, None)),
            quant_format=QuantFormat.QOperator,
            activation_type=QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # weights of 7 bits, for with 8 the sums of AVX2 overflow
            extra_options={"CalibMovingAverage": True},  # one wild pixel must not set a range
        )
        return path.read_bytes()


def _example(scene: SimulatedScene) -> Example:
    shapes = ["background", *(solid.shape for solid in scene.solids)]
    kinds = np.array([KINDS.index(shape if shape in KINDS else "other") for shape in shapes])
    # Small things count for more a pixel, and so does their margin, or they would be fattened.
    areas = np.bincount(scene.part_map.ravel(), minlength=len(shapes))
    by_thing = np.where(areas < 60, 0.7, np.sqrt(2000 / areas.clip(200, 4000)))
    by_thing[0] = 0.35
    weights = ndimage.maximum_filter(by_thing.astype(np.float32)[scene.part_map], 7)
    weights[np.isnan(scene.image.depth)] *= 0.15  # a guess across a hole helps to join its sides
    points, ids = scene.image.points, scene.part_map.astype(np.uint8)
    return Example(points, ray_map(points)[1], ids, kinds.astype(np.uint8), weights)


def _crop(
    example: Example, size: tuple[int, int], rng: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """Cut a window, mostly round some thing. Return its relief maps, ids, kinds and weights."""
    points, ids, weights = example.points, example.ids, example.weights
    is_rolled = rng.random() < ROLLED_SHARE
    signs = rng.choice([-1, 1]), rng.choice([-1, 1]) if is_rolled else 1  # of x and y
    mirror = np.s_[:: signs[1], :: signs[0]]
    points, ids, weights = points[mirror], ids[mirror], weights[mirror]
    axes = [0, 1]
    if is_rolled and rng.random() < 0.67:
        points, ids, weights, axes = points.swapaxes(0, 1), ids.T, weights.T, [1, 0]
    tries = rng.integers(ids.shape, size=(4, 2))
    middle = tries[np.argmax(ids[*tries.T] > 0)] + rng.integers(-30, 31, 2)
    top, left = np.clip(
        middle - np.array(size) // 2, 0, np.maximum(np.subtract(ids.shape, size), 0)
    )
    window = np.s_[top : top + size[0], left : left + size[1]]
    depth = np.ascontiguousarray(points[window][..., 2])
    rays = np.dstack([signs[k] * np.float32(1) * points[window][..., k] / depth for k in axes])
    maps = relief_maps(depth, rays.astype(np.float32), example.focal)
    missing = [(0, whole - there) for whole, there in zip(size, depth.shape, strict=True)]
    layers = ids[window], example.kinds[ids[window]], weights[window]
    return np.pad(maps, [(0, 0), *missing]), *(np.pad(layer, missing) for layer in layers)


if __name__ == "__main__":
    options = read_options("Train the solid fitter's segmenter.", steps=24_000)
    scenes = mixed_scenes(itertools.count(), options.seed, SEGMENTING)
    trained = train_segmenter(scenes, options.steps, options.seed)
    first_scenes = mixed_scenes(range(RANGE_SCENES), options.seed, SEGMENTING)
    write_whole(options.out, onnx_from_network(trained, first_scenes))
