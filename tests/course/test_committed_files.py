"""What readers see on the repository's pages: the notebooks' outputs, the gallery and the links."""

import json
import re

import pytest

from geon_lab.commands.runner import results
from geon_lab.commands.runner.cells import read_notebook, tagged
from geon_lab.commands.runner.gallery import gallery
from geon_lab.commands.runner.parameters import defaults
from geon_lab.course.index import FIGURES, lessons
from geon_lab.paths import PACKAGE

ROOT = PACKAGE.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "figures/README.md"]
every_lesson = pytest.mark.parametrize("path", lessons().values(), ids=lessons())


@every_lesson
def test_a_lesson_has_its_frame_and_exercises(path):
    notebook = read_notebook(path)
    assert all(word in notebook.cells[0].source for word in ("?", "Objectives", "Prereq", "Time"))
    assert "pip install" in notebook.cells[1].source
    assert {"seed", "student_seed"} <= set(defaults(notebook))
    ending = "".join(cell.source for cell in notebook.cells[-3:])
    assert "## What we learned" in ending
    assert "## Where we differ" in ending
    counts = {len(tagged(notebook, tag)) for tag in ("exercise", "blank", "check", "solution")}
    assert len(counts) == 1
    assert counts.pop() >= 2
    assert "Assignment" in tagged(notebook, "exercise")[-1].source


@every_lesson
def test_committed_outputs_come_from_a_clean_full_run(path):
    notebook = read_notebook(path)
    assert path.stat().st_size < 2_000_000
    assert "widgets" not in notebook.metadata
    assert not tagged(notebook, "injected-parameters")
    third_party = tagged(notebook, "third-party")
    assert not any(cell.get("outputs") for cell in third_party)
    code = [cell for cell in notebook.cells if cell.cell_type == "code" and cell not in third_party]
    assert all(cell.execution_count for cell in code)
    for output in (output for cell in code for output in cell.outputs):
        assert output.output_type != "error"
        assert output.get("name") != "stderr"
        shown = {kind: v for kind, v in output.get("data", {}).items() if "image" not in kind}
        text = json.dumps([output.get("text"), shown])
        assert not re.search(
            r"widget-view|it/s\]|does not show that|/(home|tmp|root|work|Users)/", text
        )


def test_the_gallery_is_current():
    assert gallery(ROOT / "figures") == PAGES[-1].read_text("utf-8")
    assert all(figure.differs for figure in FIGURES.values())


def test_both_confusion_matrices_report_their_accuracy():
    accuracy = results.read(ROOT / "figures").query("quantity == 'accuracy'").set_index("figure")
    assert accuracy.published[["6-12", "6-14"]].round(3).tolist() == [0.842, 0.929]


@pytest.mark.parametrize("path", [*PAGES, *lessons().values()], ids=lambda path: path.stem)
def test_links_lead_somewhere(path):
    if path.suffix == ".md":
        text = path.read_text(encoding="utf-8")
    else:
        text = "\n".join(c.source for c in read_notebook(path).cells if c.cell_type == "markdown")
    prose = re.sub(r"```.*?```|`[^`]*`|\$\$.*?\$\$", "", text, flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", prose)
    assert [target for target in targets if not (path.parent / target).exists()] == []
