"""`geon-lab reproduce`: run lessons side by side, and collect their figures and numbers."""

import functools
import json
import platform
import re
import sys
import tempfile
import textwrap
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import packages_distributions, version
from pathlib import Path

from nbformat import NotebookNode
from tqdm import tqdm

from geon_lab import __version__
from geon_lab.commands.output_folder import OutputFolder
from geon_lab.commands.runner import cells, parameters, results, trials
from geon_lab.commands.runner.execute import NotebookError, execute, worker_count
from geon_lab.commands.runner.gallery import gallery
from geon_lab.course import index
from geon_lab.errors import reason
from geon_lab.experiments.cache import RUN_CACHE_VARIABLE
from geon_lab.files import locked

# The lessons of a lane share cached steps, so they run in turn. Slow lanes start first.
LANES = (("10",), ("12",), ("08", "09"), ("20", "21", "22"), ("07",))
RECORDED_PACKAGES = ("numpy", "scipy", "sklearn", "numba", "open3d", "matplotlib")
RESULTS, GALLERY = "figures/results.csv", "figures/README.md"


def run(
    what: Sequence[str],
    out: Path,
    parameter: Sequence[tuple[str, str]],
    only_list: bool,
    check_exercises: bool,
) -> None:
    """Run the chosen lessons, and write to ``out/figures`` and ``out/notebooks``."""
    if only_list:
        return _list_lessons(index.select(what or ["all"]))
    paths = {number: index.lessons()[number] for number in index.select(what or index.PAPERS)}
    sources = {number: path.read_bytes() for number, path in paths.items()}
    notebooks = {number: parameters.read_lesson(path) for number, path in paths.items()}
    altered = parameters.alterations(notebooks, dict(parameter))
    committed = any(out.resolve() == path.resolve().parents[1] for path in paths.values())
    if committed and any(altered.values()):
        raise ValueError("the committed copies use the default parameters: choose another --out")
    output = OutputFolder(out, "reproduce", committed)
    names = [name for lesson in notebooks.items() for name in _file_names(*lesson)]
    output.check([*names, RESULTS, GALLERY])

    def run_lesson(number: str) -> None:
        notebook, folder = notebooks[number], Path(scratch, number)
        folder.mkdir()
        parameters.inject(notebook, altered[number])
        if check_exercises:
            trials.append_trials(notebook)
        environment = {
            RUN_CACHE_VARIABLE: str(Path(scratch, "cache")),
            index.RUN_FOLDER_VARIABLE: str(folder),
            index.STRICT_VARIABLE: _enforced_size(altered[number]),
        }
        notebook = execute(notebook, environment, bar.update, stopping)
        if check_exercises and (faults := trials.judge_trials(notebook)):
            raise NotebookError("; ".join(faults))
        if committed and paths[number].read_bytes() != sources[number]:
            raise NotebookError("it was edited while it ran, and is left as it is now")
        _collect(number, notebook, altered[number], folder, output)

    def run_lane(lane: Sequence[str]) -> None:
        for number in (number for number in lane if number in paths and not stopping.is_set()):
            name, start = paths[number].name, time.monotonic()
            try:
                run_lesson(number)
                bar.write(f"{name}: done in {time.monotonic() - start:.0f} s")
            except (NotebookError, OSError) as error:
                failed.append(name)
                if not stopping.is_set():
                    bar.write(f"{name} failed: {reason(error)}", file=sys.stderr)

    failed: list[str] = []
    stopping = threading.Event()
    alone = [(number,) for number in paths if not any(number in lane for lane in LANES)]
    n_cells = sum(len(notebook.cells) for notebook in notebooks.values())
    print(f"Running notebook {', '.join(paths)}", flush=True)
    with (
        tempfile.TemporaryDirectory(prefix="geon_lab-") as scratch,
        tqdm(total=n_cells, unit="cell", disable=None, smoothing=0) as bar,
        ThreadPoolExecutor(worker_count()) as pool,
    ):
        try:
            list(pool.map(run_lane, [*LANES, *alone]))
        finally:
            stopping.set()  # after Ctrl-C or SIGTERM, this ends the kernels
    if failed:
        raise ValueError(f"failed: {', '.join(sorted(failed))}")
    print(f"The gallery is {out / GALLERY}")


def _list_lessons(numbers: Sequence[str]) -> None:
    """Print lessons with their figures and parameters."""
    for number in numbers:
        notebook = parameters.read_lesson(index.lessons()[number])
        print(cells.title(notebook))
        for figure in index.figures_of(number):
            print(f"  {figure.number:<6} {figure.shows}")
        print(textwrap.indent(cells.tagged(notebook, "parameters")[0].source, "    "), end="\n\n")


def _enforced_size(altered: parameters.Parameters) -> str:
    """A lesson's claims are about its default parameters, at full size or quick."""
    if not altered:
        return "full"
    return "quick" if altered == {"quick": True} else ""


def _file_names(number: str, notebook: NotebookNode) -> list[str]:
    """Return what a lesson leaves: its notebook, the account of its run, its figures and tables."""
    kinds = ("png", "pdf", "csv")
    made = [f"{figure.stem}.{kind}" for figure in index.figures_of(number) for kind in kinds]
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    made += [f"{name}.csv" for name in re.findall(r'lesson\.keep\(\s*"([\w-]+)"', code)]
    names = [f"figures/{name}" for name in (f"run_{number}.json", *made)]
    return [f"notebooks/{index.lessons()[number].name}", *names]


@functools.cache
def _versions() -> dict[str, str]:
    homes = packages_distributions()
    versions = {name: version(homes[name][0]) for name in RECORDED_PACKAGES if name in homes}
    return versions | {"python": platform.python_version(), "geon_lab": __version__}


def _collect(
    number: str,
    notebook: NotebookNode,
    altered: parameters.Parameters,
    folder: Path,
    output: OutputFolder,
) -> None:
    """Copy a finished lesson's files from its scratch folder to the output."""
    figures = index.figures_of(number)
    if missing := [f.number for f in figures if not (folder / f"{f.stem}.png").exists()]:
        raise NotebookError(f"it did not make figure {', '.join(missing)}")
    if output.committed:
        for cell in cells.tagged(notebook, "third-party"):
            cells.clear_outputs(cell)
    cells.fold(notebook)
    used = parameters.defaults(notebook) | altered
    account = {"seed": used.get("seed"), "parameters": used, "altered": altered}

    notebook_name, run_name, *figure_names = _file_names(number, notebook)
    made = {name: folder / name.removeprefix("figures/") for name in figure_names}
    files = {name: path.read_bytes() for name, path in made.items() if path.exists()}
    files[notebook_name] = cells.notebook_bytes(notebook)
    files[run_name] = json.dumps(account | {"versions": _versions()}, indent=2).encode()
    # Every lesson, of this command or another, adds to the same table and the same gallery.
    with locked(shared := output.path / "figures"):
        table = results.updated(shared, [f.number for f in figures], folder / index.RECORDS_FILE)
        output.write({**files, RESULTS: table.encode()})
        output.write({GALLERY: gallery(shared).encode()})
