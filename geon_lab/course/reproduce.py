"""`geon-lab reproduce`: run lessons side by side, and collect their figures and numbers."""

import json
import platform
import shutil
import sys
import tempfile
import textwrap
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import packages_distributions, version
from pathlib import Path

import joblib
import nbformat
from nbformat import NotebookNode
from tqdm import tqdm

from geon_lab.course import exercises, index, parameters, results
from geon_lab.course.cells import clear_outputs, read_notebook, tagged, title
from geon_lab.course.execute import NotebookError, execute
from geon_lab.course.gallery import write_gallery
from geon_lab.experiments.cache import RUN_CACHE_VARIABLE
from geon_lab.paths import bundled

# The lessons of a lane share cached steps, so they run in turn. Slow lanes start first.
LANES = (("07", "08", "09"), ("20", "21", "22"), ("10",), ("12",))
MOST_WORKERS = 4  # each may take 2 GB
RECORDED_LIBRARIES = ("numpy", "scipy", "sklearn", "numba", "open3d", "matplotlib")


def list_lessons(words: Sequence[str]) -> None:
    """Print the chosen lessons with their figures and parameters."""
    for number in index.select(words or ["all"]):
        notebook = read_notebook(index.lessons()[number])
        print(title(notebook))
        for figure in index.figures_of(number):
            print(f"  {figure.number:<6} {figure.shows}")
        print(textwrap.indent(tagged(notebook, "parameters")[0].source, "    "), end="\n\n")


def reproduce(
    words: Sequence[str], out: Path, typed: Mapping[str, str], check_exercises: bool = False
) -> int:
    """Run the chosen lessons, write to ``out/figures`` and ``out/notebooks``; return a status."""
    numbers = index.select(words or index.PAPERS)
    notebooks = {number: read_notebook(index.lessons()[number]) for number in numbers}
    altered = parameters.alterations(notebooks, typed)
    if _is_committed_copy(out) and any(altered.values()):
        raise ValueError("the committed copies use the default parameters: choose another --out")
    for folder in ("figures", "notebooks"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    for number, notebook in notebooks.items():
        parameters.inject(notebook, altered[number])
        if check_exercises:
            exercises.append_trials(notebook)

    failed: list[str] = []
    collecting, stopping = threading.Lock(), threading.Event()

    def run_lane(lane: Sequence[str]) -> None:
        for number in lane:
            if stopping.is_set():
                return
            name, folder, start = index.lessons()[number].name, scratch / number, time.monotonic()
            folder.mkdir()
            environment = {
                RUN_CACHE_VARIABLE: str(scratch / "cache"),
                index.RUN_FOLDER_VARIABLE: str(folder),
                index.STRICT_VARIABLE: _enforced_size(altered[number]),
            }
            try:
                notebook = execute(notebooks[number], folder, environment, bar.update)
                if check_exercises and (faults := exercises.judge_trials(notebook)):
                    raise NotebookError("; ".join(faults))
                with collecting:
                    _collect(number, notebook, altered[number], folder, out)
                bar.write(f"{name}: done in {time.monotonic() - start:.0f} s")
            except NotebookError as error:
                failed.append(name)
                bar.write(f"{name} failed: {error}", file=sys.stderr)

    lanes = [[number for number in lane if number in numbers] for lane in LANES]
    lanes += [[number] for number in numbers if not any(number in lane for lane in LANES)]
    cells = sum(len(notebook.cells) for notebook in notebooks.values())
    print(f"Running notebook {', '.join(numbers)}", flush=True)
    with (
        tempfile.TemporaryDirectory(prefix="geon_lab-") as temporary,
        tqdm(total=cells, unit="cell", disable=None, smoothing=0) as bar,
        ThreadPoolExecutor(min(joblib.cpu_count(), MOST_WORKERS)) as pool,
    ):
        scratch = Path(temporary)
        try:
            list(pool.map(run_lane, lanes))
        finally:
            stopping.set()  # after Ctrl-C, start no further notebook

    write_gallery(out / "figures")
    if failed:
        print(f"geon-lab: failed: {', '.join(sorted(failed))}", file=sys.stderr)
    else:
        print(f"The gallery is {out / 'figures' / 'README.md'}")
    return 1 if failed else 0


def _enforced_size(altered: parameters.Parameters) -> str:
    """A lesson's claims are about its default parameters, at full size or quick."""
    if not altered:
        return "full"
    return "quick" if altered == {"quick": True} else ""


def _is_committed_copy(out: Path) -> bool:
    return (out / "notebooks").resolve() == bundled("notebooks").resolve()


def _collect(
    number: str, notebook: NotebookNode, altered: parameters.Parameters, folder: Path, out: Path
) -> None:
    """Move a finished lesson's files from its scratch folder to ``out``."""
    figures = index.figures_of(number)
    if missing := [f.number for f in figures if not (folder / f"{f.stem}.png").exists()]:
        raise NotebookError(f"it did not make figure {', '.join(missing)}")
    for paper in {figure.paper for figure in figures}:
        shutil.copytree(folder / paper, out / "figures" / paper, dirs_exist_ok=True)
    results.update(out / "figures", [f.number for f in figures], folder / index.RECORDS_FILE)

    used = parameters.defaults(notebook) | altered
    homes = packages_distributions()
    versions = {name: version(homes[name][0]) for name in RECORDED_LIBRARIES if name in homes}
    versions |= {"python": platform.python_version(), "geon_lab": version("geon_lab")}
    run = {"seed": used["seed"], "parameters": used, "altered": altered, "versions": versions}
    (out / "figures" / f"run_{number}.json").write_text(json.dumps(run, indent=2), encoding="utf-8")

    if _is_committed_copy(out):
        for cell in tagged(notebook, "third-party"):
            clear_outputs(cell)
    nbformat.write(notebook, out / "notebooks" / index.lessons()[number].name)
