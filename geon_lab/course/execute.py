"""Run one notebook through papermill, in a process of its own."""

import collections
import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from geon_lab.course.cells import read_notebook

CELL_TIMEOUT = 3600  # seconds; the longest cell trains the shipped recogniser

# One thread a notebook: they run side by side, and sums then round alike on every run.
BATCH_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "TQDM_DISABLE": "1",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYTHONUTF8": "1",
    "JUPYTER_PREFER_ENV_PATH": "1",  # the kernel is this Python, whatever others are registered
}


class NotebookError(RuntimeError):
    """A notebook stopped early or broke one of its promises."""


def execute(
    notebook: NotebookNode, folder: Path, environment: Mapping[str, str], on_cell: Callable
) -> NotebookNode:
    """Return the notebook with its outputs, calling ``on_cell()`` as each cell ends."""
    source, result = folder / "source.ipynb", folder / "result.ipynb"
    nbformat.write(notebook, source)
    command = [sys.executable, "-m", "papermill", str(source), str(result), "--kernel=python3"]
    command += [f"--execution-timeout={CELL_TIMEOUT}", "--start-timeout=300", "--log-output"]
    command += ["--no-progress-bar", "--no-request-save-on-cell-execute"]
    last_lines: collections.deque[str] = collections.deque(maxlen=12)
    with subprocess.Popen(
        command,
        env={**os.environ, **BATCH_ENVIRONMENT, **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            last_lines.append(line)
            if line.startswith("Ending Cell"):
                on_cell()
    if process.returncode:
        raise NotebookError(_failing_cell(result) or "".join(last_lines))
    return _without_run_details(read_notebook(result))


def _failing_cell(result: Path) -> str | None:
    for cell in read_notebook(result).cells if result.exists() else ():
        for output in cell.get("outputs", ()):
            if output.output_type == "error":
                trace = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(output.traceback[1:]))
                return f"cell {cell.execution_count}: {output.ename}: {output.evalue}\n{trace}"
    return None


def _without_run_details(notebook: NotebookNode) -> NotebookNode:
    """Drop times, paths and widget state, which change with every run."""
    for key in ("papermill", "widgets"):
        notebook.metadata.pop(key, None)
    for cell in notebook.cells:
        kept = ("tags", "jupyter")
        cell.metadata = {key: value for key in kept if (value := cell.metadata.get(key))}
    return nbformat.from_dict(notebook)
