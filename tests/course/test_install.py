"""The package away from its checkout: installed by pip, then made read-only."""

import json
import os
import shutil
import subprocess
import sys
import venv

import pytest

from geon_lab.course.index import lessons
from geon_lab.paths import PACKAGE

pytestmark = [pytest.mark.full, pytest.mark.skipif(sys.platform != "linux", reason="Linux limits")]
ROOT = PACKAGE.parent

# Runs a command on one core, and prints the most memory that any of its processes took, in kB.
ON_ONE_CORE = """
import os, resource, subprocess, sys
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("environment")
    venv.create(prefix, with_pip=True)
    return prefix


@pytest.fixture(scope="module", params=["wheel", "git"])
def package(request, prefix):
    pip = [prefix / "bin/python", "-m", "pip", "--quiet"]
    source = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", prefix, ROOT], check=True)
        (source,) = prefix.glob("*.whl")
    subprocess.run([*pip, "install", source], check=True)
    (package,) = prefix.glob("lib/*/site-packages/geon_lab")
    # A file in the place of each __pycache__ stops even root from caching inside the package.
    caches = list(package.rglob("__pycache__"))
    for cache in caches:
        shutil.rmtree(cache)
        cache.touch()
    yield package
    for cache in caches:
        cache.unlink()
    subprocess.run([*pip, "uninstall", "--yes", "geon_lab"], check=True)


@pytest.fixture
def run(prefix, package, tmp_path):
    environment = {name: v for name, v in os.environ.items() if not name.startswith("GEON_LAB")}
    environment["PATH"] = f"{prefix / 'bin'}{os.pathsep}{os.defpath}"
    environment["XDG_CACHE_HOME"] = str(prefix / "cache")
    before = set(package.rglob("*"))
    yield lambda *command: subprocess.check_output(
        command, cwd=tmp_path, env=environment, text=True
    )
    assert set(package.rglob("*")) == before


def test_the_commands_work(run, package, tmp_path):
    run("geon-lab", "reproduce", "6-2")
    assert (tmp_path / "build/figures/dissertation/fig_6-2.pdf").exists()
    run("geon-lab", "handouts", "--out", "week 1")
    assert len(list((tmp_path / "week 1").glob("*.ipynb"))) == len(lessons())
    sample = package / "bundled/data/samples/tabletop_depth.png"
    run("geon-lab", "segment", sample, "--camera", "sr4000", "--out", "parts")
    assert json.loads((tmp_path / "parts" / sample.stem / "parts.json").read_text())["parts"]


def test_a_notebook_copied_alone_runs_on_one_core_in_two_gigabytes(run, tmp_path):
    shutil.copy(lessons()["00"], tmp_path / "alone.ipynb")
    execute = ["jupyter", "execute", "alone.ipynb", "--output=done"]
    assert int(run("python", "-c", ON_ONE_CORE, *execute)) < 2 * 2**20
    assert "image/png" in (tmp_path / "done.ipynb").read_text(encoding="utf-8")
