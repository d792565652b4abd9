"""`geon-lab reproduce`, on tiny lessons of the tests' own."""

import json
import runpy
import shutil
import signal
import subprocess
import sys
import time
from unittest.mock import Mock

import nbformat
import pandas as pd
import papermill
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from geon_lab.cli import main
from geon_lab.commands.runner import parameters, results
from geon_lab.commands.runner.cells import tagged
from geon_lab.commands.runner.execute import NotebookError
from geon_lab.course import index, lesson
from geon_lab.paths import PACKAGE

FIGURE_CELL = """
import matplotlib.pyplot as plt
import pandas as pd
from geon_lab.course import lesson
lesson.start()
for number in ("4-1", "4-2"):
    fig, ax = plt.subplots()
    ax.set_title("slope")
    lesson.publish(fig, number, {"x": [0, 1], "y": [0, slope]})
lesson.record("4-1", "slope", slope, published=1, tolerance=0.1)
lesson.keep("slopes", pd.DataFrame({"slope": [slope]}))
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
        (tmp_path / "notebooks").mkdir(exist_ok=True)
        nbformat.write(notebook, tmp_path / "notebooks/05_tiny.ipynb")
        monkeypatch.setattr(index, "bundled", lambda name: tmp_path / name)
        return main(["reproduce", "4-1", "--out", str(tmp_path / "out"), *arguments])

    return run


def test_papermill_takes_an_altered_parameter_to_every_output(reproduce, tmp_path, monkeypatch):
    monkeypatch.setattr(
        papermill, "execute_notebook", spy := Mock(wraps=papermill.execute_notebook)
    )
    assert reproduce(tiny_lesson(FIGURE_CELL), "-p", "slope", "3", "--check-exercises") == 0
    assert spy.call_count == 1
    figures = tmp_path / "out" / "figures"
    assert pd.read_csv(figures / "dissertation/fig_4-1.csv").y.tolist() == [0, 3]
    assert b"/FontFile2" in (figures / "dissertation/fig_4-1.pdf").read_bytes()  # TrueType
    assert pd.read_csv(figures / "slopes.csv").slope.tolist() == [3]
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
    reproduce, capsys, monkeypatch, full_size, altered, status
):
    def run_the_claim_here(notebook, environment, *_):  # a kernel would take seconds to start
        monkeypatch.setenv(index.STRICT_VARIABLE, environment[index.STRICT_VARIABLE])
        try:
            lesson.expect(False, "it falls", full_size=full_size)
        except AssertionError as error:
            raise NotebookError(error) from None
        return notebook

    monkeypatch.setattr("geon_lab.commands.reproduce.execute", run_the_claim_here)
    monkeypatch.setattr(index, "figures_of", lambda number: [])
    assert reproduce(tiny_lesson(), *altered.split()) == status
    assert ("it falls" in capsys.readouterr().err) == bool(status)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_rerun_replaces_its_own_files_until_one_is_edited(reproduce, tmp_path, capsys):
    out = tmp_path / "out"
    assert reproduce(tiny_lesson(FIGURE_CELL)) == 0
    assert reproduce(tiny_lesson(FIGURE_CELL), "-p", "slope", "3") == 0
    assert results.read(out / "figures").ours.tolist() == [3]
    written = contents(out)
    assert len(written) == 12
    for path in written.keys() - {out / ".geon-lab.json"}:
        path.write_bytes(written[path] + b" ")
        capsys.readouterr()
        assert reproduce(tiny_lesson(FIGURE_CELL)) == 1
        printed = capsys.readouterr()
        assert f"will not replace {path}:" in printed.err
        assert "Running" not in printed.out
        assert contents(out) == written | {path: written[path] + b" "}
        path.write_bytes(written[path])


@pytest.mark.parametrize("out", ["out", "."])
def test_an_edit_made_during_the_run_survives(reproduce, tmp_path, out):
    mine = tmp_path / out / "notebooks/05_tiny.ipynb"
    mine.parent.mkdir(parents=True)
    edit = f"_ = open({str(mine)!r}, 'w').write('mine')"
    assert reproduce(tiny_lesson(FIGURE_CELL, edit), "--out", str(tmp_path / out)) == 1
    assert mine.read_text() == "mine"


def test_the_committed_copies_are_refreshed_without_a_record(reproduce, tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/README.md").write_text("committed")
    assert reproduce(tiny_lesson(FIGURE_CELL), "--out", str(tmp_path)) == 0
    assert "| slope | 1 | 2 |" in (tmp_path / "figures/README.md").read_text(encoding="utf-8")
    assert "image/png" in (tmp_path / "notebooks/05_tiny.ipynb").read_text(encoding="utf-8")
    assert not list(tmp_path.rglob(".*"))


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_kernel_and_its_workers(tmp_path, stop):
    started = tmp_path / "started"
    endless = f"""
