"""The public interface is the list in docs/api.md. `python docs/tables/api.py` updates it."""

import inspect
import runpy
from pathlib import Path

import pytest
from numba.extending import is_jitted

import geon_lab

API = runpy.run_path(str(Path(__file__).parent.parent / "docs/tables/api.py"))


def test_the_list_holds_every_stage_and_whatever_the_lessons_and_docs_import():
    assert ("geon_lab.course", "lesson") in API["imported"]()
    assert sorted(API["required"]() - API["listed"]()) == []


@pytest.mark.parametrize("path", sorted(map(".".join, API["listed"]())))
def test_a_listed_name_exists_is_described_and_is_no_kernel(path):
    module, name = path.rsplit(".", 1)
    thing = API["find"](module, name)
    assert thing is not None
    assert not name.startswith("_")
    assert not is_jitted(thing)
    if inspect.isclass(thing) or inspect.isfunction(thing):
        assert thing.__doc__


@pytest.mark.parametrize("name", geon_lab.__all__)
def test_a_top_level_name_documents_its_parameters_and_has_an_example(name):
    """pytest runs the examples, as it does every doctest in the package."""
    text = inspect.getdoc(getattr(geon_lab, name))
    assert "Parameters\n---" in text or "Attributes\n---" in text
    examples = [line for line in text.partition("Examples\n---")[2].splitlines() if ">>> " in line]
    assert [line for line in examples if "+SKIP" not in line]
