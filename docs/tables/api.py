"""Bring the list in ``docs/api.md`` up to date: add what is imported, and drop what is gone.

A name that still exists stays listed, even if no page imports it any more, since users may.
"""

import ast
import inspect
import json
import pkgutil
import re
from importlib import import_module
from pathlib import Path

from sklearn.base import BaseEstimator

import geon_lab

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/api.md"
ROW = re.compile(r"^\| `(geon_lab[\w.]*)` \|(.*)\n", re.MULTILINE)
IMPORT = re.compile(r"from (geon_lab[\w.]*) import (\([^)]*\)|\w+(?: as \w+)?(?:, \w+)*)")
INNER = ("Album", "Room")  # estimators only so that they can be saved inside a stage
# What users are handed, or are told of in prose, without any page importing it.
UNIMPORTED = {
    "plots.scenes": "overview plot_surface",
    "primitives.scene_model": "Part Relation Support",
    "sensors.captures": "read_distinct_captures relabel_capture save_labelled_capture",
    "trajectories.belief": "Belief",
}


def text_of(page):
    text = page.read_text(encoding="utf-8")
    if page.suffix == ".md":
        return text
    return "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"])


def imported(root=ROOT):
    """Return each (module, name) that the README, the manual or a lesson imports."""
    found = set()
    for pattern in ("README.md", "docs/*.md", "notebooks/[0-9][0-9]_*.ipynb"):
        for page in root.glob(pattern):
            for statement in IMPORT.finditer(text_of(page)):
                found |= {(statement[1], a.name) for a in ast.parse(statement[0]).body[0].names}
    return found


def stages():
    """Return each estimator and each protocol, unless it is a top-level name."""
    found = set()
    for module in pkgutil.walk_packages(geon_lab.__path__, "geon_lab."):
        for name, kind in inspect.getmembers(import_module(module.name), inspect.isclass):
            is_stage = issubclass(kind, BaseEstimator) or getattr(kind, "_is_protocol", False)
            if is_stage and kind.__module__ == module.name and not name.startswith("_"):
                found.add((module.name, name))
    return {(module, name) for module, name in found if name not in (*geon_lab.__all__, *INNER)}


def required():
    others = {(f"geon_lab.{m}", name) for m, names in UNIMPORTED.items() for name in names.split()}
    return imported() | stages() | others | {("geon_lab", name) for name in geon_lab.__all__}


def listed():
    rows = ROW.findall(PAGE.read_text(encoding="utf-8"))
    return {(module, name) for module, names in rows for name in re.findall(r"`(\w+)`", names)}


def find(module, name):
    """Return what ``from module import name`` gives, or None."""
    try:
        return pkgutil.resolve_name(f"{module}.{name}")
    except (ImportError, AttributeError):
        return None


if __name__ == "__main__":
    before = listed()
    after = {pair for pair in before | required() if find(*pair) is not None}
    for word, pairs in [("added", after - before), ("gone", (before | required()) - after)]:
        for module, name in sorted(pairs):
            print(f"{word}: {module}.{name}")
    rows = [
        f"| `{module}` | {', '.join(f'`{n}`' for m, n in sorted(after) if m == module)} |\n"
        for module in sorted({module for module, _ in after})
    ]
    PAGE.write_text(ROW.sub("", PAGE.read_text("utf-8")) + "".join(rows), encoding="utf-8")
