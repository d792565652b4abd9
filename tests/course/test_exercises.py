import ipywidgets
import numpy as np
import pytest

from geon_lab.cli import main
from geon_lab.commands.runner.cells import read_notebook, tagged
from geon_lab.course import lesson
from geon_lab.course.checks import CORRECT, NO_RETURN, NOT_DONE, check
from geon_lab.course.index import STRICT_VARIABLE, lessons
from geon_lab.course.widgets import LivePicture
from geon_lab.paths import bundled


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
        (lambda: None, 1.0, NO_RETURN),
        (lambda: np.array([None, None]), [1, 2], NO_RETURN),
        (lambda: None * 2, 1.0, NO_RETURN),
        (0.95, 0.946, CORRECT),
        ((0.95, 326), [0.946, 325.7], CORRECT),
        (0.94, 0.946, "Not yet"),
        (0.9, 0.946, "Not yet"),
        (36, 37, "Not yet"),
        (lambda: 0.95, 0.946, "Not yet"),
    ],
)
def test_check_says_what_is_wrong(answer, expected, said, capsys):
    check(answer, expected, "look again")
    assert said in capsys.readouterr().out


@pytest.mark.parametrize(("angle", "said"), [(-34.3, CORRECT), (-34, CORRECT), (34.3, "Not yet")])
def test_angles_a_turn_apart_are_the_same(angle, said, capsys):
    check(angle, 325.7, "look again", period=360)
    assert said in capsys.readouterr().out


def test_what_is_remembered_survives_a_students_changes():
    t = np.zeros(2)
    lesson.remember(t=t)
    t += 0.75
    assert not lesson.given.t.any()


@pytest.mark.parametrize("theirs", [[1, 3], [[1], [2]], ["1", "2"]])
def test_a_disagreement_is_a_note_in_jupyter_and_stops_a_strict_run(theirs, monkeypatch):
    monkeypatch.setattr(lesson, "say", (said := []).append)
    lesson.agree([1, 2], [1, 2 + 1e-9], "the sums")
    lesson.agree([1, 2], theirs, "the sums")
    assert ["does not show" in sentence for sentence in said] == [False, True]
    monkeypatch.setenv(STRICT_VARIABLE, "full")
    with pytest.raises(AssertionError, match="the sums"):
        lesson.agree([1, 2], theirs, "the sums")


def test_a_path_is_found_from_any_folder_or_says_where_it_looked(tmp_path, monkeypatch):
    (captures := tmp_path / "store/captures").mkdir(parents=True)
    (tmp_path / "mine.png").touch()
    monkeypatch.setenv("GEON_LAB_DATA", str(captures.parent))
    monkeypatch.chdir(tmp_path)
    assert lesson.path("") is None
    assert lesson.path("mine.png") == tmp_path / "mine.png"
    assert lesson.path("data/captures") == lesson.path("captures") == captures
    assert lesson.path("data/samples/cone.srs") == bundled("data/samples") / "cone.srs"
    assert lesson.path("data/more", new=True) == tmp_path / "store/more"
    with pytest.raises(FileNotFoundError) as error:
        lesson.path("data/more")
    assert all(str(tmp_path / place) in str(error.value) for place in ("store/more", "data/more"))


def test_handouts_hold_the_lessons_code_without_solutions_or_outputs(tmp_path):
    assert main(["handouts", "--out", str(tmp_path)]) == 0
    for path in lessons().values():
        original, copy = read_notebook(path), read_notebook(tmp_path / path.name)
        code = [[c.source for c in n.cells if c.cell_type == "code"] for n in (original, copy)]
        assert code[0] == code[1]  # so a student copy runs to its end if the lesson does
        assert tagged(original, "solution")
        assert "<summary>Solution" not in str(copy)
        assert "](../" not in str(copy)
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
