"""How long each lesson's live pictures take to answer, from a slider's move to the finished PNG."""

import contextlib
import io
import itertools
from collections.abc import Iterator
from functools import partial
from unittest import mock

import matplotlib
from timing import Row, median_seconds

from geon_lab.commands.runner.cells import has_tag, read_notebook
from geon_lab.course import lesson
from geon_lab.course.index import lessons
from geon_lab.course.widgets import LivePicture


def pictures_of(number: str) -> list[LivePicture]:
    """Run a lesson, at its quick size, as far as its last live picture."""
    cells = [c for c in read_notebook(lessons()[number]).cells if c.cell_type == "code"]
    last = max((k for k, cell in enumerate(cells) if "lesson.live(" in cell.source), default=-1)
    shown, names = [], {"display": print}
    with (
        mock.patch.object(lesson, "show_widget", lambda widget, still=None: shown.append(widget)),
        mock.patch("matplotlib.pyplot.show", lambda: matplotlib.pyplot.close("all")),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        for cell in cells[: last + 1]:
            exec(cell.source, names)
            if has_tag(cell, "parameters"):
                names["quick"] = True
    return [widget for widget in shown if isinstance(widget, LivePicture)]


def move(control, positions: Iterator[int]) -> None:
    """Send a control to its next position: 0 is one end and 1 the other."""
    position = next(positions)
    if hasattr(control, "options"):
        control.index = position * (len(control.options) - 1)
    elif isinstance(control.value, bool):
        control.value = bool(position)
    else:
        end = (control.min, control.max)[position]
        control.value = control.base**end if hasattr(control, "base") else end


def rows() -> Iterator[Row]:
    matplotlib.use("agg")
    for number in lessons():
        for picture in pictures_of(number):
            controls, seconds = picture.children[0].children, []
            for control in controls:
                seconds.append(median_seconds(partial(move, control, itertools.cycle([1, 0]))))
                assert not picture.message.value, picture.message.value
            names = ", ".join(control.description for control in controls)
            yield Row(f"notebook {number}: {names}", max(seconds), target="about 200 ms")
