"""What a notebook calls: publish a figure, record a number, check an exercise, show a control.

In Jupyter these calls only display. Under `geon-lab reproduce` they also write files and enforce
the lesson's claims.
"""

import io
import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from geon_lab.course import widgets
from geon_lab.course.checks import check, given, remember
from geon_lab.course.frames import frames_of
from geon_lab.course.index import (
    FIGURES,
    FRAMES_TYPE,
    FRAMES_VARIABLE,
    RECORDS_FILE,
    RUN_FOLDER_VARIABLE,
    STRICT_VARIABLE,
)
from geon_lab.paths import bundled, places_for
from geon_lab.plots.live import LivePicture
from geon_lab.plots.style import PAGE_WIDTH, use_style

__all__ = [
    "agree",
    "check",
    "committed",
    "expect",
    "given",
    "keep",
    "live",
    "path",
    "publish",
    "record",
    "remember",
    "say",
    "show_widget",
    "start",
]


def start() -> None:
    """Set the figure style and tidy the way that numbers print."""
    plt.close(plt.figure())  # the inline backend resets some settings when it first loads
    use_style()
    np.set_printoptions(precision=3, suppress=True, legacy="1.25")
    pd.set_option("display.precision", 3, "display.max_colwidth", None)


def path(text: str | Path | None, new: bool = False) -> Path | None:
    """Find a reader's file or folder, as typed from the working folder or the project's root.

    Parameters
    ----------
    text : str, Path or None
        Such as ``data/captures``. None and an empty string mean that the reader gave none.
    new : bool
        Whether the lesson will make it, so that it need not exist.

    Returns
    -------
    Path or None
        An absolute path, or None if none was given.

    Raises
    ------
    FileNotFoundError
        With the places looked in, if it is in none of them.
    """
    if not text:
        return None
    places = places_for(Path(str(text)))  # `-p captures 2024` arrives as a number
    if new:
        return places[0]
    for place in places:
        if place.exists():
            return place
    looked = "".join(f"\n  {place}" for place in places)
    raise FileNotFoundError(f"There is no file or folder '{text}'. Looked for:{looked}")


def say(text: str) -> None:
    """Show a sentence whose numbers come from the run.

    Parameters
    ----------
    text : str
        Markdown.
    """
    display({"text/markdown": text, "text/plain": text}, raw=True)


def publish(fig: Figure, number: str, data: pd.DataFrame | Mapping[str, Any]) -> None:
    """Show one of the papers' figures; in a batch run, save it with its plotted numbers.

    Parameters
    ----------
    fig : Figure
        The finished figure, which is closed afterwards.
    number : str
        Its number in the papers, such as ``6-12`` or ``fst-3``.
    data : DataFrame or mapping of str to array
        The plotted numbers. Each named array becomes a column, flattened row by row.
    """
    entry = FIGURES[number]
    if folder := _run_folder():
        stem = folder / entry.stem
        stem.parent.mkdir(parents=True, exist_ok=True)
        fig.savefig(f"{stem}.png", metadata={"Software": None})
        fig.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
        if not isinstance(data, pd.DataFrame):
            data = pd.DataFrame({name: pd.Series(np.ravel(v)) for name, v in data.items()})
        labelled_rows = any(data.index.names) or not pd.api.types.is_integer_dtype(data.index)
        data.to_csv(f"{stem}.csv", index=labelled_rows, float_format="%.6g")
    display(fig)
    plt.close(fig)
    say(f"**{entry.name}.** {entry.shows}")


def record(
    number: str,
    quantity: str,
    ours: float,
    *,
    tolerance: float,
    published: float | None = None,
    spread: float | None = None,
) -> None:
    """In a batch run, add a row to ``results.csv``.

    Parameters
    ----------
    number : str
        The figure that the result belongs to.
    quantity : str
        What was measured.
    ours : float
        Its value in this run.
    tolerance : float
        How far a rerun on another processor may move ``ours``.
    published : float, optional
        The paper's value.
    spread : float, optional
        The standard deviation over seeds.
    """
    values = {"published": published, "ours": ours, "spread": spread, "tolerance": tolerance}
    row = {"figure": FIGURES[number].number, "quantity": quantity}
    numbers = {name: None if value is None else float(value) for name, value in values.items()}
    if folder := _run_folder():
        with (folder / RECORDS_FILE).open("a", encoding="utf-8") as file:
            print(json.dumps(row | numbers), file=file)


