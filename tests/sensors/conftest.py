import ctypes
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from geon_lab.geometry.camera import Camera


@pytest.fixture(scope="session")
def camera():
    return Camera(50.0, 52.0, 19.5, 14.5, 40, 30)


@pytest.fixture(scope="session")
def millimetres():
    """A small lopsided depth map with holes, so that any flip or shift shows."""
    rows, columns = np.indices((30, 40))
    depth = (900 + 7 * rows + 3 * columns).astype(np.uint16)
    depth[5:12, 22:31] -= 150
    depth[20:23, 4:9] = depth[0, 0] = depth[-1, -1] = 0
    depth.flags.writeable = False
    return depth


@pytest.fixture(scope="session")
def points(millimetres):
    """What every reader should make of that map, by the pinhole formula."""
    rows, columns = np.indices(millimetres.shape)
    z = np.where(millimetres > 0, millimetres / 1000, np.nan)
    return np.stack([(columns - 19.5) * z / 50, (rows - 14.5) * z / 52, z], axis=-1)


@pytest.fixture(scope="session")
def build_stand_in(tmp_path_factory):
    compiler = shutil.which("cc") or shutil.which("gcc") or shutil.which("clang")
    if compiler is None:
        pytest.skip("needs a C compiler to build the stand-in for libMesaSR")
    folder, source = tmp_path_factory.mktemp("mesasr"), Path(__file__).parent / "mesasr_stand_in.c"

    def build(layout):
        path = folder / f"{layout}.so"
        if not path.exists():
            command = [compiler, "-shared", "-fPIC", f"-D{layout}", source, "-o", path, "-lm"]
            subprocess.run(command, check=True)
        return path

    return build


@pytest.fixture
def stand_in(build_stand_in, monkeypatch):
    """Point the driver at the stand-in, and return a function that finds its C variables."""
    path = build_stand_in("PADDED")
    monkeypatch.setenv("GEON_LAB_MESASR", str(path))
    library = ctypes.CDLL(str(path))

    def variable(name):
        return ctypes.c_int.in_dll(library, name)

    yield variable
    variable("frames_until_lost").value, variable("refuse_frequency").value = -1, 0
    assert variable("cameras_open").value == 0
