"""Read a lesson's cells by their tags."""

from pathlib import Path

import nbformat
from nbformat import NotebookNode

FOLDED_TAGS = ("hide-input", "check", "install")


def read_notebook(path: Path) -> NotebookNode:
    """Open a notebook file."""
    return nbformat.read(path, as_version=4)


def notebook_bytes(notebook: NotebookNode) -> bytes:
    """Return the contents of a notebook's file."""
    return f"{nbformat.writes(nbformat.from_dict(notebook))}\n".encode()


def has_tag(cell: NotebookNode, tag: str) -> bool:
    """Say whether a cell carries a tag."""
    return tag in cell.metadata.get("tags", [])


def tagged(notebook: NotebookNode, tag: str) -> list[NotebookNode]:
    """Return the cells that carry a tag, in order."""
    return [cell for cell in notebook.cells if has_tag(cell, tag)]


def title(notebook: NotebookNode) -> str:
    """Return the lesson's first heading."""
    return notebook.cells[0].source.splitlines()[0].removeprefix("# ")


def clear_outputs(cell: NotebookNode) -> None:
    """Make a cell look as if it had never run."""
    if cell.cell_type == "code":
        cell.outputs, cell.execution_count = [], None


def fold(notebook: NotebookNode) -> None:
    """Have JupyterLab show only the first line of each cell whose tag asks for that."""
    for cell in notebook.cells:
        cell.metadata.pop("jupyter", None)
        if any(has_tag(cell, tag) for tag in FOLDED_TAGS):
            cell.metadata["jupyter"] = {"source_hidden": True}
