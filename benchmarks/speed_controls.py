"""How long each lesson's live pictures take to answer, from a slider's move to the finished PNG."""

import contextlib
import io
import itertools
from collections.abc import Iterator
from unittest import mock

import matplotlib
from timing import Row, median_seconds

from geon_lab.course import lesson
from geon_lab.course.cells import has_tag, read_notebook
from geon_lab.course.index import lessons
from geon_lab.plots.live import LivePicture


def pictures_of(number: str) -> list[LivePicture]:
    """Run a lesson, at its quick size, as far as its last live picture."""
    cells = [c for c in read_notebook(lessons()[number]).cells if c.cell_type == "code"]
    last = max((k for k, cell in enumerate(cells) if "lesson.live(" in cell.source), default=-1)
    shown, names = [], {"display": print}
    with (
        mock.patch.object(lesson, "show_widget", shown.append),
        mock.patch("matplotlib.pyplot.show", lambda: matplotlib.pyplot.close("all")),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        for cell in cells[: last + 1]:
            exec(cell.source, names)
            if has_tag(cell, "parameters"):
                names["quick"] = True
    return [widget for widget in shown if isinstance(widget, LivePicture)]


def rows() -> Iterator[Row]:
    matplotlib.use("agg")
    for number in lessons():
        for picture in pictures_of(number):
            controls = picture.children[0].children
            slider = controls[0]
            ends = slider.options[:2] if hasattr(slider, "options") else (slider.min, slider.max)
            if hasattr(slider, "base"):  # a logarithmic slider's ends are exponents
                ends = [slider.base**end for end in ends]
            values = itertools.cycle(ends)
            seconds = median_seconds(lambda: setattr(slider, "value", next(values)))  # noqa: B023
            assert not picture.message.value, picture.message.value
            names = ", ".join(control.description for control in controls)
            yield Row(f"notebook {number}: {names}", seconds, target="about 200 ms")