import pathlib, subprocess, sys
worker = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
pathlib.Path({str(started)!r}).touch()
worker.wait()"""
    nbformat.write(tiny_lesson(endless), tmp_path / "05_tiny.ipynb")
    script = f"""
import pathlib, signal, sys
from geon_lab import cli
from geon_lab.course import index
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
index.bundled = lambda name: pathlib.Path({str(tmp_path)!r})
sys.exit(cli.main(["reproduce", "05"]))"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as command:
        while not started.exists():
            assert command.poll() is None
            time.sleep(0.1)
        children = psutil.Process(command.pid).children(recursive=True)
        command.send_signal(stop)
        assert command.wait(60) == 128 + stop
    assert len(children) == 2
    _, left = psutil.wait_procs(children, timeout=3)
    assert [child for child in left if child.status() != psutil.STATUS_ZOMBIE] == []
    assert not (tmp_path / "build").exists()


def test_plain_papermill_runs_a_lesson_with_another_seed(tmp_path):
    command = [sys.executable, "-m", "papermill", index.lessons()["05"], "out.ipynb"]
    subprocess.run([*command, "-p", "seed", "1"], cwd=tmp_path, check=True, timeout=300)
    done = nbformat.read(tmp_path / "out.ipynb", 4)
    assert "seed = 1" in tagged(done, "injected-parameters")[0].source
    outputs = [output for cell in done.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert [output for output in outputs if output.get("name") == "stderr"] == []


def test_a_kernel_that_dies_is_reported(reproduce, capsys):
    assert reproduce(tiny_lesson("import os; os._exit(1)")) == 1
    assert "05_tiny.ipynb failed: cell 2: Kernel died" in capsys.readouterr().err


@pytest.mark.parametrize("change", [{"metadata": {}}, {"source": "seed = len('abc')"}])
def test_a_lesson_without_plain_parameters_is_told_what_it_needs(reproduce, capsys, change):
    notebook = tiny_lesson()
    notebook.cells[1].update(change)
    assert reproduce(notebook) == 1
    assert "05_tiny.ipynb needs a code cell with the tag `parameters`" in capsys.readouterr().err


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
    assert sorted(index.select(["other"]) + index.select(index.PAPERS)) == index.select(["all"])
    assert index.select(["fst"]) == ["20", "21", "22"]
    assert index.select(["6-12", "FST-3", "7", "08"]) == ["07", "08", "21"]


def test_list_shows_figures_and_parameters(capsys):
    assert main(["reproduce", "--list"]) == 0
    listing = capsys.readouterr().out
    assert all(f"  {number} " in listing for number in index.FIGURES)
    assert "alpha = " in listing


def test_drift_reports_moved_numbers_lost_rows_and_missing_figures(tmp_path):
    drift = runpy.run_path(str(PACKAGE.parent / ".ci/check_results.py"))["drift"]
    committed, fresh = PACKAGE.parent / "figures", tmp_path / "figures"
    shutil.copytree(committed, fresh)
    assert drift(committed, fresh) == []
    table = results.read(fresh)
    table.loc[0, "ours"] += 2 * table.tolerance[0] + 1e-3
    table[:-1].to_csv(fresh / "results.csv", index=False)
    (fresh / "fst/fig_3.png").unlink()
    assert len(drift(committed, fresh)) == 3


@pytest.mark.parametrize(
    ("committed", "fresh", "n_faults"),
    [
        ("row,seed,x\na,0,90\na,1,92\nb,0,50\nb,1,51", "row,seed,x\na,0,91\nb,0,49", 0),
        ("row,seed,x\na,0,90\na,1,92\nb,0,50\nb,1,51", "row,seed,x\na,0,91\nb,0,56", 1),
        ("row,seed,x\na,0,90\na,1,92\nb,0,50\nb,1,51", "row,seed,x\na,0,90", 1),
        (
            "claim,verdict\na,supported\nb,supported",
            "claim,verdict\na,inconclusive\nb,contradicted",
            1,
        ),
    ],
)
def test_a_kept_table_may_move_only_within_its_spread(tmp_path, committed, fresh, n_faults):
    table_drift = runpy.run_path(str(PACKAGE.parent / ".ci/check_results.py"))["table_drift"]
    (tmp_path / "then.csv").write_text(committed)
    (tmp_path / "now.csv").write_text(fresh)
    assert len(table_drift(tmp_path / "then.csv", tmp_path / "now.csv")) == n_faults
