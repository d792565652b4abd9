"""Run one notebook through papermill, in a kernel of its own that can be stopped."""

import asyncio
import os
import re
import subprocess
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import joblib
import papermill
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbformat import NotebookNode
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, NotebookExecutionManager, papermill_engines

ENGINE = "geon_lab"
MOST_WORKERS = 4  # each may take 2 GB
CELL_TIMEOUT = 3600  # seconds; the longest cell trains the shipped recogniser
STARTUP_TIMEOUT = 300  # seconds, for an environment on a slow network disk

# One thread a notebook: they run side by side, and sums then round alike on every run.
BATCH_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "TQDM_DISABLE": "1",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYTHONUTF8": "1",
}
# As in `geon_lab.cli`: the libraries load, and the kernel ends, sooner with fewer collections.
RARE_COLLECTIONS = "import atexit, gc; gc.set_threshold(100_000); atexit.register(gc.freeze)"


class NotebookError(RuntimeError):
    """A notebook stopped early or broke one of its promises."""


def worker_count() -> int:
    """Return how many notebooks may run at once."""
    return min(joblib.cpu_count(), MOST_WORKERS)


def execute(
    notebook: NotebookNode,
    environment: Mapping[str, str],
    on_cell: Callable[[], object],
    stopping: threading.Event,
) -> NotebookNode:
    """Return a copy of a notebook with its outputs, calling ``on_cell()`` as each cell begins.

    Setting ``stopping`` kills the kernel, and whatever processes it has started.
    """
    try:
        notebook = papermill.execute_notebook(
            notebook,
            None,
            engine_name=ENGINE,
            kernel_name="python3",
            progress_bar=False,
            environment={**os.environ, **BATCH_ENVIRONMENT, **environment},
            on_cell=on_cell,
            stopping=stopping,
        )
    except papermill.PapermillExecutionError as error:
        trace = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(error.traceback))  # without its colours
        cause = f"cell {error.exec_count}: {error.ename}: {error.evalue}"
        raise NotebookError(f"{cause}\n{trace}") from None
    # Times change with every run, and the state of widgets is large.
    for name in ("papermill", "widgets"):
        notebook.metadata.pop(name, None)
    for cell in notebook.cells:
        cell.metadata = {"tags": tags} if (tags := cell.metadata.get("tags")) else {}
    return notebook


class StoppableEngine(Engine):
    """papermill's usual engine can neither set a kernel's environment nor stop it in a cell."""

    @classmethod
    def execute_managed_notebook(
        cls, nb_man: NotebookExecutionManager, kernel_name: str, **options: Any
    ) -> None:
        # With no folders to search, the kernel is this Python, whatever others are registered.
        kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        client = PapermillNotebookClient(
            nb_man,
            kernel,
            timeout=CELL_TIMEOUT,
            startup_timeout=STARTUP_TIMEOUT,
            coalesce_streams=True,
            store_widget_state=False,
            on_cell_start=lambda **_: options["on_cell"](),
            extra_arguments=[f"--IPKernelApp.exec_lines={RARE_COLLECTIONS}"],
        )
        silent = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)  # the cells hold both
        with ThreadPoolExecutor(1) as thread:
            run = thread.submit(
                client.execute, env=options["environment"], cleanup_kc=True, **silent
            )
            while not wait([run], timeout=0.1).done:
                if (
                    options["stopping"].is_set()
                    and client.code_cells_executed
                    and kernel.provisioner
                ):
                    asyncio.run(kernel.provisioner.kill())
        try:
            run.result()
        except (RuntimeError, TimeoutError) as error:  # the kernel died, or a cell never ended
            raise NotebookError(f"cell {client.code_cells_executed}: {error}") from None


papermill_engines.register(ENGINE, StoppableEngine)
