"""Try each exercise of a lesson, left blank and with its solution.

An exercise is four cells, tagged ``exercise``, ``blank``, ``check`` and ``solution``. The solution
is folded Markdown, so a lesson and its student copy run exactly the same code.
"""

import re

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from geon_lab.commands.runner.cells import has_tag, tagged
from geon_lab.course.checks import CORRECT, NOT_DONE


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
