"""Run the lessons as far as their live pictures, and collect the frames for the book's sliders."""

import hashlib
import json
import runpy
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from geon_lab.commands.runner.cells import has_tag, read_notebook
from geon_lab.commands.runner.execute import NotebookError, execute, worker_count
from geon_lab.course import index
from geon_lab.experiments.cache import cache_folder
from geon_lab.files import write_whole

FRAMES = Path(__file__).with_name("frames.py")
FRAMES_TYPE = runpy.run_path(str(FRAMES))["FRAMES_TYPE"]
FIRST_CELL = f"import runpy; runpy.run_path({str(FRAMES)!r})['draw_frames_from_now_on']()"


def draw_all(folder: Path) -> None:
    """Write ``NN.json`` for each lesson: ``{cell id: [the frames of each live picture]}``."""

    def draw(path: Path) -> None:
        if not stopping.is_set():
            write_whole(folder / f"{path.name[:2]}.json", _frames(path, stopping))

    stopping = threading.Event()
    with ThreadPoolExecutor(worker_count()) as pool:
        try:
            list(pool.map(draw, index.lessons().values()))
        finally:
            stopping.set()  # after a failure or Ctrl-C, this ends the other kernels


def _frames(path: Path, stopping: threading.Event) -> bytes:
    """Return a lesson's frames, from the cache unless its code or the package has changed."""
    notebook = read_notebook(path)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    live = [c.id for c in code if "lesson.live(" in c.source and not has_tag(c, "third-party")]
    if not live:
        return b"{}"
    notebook.cells = code[: [cell.id for cell in code].index(live[-1]) + 1]
    sources = [FRAMES.read_bytes(), *((cell.id, cell.source) for cell in notebook.cells)]
    digest = hashlib.sha256(repr(sources).encode()).hexdigest()
    notebook.cells.insert(0, new_code_cell(FIRST_CELL))
    kept = cache_folder() / f"frames-{digest[:16]}.json"
    if not kept.exists():
        print(f"Drawing the sliders of {path.name}", flush=True)
        with TemporaryDirectory(prefix="geon_lab-") as scratch:
            # An empty data folder keeps other people's images out of a book that may be published.
            variables = (index.RUN_FOLDER_VARIABLE, "GEON_LAB_DATA")
            try:
                ran = execute(notebook, dict.fromkeys(variables, scratch), lambda: None, stopping)
            except NotebookError as error:
                raise ValueError(f"{path.name} failed: {error}") from None
        kept.parent.mkdir(parents=True, exist_ok=True)
        drawn = {cell.id: _drawn(cell) for cell in ran.cells if cell.id in live}
        write_whole(kept, json.dumps(drawn).encode())
    return kept.read_bytes()


def _drawn(cell: NotebookNode) -> list[dict]:
    shown = (output.get("data", {}) for output in cell.outputs)
    return [data[FRAMES_TYPE] for data in shown if FRAMES_TYPE in data]
