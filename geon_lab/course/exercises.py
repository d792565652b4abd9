"""Exercises come from one source, the lesson. This makes student copies and tries the solutions.

An exercise is four cells, tagged ``exercise``, ``blank``, ``check`` and ``solution``. The solution
is folded Markdown, so a lesson and its student copy run exactly the same code.
"""

import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from geon_lab.course.cells import clear_outputs, has_tag, read_notebook, tagged
from geon_lab.course.checks import CORRECT, NOT_DONE
from geon_lab.course.index import lessons


def write_handouts(out: Path) -> None:
    """Write each lesson without its solutions or outputs. A file that exists is left alone."""
    out.mkdir(parents=True, exist_ok=True)
    for path in lessons().values():
        notebook = read_notebook(path)
        notebook.cells = [cell for cell in notebook.cells if not has_tag(cell, "solution")]
        for cell in notebook.cells:
            clear_outputs(cell)
        try:
            with (out / path.name).open("x", encoding="utf-8") as file:
                nbformat.write(notebook, file)
            print(f"wrote {out / path.name}")
        except FileExistsError:
            print(f"kept {out / path.name}: it exists, and may hold someone's work")


def append_trials(notebook: NotebookNode) -> None:
    """Add each solution, followed by its check, at the end of a lesson."""
    pairs = zip(tagged(notebook, "solution"), tagged(notebook, "check"), strict=True)
    for solution, check in list(pairs):
        code = "".join(re.findall(r"```python\n(.*?)```", solution.source, flags=re.DOTALL))
        notebook.cells.append(new_code_cell(code + check.source, metadata={"tags": ["trial"]}))


def judge_trials(notebook: NotebookNode) -> list[str]:
    """Take the trials out of a lesson that has run, and list the checks that misbehaved."""
    faults = []
    pairs = zip(tagged(notebook, "check"), tagged(notebook, "trial"), strict=True)
    for k, (on_blank, on_solution) in enumerate(pairs, start=1):
        if set(_printed(on_blank)) != {NOT_DONE}:
            faults.append(f"exercise {k}, left blank, gives {_printed(on_blank)}")
        if _printed(on_solution)[-len(_printed(on_blank)) :] != [CORRECT] * len(_printed(on_blank)):
            faults.append(f"exercise {k}, solved, gives {_printed(on_solution)}")
    notebook.cells = [cell for cell in notebook.cells if not has_tag(cell, "trial")]
    return faults


def _printed(cell: NotebookNode) -> list[str]:
    return "".join(output.get("text", "") for output in cell.outputs).splitlines()
