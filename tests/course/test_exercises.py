import ipywidgets
import numpy as np
import pytest

from geon_lab.cli import main
from geon_lab.commands.runner.cells import read_notebook, tagged
from geon_lab.course.checks import CORRECT, NOT_DONE, check
from geon_lab.course.index import lessons
from geon_lab.plots.live import LivePicture


@pytest.mark.parametrize(
    ("answer", "expected", "said"),
    [
        (..., 1.0, NOT_DONE),
        ((..., ...), [1, 2], NOT_DONE),
        (lambda: ... * 2, 1.0, NOT_DONE),
        (0.1 + 0.2, 0.3, CORRECT),
        ("Cone", "cone", CORRECT),
        (True, np.True_, CORRECT),
        (0.4, 0.3, "Hint: look again"),
        (np.nan, 0.3, "Hint: look again"),
        ("cone", 0.3, "not the kind of answer"),
        ([1, 1], 1, "shape (2,)"),
        ([1, 5], [1, 2], "1 of 2 values differ"),
        (lambda: 1 / 0, 1, "ZeroDivisionError"),
    ],
)
def test_check_says_what_is_wrong(answer, expected, said, capsys):
    check(answer, expected, "look again")
    assert said in capsys.readouterr().out


def test_handouts_hold_the_lessons_code_without_solutions_or_outputs(tmp_path):
    assert main(["handouts", "--out", str(tmp_path)]) == 0
    for path in lessons().values():
        lesson, copy = read_notebook(path), read_notebook(tmp_path / path.name)
        code = [[c.source for c in n.cells if c.cell_type == "code"] for n in (lesson, copy)]
        assert code[0] == code[1]  # so a student copy runs to its end if the lesson does
        assert tagged(lesson, "solution")
        assert "<summary>Solution" not in str(copy)
        assert not any(cell.get("outputs") for cell in copy.cells)


def test_handouts_keep_a_students_work(tmp_path, capsys):
    work = tmp_path / lessons()["05"].name
    work.write_text("my answers")
    assert main(["handouts", "--out", str(tmp_path)]) == 0
    assert work.read_text() == "my answers"
    assert f"kept {work}" in capsys.readouterr().out


def test_handouts_go_on_after_a_full_disk(tmp_path, capsys, small_disk):
    with small_disk(3000):
        assert main(["handouts", "--out", str(tmp_path)]) == 1
    assert f"{tmp_path / lessons()['00'].name}: File too large" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
    assert main(["handouts", "--out", str(tmp_path)]) == 0
    assert "kept" not in capsys.readouterr().out


def test_a_live_picture_follows_its_control_and_shows_errors_as_text():
    def draw(fig, slope):
        if slope > 5:
            raise ValueError("<too steep>")
        fig.subplots().plot([0, slope])

    slider = ipywidgets.IntSlider(1)
    live = LivePicture(draw, {"slope": slider})
    before = live.picture.value
    slider.value = 3
    assert live.picture.value != before
    slider.value = 9
    assert "&lt;too steep&gt;" in live.message.value
