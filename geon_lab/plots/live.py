"""A picture that follows its controls."""

import html
import io
from collections.abc import Callable

import ipywidgets
from matplotlib.figure import Figure

from geon_lab.plots.style import PAGE_WIDTH


class LivePicture(ipywidgets.VBox):
    """Controls above a picture, which ``draw(figure, **values)`` fills at every change.

    The picture is an image widget: `ipywidgets.interact` can hang a batch run and hides errors.
    """

    def __init__(
        self,
        draw: Callable[..., object],
        controls: dict[str, ipywidgets.ValueWidget],
        figsize: tuple[float, float] = (PAGE_WIDTH, 2.6),
    ) -> None:
        self._draw, self._controls = draw, controls
        self._figure = Figure(figsize=figsize, dpi=100)
        self.picture = ipywidgets.Image(format="png", layout={"width": f"{100 * figsize[0]}px"})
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
        self._figure.clear()
        self._draw(self._figure, **{name: c.value for name, c in self._controls.items()})
        png = io.BytesIO()
        self._figure.savefig(png, format="png", dpi=100, pil_kwargs={"compress_level": 1})
        self.picture.value = png.getvalue()

    def _on_change(self, _change: object) -> None:
        self.message.value = ""
        try:
            self.redraw()
        except Exception as error:  # JupyterLab would send it to a log that nobody opens
            self.message.value = f"<pre>{html.escape(repr(error))}</pre>"
