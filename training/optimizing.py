"""What both networks' training shares: the optimisers, the export and the command line."""

import argparse
import io
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import trange

LEARNING_RATE = 0.004  # at its peak
WARM_UP = 100  # steps


def optimize(
    network: nn.Module, loss_at: Callable[[int], Tensor], steps: int, rate: float = LEARNING_RATE
) -> None:
    """Train a network whose filters are stored channels last; ``loss_at(step)`` runs one batch."""
    # Muon takes matrices, so it is given a flat view of each hidden layer's filters.
    hidden = [m.weight for m in network.modules() if isinstance(m, nn.Conv2d) and m.bias is None]
    matrices = [_as_matrix(filters.detach()) for filters in hidden]
    others = [p for p in network.parameters() if all(p is not filters for filters in hidden)]
    optimizers = (
        torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=0, fused=True),
    )
    for step in trange(steps, desc="Training", leave=False, delay=2):
        loss = loss_at(step)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for matrix, filters in zip(matrices, hidden, strict=True):
            matrix.grad = _as_matrix(filters.grad)
        for optimizer in optimizers:
            rise, fall = (step + 1) / WARM_UP, 1 - step / steps
            optimizer.param_groups[0]["lr"] = rate * min(rise, fall)
            optimizer.step()


def fast_numbers() -> torch.autocast:
    """Compute in bfloat16, except on AVX2, which emulates it ten times more slowly."""
    has_bfloat16 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16)


def onnx_bytes(network: nn.Module, example: Tensor, name: str, any_size: bool = False) -> bytes:
    """Return the network as a file for ONNX Runtime, with one input of this name."""
    file, axes = io.BytesIO(), {name: {2: "height", 3: "width"}} if any_size else None
    torch.onnx.export(
        network, (example,), file, input_names=[name], dynamic_axes=axes, dynamo=False
    )
    return file.getvalue()


def read_options(description: str, steps: int, **inputs: str) -> argparse.Namespace:
    """Read the file to write, the steps, the seed and any ``inputs`` from the command line."""
    parser = argparse.ArgumentParser(description=description)
    for name, meaning in inputs.items():
        parser.add_argument(name, type=Path, help=meaning)
    parser.add_argument("out", type=Path, help="the .onnx file to write")
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.out.exists() or not options.out.parent.is_dir():
        parser.error("give a new file in a folder that exists")
    return options


def _as_matrix(filters: Tensor) -> Tensor:
    return filters.permute(0, 2, 3, 1).view(len(filters), -1)  # channels come last in memory
