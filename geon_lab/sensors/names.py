"""What files' names say: their order, and the object that they show."""

import re
from pathlib import Path

COIL_NAME = re.compile(r"(.+)__(\d+)")


def natural_order(name: str) -> str:
    """Return a sort key that puts obj2 before obj10, whatever their case."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.lower())


def folder_label(path: Path, top: Path) -> str:
    """Name a file's object after the folders between ``top`` and it, or else after ``top``."""
    return "/".join(path.relative_to(top).parts[:-1]) or top.name
