"""Run one notebook in a kernel of its own."""

import asyncio
import os
import re
import subprocess
import threading
from collections.abc import Callable, Mapping

import joblib
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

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
) -> None:
    """Fill in a notebook's outputs, calling ``on_cell()`` as each cell begins.

    Setting ``stopping`` kills the kernel, and whatever processes it has started.
    """
    # With no folders to search, the kernel is this Python, whatever others are registered.
    kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(
        notebook,
        kernel,
        timeout=CELL_TIMEOUT,
        startup_timeout=STARTUP_TIMEOUT,
        coalesce_streams=True,
        store_widget_state=False,
        on_cell_start=lambda **_: on_cell(),
        extra_arguments=[f"--IPKernelApp.exec_lines={RARE_COLLECTIONS}"],
    )

    async def run_until_stopped() -> None:
        work = client.async_execute(
            env={**os.environ, **BATCH_ENVIRONMENT, **environment},
            stdout=subprocess.DEVNULL,  # the cells' outputs hold both streams
            stderr=subprocess.DEVNULL,
            cleanup_kc=True,
        )
        running = asyncio.create_task(work)
        while not running.done():
            await asyncio.wait([running], timeout=0.1)
            if stopping.is_set() and client.code_cells_executed:
                client.shutdown_kernel = "immediate"
                running.cancel()
                break
        await running

    try:
        asyncio.run(run_until_stopped())
    except CellExecutionError as error:
        trace = re.sub(r"\x1b\[[\d;]*m", "", error.traceback)  # without its colours
        cause = f"cell {client.code_cells_executed}: {error.ename}: {error.evalue}"
        raise NotebookError(f"{cause}\n{trace}") from None
    except (RuntimeError, TimeoutError) as error:  # the kernel died, or a cell never ended
        raise NotebookError(f"cell {client.code_cells_executed}: {error}") from None
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:  # times change with every run
        cell.metadata = {"tags": tags} if (tags := cell.metadata.get("tags")) else {}
