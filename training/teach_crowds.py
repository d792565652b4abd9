"""Finish the segmenter with a short course in which some scenes are crowds of small things.

    python training/teach_crowds.py segmenter.onnx finished.onnx

Without it, a tray of eggs is taken for a bumpy cloth. It needs the ``training`` extra, and under an
hour on one core.
"""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import onnx
import torch
from optimizing import read_options
from train_segmenter import RANGE_SCENES, onnx_from_network, train_further
from unet import UNet
from untidy.scenes import crowd_scene
from untidy.streams import CROWDED, mixed_scenes

from geon_lab.files import write_whole
from geon_lab.simulation.scenes import SimulatedScene

CROWD_EVERY = 25  # scenes; one holds as many things as ten others
GENTLE_RATE = 0.0002  # a twentieth of the first course's, so that little is forgotten


def scenes_with_crowds(numbers: Iterable[int], seed: int) -> Iterator[SimulatedScene]:
    """Yield new `mixed_scenes`, with a crowd in place of a few."""
    for i in numbers:
        if i % CROWD_EVERY:
            yield from mixed_scenes([i], seed, CROWDED)
        else:
            yield crowd_scene(np.random.default_rng([seed, CROWDED, i]))


def network_from_onnx(path: Path) -> UNet:
    """Undo `onnx_from_network`. The file's filters include the normalisations, which stay fixed."""
    graph, network = onnx.load(path).graph, UNet().eval()
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    layers = {node.name: node for node in graph.node if node.op_type == "QLinearConv"}
    for (name, module), (_, following) in itertools.pairwise(
        [*network.named_modules(), ("", None)]
    ):
        if isinstance(module, torch.nn.Conv2d):
            (node,) = (node for key, node in layers.items() if _module_name(key) == name)
            step, filters, filter_steps, bias = (stored[node.input[k]] for k in (1, 3, 4, 8))
            module.weight.data = torch.tensor(filters * filter_steps[:, None, None, None])
            shifted = following if module.bias is None else module
            shifted.bias.data = torch.tensor(bias * step * filter_steps, dtype=torch.float32)
    return network


def _module_name(node: str) -> str:
    """Turn ``/up.1/change/change.0/change.0.0/Conv_quant`` into ``up.1.change.0.0``."""
    scopes = node.split("/")[1:-1]
    pairs = itertools.pairwise([*scopes, ""])
    return ".".join(outer for outer, inner in pairs if not inner.startswith(f"{outer}."))


if __name__ == "__main__":
    options = read_options(__doc__.splitlines()[0], 3000, segmenter="from train_segmenter.py")
    scenes = scenes_with_crowds(itertools.count(), options.seed)
    network = network_from_onnx(options.segmenter)
    train_further(network, scenes, options.steps, options.seed, GENTLE_RATE)
    first_scenes = scenes_with_crowds(range(RANGE_SCENES), options.seed)
    write_whole(options.out, onnx_from_network(network, first_scenes))
