"""A lesson's parameters: their defaults, and values typed on the command line."""

import ast
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from geon_lab.commands.runner.cells import read_notebook, tagged
from geon_lab.course.index import suggest

Parameters = dict[str, Any]


def read_lesson(path: Path) -> NotebookNode:
    """Open a lesson, and make sure that its parameters can be read."""
    notebook = read_notebook(path)
    try:
        defaults(notebook)
    except (IndexError, SyntaxError, ValueError):
        raise ValueError(
            f"{path} needs a code cell with the tag `parameters` that assigns plain values, such "
            "as `seed = 0`; in JupyterLab, tags are in the right-hand sidebar"
        ) from None
    return notebook


def defaults(notebook: NotebookNode) -> Parameters:
    """Return the assignments in the cell tagged ``parameters``."""
    found = {}
    for line in ast.parse(tagged(notebook, "parameters")[0].source).body:
        match line:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                found[name] = ast.literal_eval(value)
    return found


def alterations(
    notebooks: Mapping[str, NotebookNode], typed: Mapping[str, str]
) -> dict[str, Parameters]:
    """Return, for each lesson, those typed values that it takes and that are not its defaults."""
    taken = {number: defaults(notebook) for number, notebook in notebooks.items()}
    known = sorted({name for names in taken.values() for name in names})
    if unknown := [name for name in typed if name not in known]:
        raise ValueError(
            f"there is no parameter {unknown[0]!r}{suggest(unknown[0], known)} in notebook "
            f"{', '.join(notebooks)}; there are: {', '.join(known)}"
        )
    return {
        number: {
            name: value
            for name, text in typed.items()
            if name in usual and (value := _parse(name, text, usual[name])) != usual[name]
        }
        for number, usual in taken.items()
    }


def inject(notebook: NotebookNode, altered: Parameters) -> None:
    """Add a cell that sets the altered values, after the one that holds the defaults."""
    if altered:
        source = "\n".join(f"{name} = {value!r}" for name, value in altered.items())
        cell = new_code_cell(source, metadata={"tags": ["injected-parameters"]})
        notebook.cells.insert(notebook.cells.index(tagged(notebook, "parameters")[0]) + 1, cell)


def _parse(name: str, text: str, default: Any) -> Any:
    """Read ``text`` as a value of the default's kind; None goes with any kind."""
    if isinstance(default, str):
        return text
    try:
        value = ast.literal_eval({"true": "True", "false": "False"}.get(text.lower(), text))
    except (SyntaxError, ValueError):
        value = text
    alike: dict[type, tuple[type, ...]] = {float: (int,), tuple: (list,), list: (tuple,)}
    if default is None or value is None:
        return value
    if type(value) in (type(default), *alike.get(type(default), ())):
        return type(default)(value)
    raise ValueError(
        f"the parameter {name!r} takes a value like {default!r} ({type(default).__name__}), "
        f"not {text!r}"
    )
