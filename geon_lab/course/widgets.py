"""A picture that follows its controls, and what is left of a widget when its kernel is gone."""

import base64
import html
import io
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ipywidgets
from IPython.display import display
from matplotlib.figure import Figure

from geon_lab.plots.style import PAGE_WIDTH

DPI = 100  # dots to the inch: a page-wide picture is 700 pixels
# The metadata of the two outputs that stand in for a widget. The book puts its sliders there.
STILL, NOTE = {"geon_lab": "still"}, {"geon_lab": "note"}

# JupyterLab gives a widget's own output the class `jupyter-widgets` only when it has lost the
# model. These rules then hide its error, and show the stand-in that follows it.
LOST = ".jp-OutputArea-child:has(> .jp-OutputArea-output.jupyter-widgets)"
STYLE = f"""<style>
{LOST}:has(+ * .geon-stand-in) {{ display: none }}
{LOST} + * .geon-stand-in {{ display: block !important }}
</style>"""
RUN_AGAIN = "Run the notebook as far as this cell to bring back its controls."
NEEDS_JUPYTER = "The controls for this appear when you run the notebook in Jupyter."


class LivePicture(ipywidgets.VBox):
    """Controls above a picture, which ``draw(figure, **values)`` fills at every change.

    The picture is an image widget: `ipywidgets.interact` can hang a batch run and hides errors.
    ``book`` holds the values that the book offers, for the controls that it names.
    """

    def __init__(
        self,
        draw: Callable[..., object],
        controls: dict[str, ipywidgets.ValueWidget],
        figsize: tuple[float, float] = (PAGE_WIDTH, 2.6),
        book: Mapping[str, Sequence[Any]] | None = None,
    ) -> None:
        self._draw, self.controls, self.book = draw, controls, book or {}
        if unknown := set(self.book) - set(controls):
            raise ValueError(f"`book` names {sorted(unknown)}, but the controls are {[*controls]}")
        self.figure = Figure(figsize=figsize, dpi=DPI)
        self.picture = ipywidgets.Image(format="png", layout={"width": f"{DPI * figsize[0]}px"})
        self.message = ipywidgets.HTML()
        for name, control in controls.items():
            control.description = control.description or name.replace("_", " ")
            control.style.description_width = "initial"
            if control.has_trait("continuous_update"):
                control.continuous_update = False  # a drag would queue a redraw for every step
            control.observe(self._on_change, "value")
        row = ipywidgets.HBox(list(controls.values()), layout={"flex_flow": "row wrap"})
        super().__init__([row, self.picture, self.message])
        self.redraw()

    def redraw(self) -> None:
        """Draw the controls' current values."""
        values = {name: control.value for name, control in self.controls.items()}
        self.picture.value = self.render(values, "png", compress_level=1)

    def render(self, values: Mapping[str, Any], kind: str, **encoding: int) -> bytes:
        """Return the picture for these values, as a file that Pillow writes with ``encoding``."""
        self.figure.clear()
        self._draw(self.figure, **values)
        file = io.BytesIO()
        self.figure.savefig(file, format=kind, dpi=DPI, pil_kwargs=encoding)
        return file.getvalue()

    def _on_change(self, _change: object) -> None:
        self.message.value = ""
        try:
            self.redraw()
        except Exception as error:  # JupyterLab would send it to a log that nobody opens
            self.message.value = f"<pre>{html.escape(repr(error))}</pre>"


def show_live(widget: ipywidgets.Widget, png: bytes | None) -> None:
    """Display a widget, with a picture that takes its place in a reopened notebook."""
    fallback = {"text/plain": RUN_AGAIN} | ({"image/png": _text(png)} if png else {})
    display(widget._repr_mimebundle_() | fallback, raw=True)
    # A notebook that was only partly run is untrusted when it reopens. Jupyter then shows the
    # fallback, and drops styles: so the stand-in is made of styles alone, or it would show too.
    name = f"stand-in-{widget.model_id}"
    picture = f"url(data:image/png;base64,{_text(png)})" if png else "none"
    content = f"""<style>
.{name}::before {{ content: {picture}; display: block }}
.{name}::after {{ content: "{RUN_AGAIN}"; font-style: italic }}
</style><div class="geon-stand-in {name}" hidden></div>"""
    display({"text/html": STYLE + content, "text/plain": ""}, raw=True)


def show_still(png: bytes | None) -> None:
    """Display what a batch run saves in a widget's place."""
    if png:
        display({"image/png": _text(png), "text/plain": "<picture>"}, raw=True, metadata=STILL)
    note = {"text/markdown": f"*{NEEDS_JUPYTER}*", "text/plain": NEEDS_JUPYTER}
    display(note, raw=True, metadata=NOTE)


def _text(png: bytes) -> str:
    return base64.b64encode(png).decode()
