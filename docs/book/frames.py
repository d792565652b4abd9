"""A live picture drawn beforehand at every step of its controls, for the book's sliders."""

import base64
import itertools
import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import ipywidgets
import numpy as np
from IPython.display import display
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from geon_lab.course import lesson
from geon_lab.course.widgets import LivePicture

FRAMES_TYPE = "application/vnd.geon-lab.frames+json"  # of the output that holds the frames
MOST_FRAMES = 120  # of about 20 kB each, so that a page can hold a few live pictures
MOST_STEPS = 25  # of one control: finer ones are hard to hit with a thumb
WEBP_QUALITY = 80  # of 100; thin lines and small type stay sharp

Steps = list[tuple[str, Any]]  # what a control shows, and the value that `draw` gets


def draw_frames_from_now_on() -> None:
    """Inside a lesson's kernel, make each live picture show all its frames in place of a still."""
    show_widget = lesson.show_widget

    def show_frames(widget: ipywidgets.Widget, still: Figure | None = None) -> None:
        if isinstance(widget, LivePicture):
            display({FRAMES_TYPE: frames_of(widget)}, raw=True)
        else:
            show_widget(widget, still)

    lesson.show_widget = show_frames


def frames_of(live: LivePicture) -> dict[str, Any]:
    """Return the controls' steps, and a picture for each combination, the last control fastest."""
    steps = book_steps(live.controls, live.book)
    pictures, panels = [], []
    for combination in itertools.product(*steps.values()):
        values = {name: value for name, (_, value) in zip(steps, combination, strict=True)}
        webp = live.render(values, "webp", quality=WEBP_QUALITY)
        pictures.append(f"data:image/webp;base64,{base64.b64encode(webp).decode()}")
        panels.append(panels_of(live.figure))
    controls = [
        {
            "name": control.description,
            "labels": [label for label, _ in steps[name]],
            "start": _position(control.value, steps[name]),
            "slider": "Slider" in type(control).__name__,
        }
        for name, control in live.controls.items()
    ]
    return {"controls": controls, "pictures": pictures, "panels": panels}


def panels_of(figure: Figure) -> list[list[int]]:
    """Return the left, top, width and height in pixels of each panel, for a phone to stack."""
    panels: list[Bbox] = []
    for artist in (*figure.axes, *figure.legends, *figure.texts):
        if (box := artist.get_tightbbox()) is None or not box.width:
            continue
        while touching := [other for other in panels if other.fully_overlaps(box)]:
            panels = [other for other in panels if other not in touching]
            box = Bbox.union([box, *touching])
        panels.append(box)
    top = figure.bbox.height
    return [[round(side) for side in (b.x0, top - b.y1, b.width, b.height)] for b in panels]


def book_steps(
    controls: Mapping[str, ipywidgets.ValueWidget], chosen: Mapping[str, Sequence[Any]]
) -> dict[str, Steps]:
    """Return each control's steps: the chosen ones, or its own thinned to fit ``MOST_FRAMES``."""
    steps = {name: _every_step(control) for name, control in controls.items()}
    for name, values in chosen.items():
        steps[name] = [
            next((step for step in steps[name] if step[1] == value), (_label(value), value))
            for value in values
        ]
    counts = {name: min(len(steps[name]), MOST_STEPS) for name in steps if name not in chosen}
    room = MOST_FRAMES / math.prod(map(len, chosen.values()))
    while math.prod(counts.values()) > room and max(counts.values(), default=0) > 2:
        counts[max(counts, key=counts.__getitem__)] -= 1
    for name, count in counts.items():
        kept = np.linspace(0, len(steps[name]) - 1, count).round().astype(int)
        start = _position(controls[name].value, steps[name])
        kept[np.argmin(np.abs(kept - start))] = start
        steps[name] = [steps[name][k] for k in kept]
    return steps


def _every_step(control: ipywidgets.ValueWidget) -> Steps:
    if isinstance(control.value, bool) and not control.has_trait("options"):
        return [("no", False), ("yes", True)]
    if control.has_trait("options"):
        options = control.options
        options = list(options.items() if isinstance(options, Mapping) else options)
        if all(isinstance(option, tuple | list) and len(option) == 2 for option in options):
            return [(str(label), value) for label, value in options]
        return [(_label(option), option) for option in options]
    if not (control.has_trait("max") and isinstance(control.value, int | float)):
        return [(_label(control.value), control.value)]
    values = np.arange(control.min, control.max + control.step / 1000, control.step)
    values = control.base**values if control.has_trait("base") else values
    distinct = {type(control.value)(f"{value:.10g}") for value in (*values, control.value)}
    return [(_label(value), value) for value in sorted(distinct)]


def _label(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _position(value: Any, steps: Steps) -> int:
    """Return the index of the step that is a control's value, or else of the nearest one."""
    values = [value for _, value in steps]
    if value in values:
        return values.index(value)
    return int(np.argmin(np.abs(np.array(values) - value))) if isinstance(value, Real) else 0
