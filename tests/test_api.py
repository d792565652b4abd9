"""The public interface is written by hand, in three `__init__.pyi` files and in docs/api.md."""

import inspect
import pkgutil
import re

import pytest

import geon_lab
from geon_lab.paths import PACKAGE

ROOT = PACKAGE.parent
MOST_NAMES = 55
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (geon_lab, geon_lab.primitives, geon_lab.trajectories)
    for name in module.__all__
    if not inspect.ismodule(getattr(module, name))
}
# What the programs in the manual of 0.3.0 import.
SHOWN_BEFORE = [
    "experiments.dissertation.ablation.Study",
    "experiments.dissertation.patch_data.PatchData",
    "sensors.captures.read_labelled_captures",
    "sensors.photographs.read_photograph",
    "sensors.photographs.read_photographs",
    "trajectories.checks.SecondLook",
    "trajectories.checks.Strangers",
]


def test_the_list_is_short_and_is_the_one_in_the_manual():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert set(re.findall(r"`(\w+)`", page)) == {path.rpartition(".")[2] for path in PUBLIC}
    assert len(PUBLIC) <= MOST_NAMES


@pytest.mark.parametrize("path", PUBLIC)
def test_a_public_name_documents_its_parameters(path):
    thing = PUBLIC[path]
    text = inspect.getdoc(thing)
    assert thing.__doc__
    if thing is not geon_lab.InputError and inspect.signature(thing).parameters:
        assert "Parameters\n---" in text or "Attributes\n---" in text


@pytest.mark.parametrize("path", [path for path in PUBLIC if path.count(".") == 1])
def test_a_top_level_name_has_an_example(path):
    """pytest runs the examples, as it does every doctest in the package."""
    examples = inspect.getdoc(PUBLIC[path]).partition("Examples\n---")[2].splitlines()
    assert [line for line in examples if ">>> " in line and "+SKIP" not in line]


def test_every_import_that_the_manual_shows_or_showed_works():
    text = "\n".join(p.read_text("utf-8") for p in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    shown = [
        f"{module}.{name}"
        for module, names in re.findall(r"from (geon_lab[\w.]*) import (\w+(?:, \w+)*)", text)
        for name in names.split(", ")
    ]
    shown += [f"geon_lab.{name}" for name in re.findall(r"\bgl\.(\w+(?:\.\w+)*)", text)]
    assert len(shown) > 10
    for path in shown + [f"geon_lab.{path}" for path in SHOWN_BEFORE]:
        pkgutil.resolve_name(path)


@pytest.mark.parametrize("name", ["tabletop", "cone"])
def test_a_sample_opens_in_metres(name):
    image = geon_lab.load_sample(name)
    assert 0.3 < image.depth[72, 88] < 3


def test_the_version_is_the_changelogs_and_the_citations():
    assert f"\n## {geon_lab.__version__}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")
    assert f"\nversion: {geon_lab.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
