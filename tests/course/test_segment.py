import json
import shutil

import numpy as np
import pytest
from PIL import Image

import geon_lab
from geon_lab.cli import main
from geon_lab.paths import bundled

SAMPLE = bundled("data/samples") / "tabletop_depth.png"


def segment(*arguments):
    return main(["segment", "--camera", "sr4000", *map(str, arguments)])


def shapes_in(folder):
    return sorted(
        part["shape"] for part in json.loads((folder / "parts.json").read_text())["parts"]
    )


def test_the_sample_gives_its_four_solids(tmp_path, capsys):
    assert segment(SAMPLE, "--out", tmp_path) == 0
    folder = tmp_path / "tabletop_depth"
    names = {"parts.json", "part_map.png", "overview.png", "model.glb", ".geon-lab.json"}
    assert {path.name for path in folder.iterdir()} == names
    assert shapes_in(folder) == ["box", "cone", "cylinder", "sphere"]
    median = np.median(Image.open(SAMPLE)) / 1000
    assert f"depth unit 0.001 m, median distance {median:.2f} m" in capsys.readouterr().out

    assert segment(SAMPLE, "--out", tmp_path, "--max-range", 0.9) == 0
    assert list(tmp_path.iterdir()) == [folder]
    assert not np.asarray(Image.open(folder / "part_map.png"))[
        np.asarray(Image.open(SAMPLE)) > 901
    ].any()


def test_a_batch_survives_bad_files_and_keeps_namesakes_apart(tmp_path, capsys):
    shutil.copy(SAMPLE, tmp_path / "a.png")
    shutil.copy(SAMPLE.with_name("cone.srs"), tmp_path / "a.srs")
    (tmp_path / "cut.png").write_bytes(SAMPLE.read_bytes()[:999])
    files = [tmp_path / name for name in ("cut.png", "a.png", "absent.dat", "a.srs")]
    assert segment(*files, "--out", tmp_path / "out") == 1
    errors = capsys.readouterr().err
    assert "cut.png: it is truncated" in errors
    assert "absent.dat: No such file" in errors
    assert "2 of 4 files failed" in errors
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a", "a-2"]
    assert shapes_in(tmp_path / "out/a") != shapes_in(tmp_path / "out/a-2")


def test_a_users_file_and_an_edited_result_are_left_alone(tmp_path):
    mine = tmp_path / "tabletop_depth/model.glb"
    mine.parent.mkdir()
    mine.write_text("my model")
    assert segment(SAMPLE, "--out", tmp_path) == 0
    edited = tmp_path / "tabletop_depth-2/parts.json"
    edited.write_text("my parts")
    for _ in range(2):
        assert segment(SAMPLE, "--out", tmp_path) == 0
    assert (mine.read_text(), edited.read_text()) == ("my model", "my parts")
    assert len(list(tmp_path.iterdir())) == 3
    assert len(shapes_in(tmp_path / "tabletop_depth-3")) == 4


def test_a_folder_that_is_taken_during_the_work_is_left_alone(tmp_path, monkeypatch):
    find_primitives, theirs = geon_lab.find_primitives, tmp_path / "tabletop_depth/parts.json"

    def slowly(image):
        theirs.parent.mkdir()
        theirs.write_text("theirs")
        return find_primitives(image)

    monkeypatch.setattr(geon_lab, "find_primitives", slowly)
    assert segment(SAMPLE, "--out", tmp_path) == 0
    assert theirs.read_text() == "theirs"
    assert len(shapes_in(tmp_path / "tabletop_depth-2")) == 4


def test_a_full_disk_keeps_the_earlier_results_and_blames_the_output(tmp_path, capsys, small_disk):
    assert segment(SAMPLE, "--out", tmp_path) == 0
    folder = tmp_path / "tabletop_depth"
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with small_disk(3000):
        assert segment(SAMPLE, "--out", tmp_path, "--max-range", 0.9) == 1
    assert capsys.readouterr().err == f"geon-lab: {folder / 'model.glb'}: File too large\n"
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("--camera", "kinekt", "not a known name"),
        ("--depth-unit", 0, "positive"),
        ("--max-range", "nan", "positive"),
        ("--max-range", 0.1, "nothing is within"),
    ],
)
def test_a_bad_option_writes_nothing(tmp_path, capsys, option, value, words):
    assert segment(SAMPLE, "--out", tmp_path, option, value) == 1
    assert words in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
