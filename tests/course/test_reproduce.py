"""`geon-lab reproduce`, on tiny lessons of the tests' own."""

import json
import shutil

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from geon_lab.cli import main
from geon_lab.course import index, parameters, results
from geon_lab.paths import PACKAGE

FIGURE_CELL = """
import matplotlib.pyplot as plt
from geon_lab.course import lesson
lesson.start()
for number in ("4-1", "4-2"):
    fig, ax = plt.subplots()
    ax.set_title("slope")
    lesson.publish(fig, number, {"x": [0, 1], "y": [0, slope]})
lesson.record("4-1", "slope", slope, published=1, tolerance=0.1)
lesson.expect(slope == 2, "the slope is 2")
"""


def tiny_lesson(*sources, solution="answer = 4"):
    cells = [
        new_markdown_cell("# 05 · Tiny"),
        new_code_cell(
            "slope = 2.0\nname = ''\nquick = False\nseed = 0", metadata={"tags": ["parameters"]}
        ),
        *map(new_code_cell, sources),
        new_code_cell("answer = ...", metadata={"tags": ["blank"]}),
        new_code_cell("lesson.check(answer, 4, 'add')", metadata={"tags": ["check"]}),
        new_markdown_cell(f"```python\n{solution}\n```", metadata={"tags": ["solution"]}),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return new_notebook(cells=cells, metadata={"kernelspec": kernel})


@pytest.fixture
def reproduce(tmp_path, monkeypatch):
    def run(notebook, *arguments):
        nbformat.write(notebook, tmp_path / "05_tiny.ipynb")
        monkeypatch.setattr(index, "bundled", lambda name: tmp_path)
        return main(["reproduce", "4-1", "--out", str(tmp_path / "out"), *arguments])

    return run


def test_an_altered_parameter_reaches_every_output(reproduce, tmp_path):
    assert reproduce(tiny_lesson(FIGURE_CELL), "-p", "slope", "3", "--check-exercises") == 0
    figures = tmp_path / "out" / "figures"
    assert pd.read_csv(figures / "dissertation/fig_4-1.csv").y.tolist() == [0, 3]
    assert b"/FontFile2" in (figures / "dissertation/fig_4-1.pdf").read_bytes()  # TrueType
    assert results.read(figures).ours.tolist() == [3]
    run = json.loads((figures / "run_05.json").read_text())
    assert (run["parameters"]["slope"], run["seed"]) == (3, 0)
    assert "numpy" in run["versions"]
    gallery = (figures / "README.md").read_text(encoding="utf-8")
    assert "| slope | 1 | 3 |" in gallery
    assert '{"slope": 3.0}' in gallery
    assert "trial" not in (tmp_path / "out/notebooks/05_tiny.ipynb").read_text(encoding="utf-8")


def test_a_false_claim_fails_at_the_defaults_and_is_named(reproduce, capsys, tmp_path):
    assert reproduce(tiny_lesson(FIGURE_CELL, "lesson.expect(slope < 0, 'it falls')")) == 1
    message = capsys.readouterr().err
    assert "05_tiny.ipynb failed: cell 3" in message
    assert "it falls" in message
    assert not (tmp_path / "out/figures/dissertation").exists()


@pytest.mark.parametrize(
    ("full_size", "altered", "status"),
    [
        (False, "-p quick True", 1),
        (True, "-p quick True", 0),
        (True, "", 1),
        (False, "-p quick True -p seed 1", 0),
    ],
)
def test_a_quick_run_enforces_the_claims_that_need_no_full_size(
    reproduce, full_size, altered, status
):
    claim = f"lesson.expect(False, 'it falls', full_size={full_size})"
    assert reproduce(tiny_lesson(FIGURE_CELL, claim), *altered.split()) == status


def test_a_wrong_solution_is_caught(reproduce, capsys):
    assert reproduce(tiny_lesson(FIGURE_CELL, solution="answer = 5"), "--check-exercises") == 1
    assert "exercise 1, solved" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["6-99"], "'6-99'"),
        (["6-14", "-p", "alpah", "10"], "'alpah' (did you mean 'alpha'?)"),
        (["6-14", "-p", "alpha", "ten"], "'ten'"),
        (["05", "-p", "seed", "1", "--out", str(PACKAGE.parent)], "default parameters"),
    ],
)
def test_mistakes_are_named_before_anything_runs(arguments, named, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["reproduce", *arguments]) == 1
    assert named in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_typed_text_stays_text():
    notebook, text = tiny_lesson(), 'C:\\new\\it\'s "10"\nprint(1)'
    altered = parameters.alterations({"05": notebook}, {"name": text, "quick": "true", "seed": "0"})
    parameters.inject(notebook, altered["05"])
    values = {}
    exec(notebook.cells[2].source, {}, values)
    assert values == {"name": text, "quick": True}


def test_words_choose_lessons():
    assert len(index.FIGURES) == 32
    assert index.select(["fst"]) == ["20", "21", "22"]
    assert index.select(["6-12", "FST-3", "7", "08"]) == ["07", "08", "21"]


def test_list_shows_figures_and_parameters(capsys):
    assert main(["reproduce", "--list"]) == 0
    listing = capsys.readouterr().out
    assert all(f"  {number} " in listing for number in index.FIGURES)
    assert "alpha = " in listing


def test_drift_reports_moved_numbers_lost_rows_and_missing_figures(tmp_path):
    committed, fresh = PACKAGE.parent / "figures", tmp_path / "figures"
    shutil.copytree(committed, fresh)
    assert results.drift(committed, fresh) == []
    table = results.read(fresh)
    table.loc[0, "ours"] += 2 * table.tolerance[0] + 1e-3
    table[:-1].to_csv(fresh / "results.csv", index=False)
    (fresh / "fst/fig_3.png").unlink()
    assert len(results.drift(committed, fresh)) == 3
