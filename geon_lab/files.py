"""Write a file whole or not at all. Everything that the package saves goes through here."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np


def write_whole(path: Path, content: bytes) -> Path:
    """Write beside ``path`` and then rename, so that a failure leaves an earlier file whole."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        return partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_npz(path: Path, arrays: dict[str, Any]) -> Path:
    """Write named arrays as a compressed ``.npz`` file."""
    archive = io.BytesIO()
    np.savez_compressed(archive, **arrays)
    return write_whole(path, archive.getvalue())