def keep(name: str, table: pd.DataFrame) -> None:
    """In a batch run, save a table beside ``results.csv``.

    Parameters
    ----------
    name : str
        The file's name without ``.csv``. Write it out in the call: `geon-lab reproduce` reads it
        there, to make sure before it computes that no file of the reader's is in the way.
    table : DataFrame
        The table, which is saved with its index.
    """
    if folder := _run_folder():
        table.to_csv(folder / f"{name}.csv", float_format="%.5g", lineterminator="\n")


def committed(name: str) -> pd.DataFrame:
    """Return what `keep` saved under this name in the committed, full-size run.

    Its index has become the first columns. A quick run shows it beside its own results.
    """
    return pd.read_csv(bundled("figures") / f"{name}.csv")


def expect(holds: object, claim: str, full_size: bool = False) -> None:
    """Guard a result that the prose states.

    A false claim stops a batch run that has the default parameters, or only ``quick=True``.
    In Jupyter, and with other parameters, it is noted under the cell.

    Parameters
    ----------
    holds : bool
        Whether the claim is true in this run.
    claim : str
        The claim, worded to follow "it is not true that".
    full_size : bool
        Whether the claim needs the full size, so that a quick run only notes its failure.
    """
    if holds:
        return
    size = os.environ.get(STRICT_VARIABLE)
    if size == "full" or (size == "quick" and not full_size):
        raise AssertionError(f"the lesson's claim does not hold: {claim}")
    say(f"*The text describes the default parameters. In this run it is not true that {claim}.*")


def agree(ours: ArrayLike, theirs: ArrayLike, what: str, tolerance: float = 1e-8) -> None:
    """Say whether two ways to compute something agree, such as a lesson's and the package's.

    A disagreement stops a batch run as a false claim does in `expect`.

    Parameters
    ----------
    ours, theirs : array_like
        Numbers, words or truth values, of one shape. Either may be a single value.
    what : str
        What was computed, worded to follow "both ways agree on".
    tolerance : float
        The absolute difference allowed, beside a relative one of 1e-5.
    """
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    if ours.ndim and theirs.ndim and ours.shape != theirs.shape:
        same = False
    elif ours.dtype.kind in "iufc" and theirs.dtype.kind in "iufc":
        same = np.allclose(ours, theirs, atol=tolerance, equal_nan=True)
    else:
        same = bool(np.all(ours == theirs))
    expect(same, f"both ways agree on {what}")
    if same:
        say(f"✓ Both ways agree on {what}.")


def live(
    draw: Callable[..., object],
    figsize: tuple[float, float] = (PAGE_WIDTH, 2.6),
    book: Mapping[str, Sequence[Any]] | None = None,
    **controls: ipywidgets.ValueWidget,
) -> None:
    """Show controls, and a picture that follows them.

    Parameters
    ----------
    draw : callable
        Fills an empty figure, when called as ``draw(figure, **values)``.
    figsize : tuple of float
        The picture's width and height in inches.
    book : mapping of str to sequence, optional
        The values that the book offers for some of the controls. It takes even steps of the rest.
    **controls : widgets
        Sliders and the like, under the names by which ``draw`` takes their values.
    """
    show_widget(LivePicture(draw, controls, figsize, book))


def show_widget(widget: ipywidgets.Widget, still: Figure | None = None) -> None:
    """Display a widget or, in a batch run, a picture and a sentence in its place.

    Parameters
    ----------
    widget : Widget
        Any of ipywidgets' widgets.
    still : Figure, optional
        What the book and a reopened notebook show instead. It is closed afterwards.
    """
    png = bytes(widget.picture.value) if isinstance(widget, LivePicture) else None
    if still is not None:
        still.savefig(file := io.BytesIO(), format="png", dpi="figure")
        plt.close(still)
        png = file.getvalue()
    if not _run_folder():
        widgets.show_live(widget, png)
    elif os.environ.get(FRAMES_VARIABLE) and isinstance(widget, LivePicture):
        display({FRAMES_TYPE: frames_of(widget)}, raw=True)
    else:
        widgets.show_still(png)


def _run_folder() -> Path | None:
    folder = os.environ.get(RUN_FOLDER_VARIABLE)
    return Path(folder) if folder else None
