"""Write a ``.npz`` file whole or not at all."""

import os
from pathlib import Path
from typing import Any

import numpy as np


def write_npz(path: Path, arrays: dict[str, Any]) -> Path:
    """Write beside ``path`` and then rename, so that an interrupt leaves an earlier file whole."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            np.savez_compressed(file, **arrays)
        return partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
