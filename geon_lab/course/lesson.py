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
from geon_lab.course.checks import check, given, remember  # noqa: F401  for the exercises
from geon_lab.course.index import FIGURES, RECORDS_FILE, RUN_FOLDER_VARIABLE, STRICT_VARIABLE
from geon_lab.course.widgets import LivePicture
from geon_lab.paths import bundled, places_for
from geon_lab.plots.style import PAGE_WIDTH, use_style


def start() -> None:
    """Set the figure style and tidy the way that numbers print."""
    plt.close(plt.figure())  # the inline backend resets some settings when it first loads
    use_style()
    np.set_printoptions(precision=3, suppress=True, legacy="1.25")
    pd.set_option("display.precision", 3, "display.max_colwidth", None)


def path(text: str | Path | None, new: bool = False) -> Path | None:
    """Find a reader's file or folder, as typed from the working folder or the project's root.

    An empty text gives None. With ``new``, the lesson will make it, so it need not exist.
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
    """Show a sentence, in Markdown, whose numbers come from the run."""
    display({"text/markdown": text, "text/plain": text}, raw=True)


def publish(fig: Figure, number: str, data: pd.DataFrame | Mapping[str, Any]) -> None:
    """Show a figure of the papers, such as ``6-12``; a batch run saves it, with its ``data``."""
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
    """In a batch run, add a row about a figure to ``results.csv``.

    ``tolerance`` is how far another processor may move ``ours``, and ``spread`` is over seeds.
    """
    values = {"published": published, "ours": ours, "spread": spread, "tolerance": tolerance}
    row = {"figure": FIGURES[number].number, "quantity": quantity}
    numbers = {name: None if value is None else float(value) for name, value in values.items()}
    if folder := _run_folder():
        with (folder / RECORDS_FILE).open("a", encoding="utf-8") as file:
            print(json.dumps(row | numbers), file=file)


def keep(name: str, table: pd.DataFrame) -> None:
    """In a batch run, save a table with its index as ``figures/NAME.csv``.

    Write the name out in the call: `geon-lab reproduce` reads it there, to check before it computes
    that no file of the reader's is in the way.
    """
    if folder := _run_folder():
        table.to_csv(folder / f"{name}.csv", float_format="%.5g", lineterminator="\n")


def committed(name: str) -> pd.DataFrame:
    """Return what `keep` saved under this name in the committed, full-size run.

    Its index has become the first columns. A quick run shows it beside its own results.
    """
    return pd.read_csv(bundled("figures") / f"{name}.csv")


def expect(holds: object, claim: str, full_size: bool = False) -> None:
    """Guard a result that the prose states; word the claim as a sentence without its full stop.

    A false claim stops a batch run that has the default parameters, or only ``quick=True`` unless
    it needs the ``full_size``. In Jupyter, and with other parameters, it is noted under the cell.
    """
    if holds:
        return
    size = os.environ.get(STRICT_VARIABLE)
    if size == "full" or (size == "quick" and not full_size):
        raise AssertionError(f"the lesson's claim does not hold: {claim}")
    say(
        f"*With the default parameters, {claim}. This run does not show that, so trust its "
        "numbers over the text.*"
    )


def agree(ours: ArrayLike, theirs: ArrayLike, what: str, tolerance: float = 1e-8) -> None:
    """Say whether two ways to compute something agree, such as a lesson's and the package's.

    ``what`` follows "both ways agree on". A disagreement counts as a false claim does in `expect`.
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
    """Show controls, and a picture that ``draw(figure, **values)`` fills at every change.

    ``book`` gives the values that the book offers for some controls; the rest get even steps.
    """
    show_widget(LivePicture(draw, controls, figsize, book))


def show_widget(widget: ipywidgets.Widget, still: Figure | None = None) -> None:
    """Display a widget or, in a batch run and a reopened notebook, the figure ``still``."""
    png = bytes(widget.picture.value) if isinstance(widget, LivePicture) else None
    if still is not None:
        still.savefig(file := io.BytesIO(), format="png", dpi="figure")
        plt.close(still)
        png = file.getvalue()
    if _run_folder():
        widgets.show_still(png)
    else:
        widgets.show_live(widget, png)


def _run_folder() -> Path | None:
    folder = os.environ.get(RUN_FOLDER_VARIABLE)
    return Path(folder) if folder else None
