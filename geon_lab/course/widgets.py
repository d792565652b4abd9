"""Show a widget so that something sensible is left when its kernel is gone."""

import base64

import ipywidgets
from IPython.display import display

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
