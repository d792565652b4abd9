import ast
import subprocess
import sys

import pytest

import geon_lab
from geon_lab.paths import PACKAGE

FOLDERS = [
    "geometry",
    "sensors",
    "simulation",
    "networks",
    "primitives",
    "trajectories",
    "experiments",
    "plots",
    "course",
    "commands",
]
METHODS = {"primitives", "trajectories"}


def imports_of(folder):
    for source in (PACKAGE / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_imports_only_from_those_above_it(folder):
    forbidden = set(FOLDERS[FOLDERS.index(folder) + 1 :])
    if folder in METHODS:
        forbidden |= {"sensors", "simulation"} | METHODS - {folder}
    ours = [name for name in imports_of(folder) if name.startswith("geon_lab.")]
    assert [name for name in ours if name.split(".")[1] in forbidden] == []


@pytest.mark.parametrize("folder", FOLDERS[: FOLDERS.index("plots")])
def test_matplotlib_stays_in_plots_and_course(folder):
    assert [name for name in imports_of(folder) if name.startswith("matplotlib")] == []


def loaded_after(code):
    script = f"import sys; {code}; print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return set(run.stdout.split())


def test_the_package_and_its_command_load_nothing_heavy():
    assert "numpy" not in loaded_after("import geon_lab, geon_lab.cli")


def test_every_public_name_loads_without_open3d_or_matplotlib():
    loaded = loaded_after("from geon_lab import *")
    assert "geon_lab.primitives.recognizer" in loaded
    assert not loaded & {"open3d", "matplotlib", "torch"}


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="Torus"):
        geon_lab.Torus  # noqa: B018
