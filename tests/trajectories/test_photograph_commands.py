"""`geon-lab learn` and `geon-lab recognize`, on the toys of this folder's conftest."""

import csv
import re
import shutil
from functools import partial

import numpy as np
import pytest
from PIL import Image

from geon_lab.cli import main
from geon_lab.simulation import mesh_views as meshes
from geon_lab.trajectories.angles import angle_error
from geon_lab.trajectories.left_out import left_out_answers
from geon_lab.trajectories.recognizer import ViewRecognizer

LABELS = {"mug": "mug", "twin": "twin", "can": "=1+1 é"}


def command(*arguments):
    return main(list(map(str, arguments)))


def shoot(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path)
    return path


def rows_in(folder):
    with (folder / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def learned(tmp_path_factory, toy):
    folder = tmp_path_factory.mktemp("toys")
    for kind, label in LABELS.items():
        for k in range(18):
            shoot(folder / label / f"IMG_{k + 1:04}.png", toy(kind, 20 * k))
    assert command("learn", folder, "--even-turn", "--out", folder / "toys.npz") == 0
    return folder / "toys.npz"


def test_learn_reports_each_object_and_replaces_only_its_own_files(learned, tmp_path, toy, capsys):
    folder = shutil.copytree(learned.parent, tmp_path / "toys")
    shoot(folder / "jar" / "only.png", toy("jar", 0))
    arguments = ("learn", folder, "--even-turn", "--out", folder / "toys.npz")
    assert command(*arguments) == 0
    printed, notes = capsys.readouterr()
    assert not notes
    assert re.search(r"=1\+1 é +18 +18 of 18 +0 +\d\.\d°", printed)
    assert re.search(r"jar +1 +too few to test", printed)
    assert re.search(r"mug +18 .*twin \(\d+\)|twin +18 .*mug \(\d+\)", printed)
    assert "jar" in ViewRecognizer.load(folder / "toys.npz").classes_
    sheet = np.asarray(Image.open(folder / "toys.cutouts.png"), int)
    assert (sheet[..., 1] > sheet[..., 0] + 60).sum() > 1000  # the green jar

    (folder / "toys.npz").write_bytes(b"mine")
    assert command(*arguments) == 1
    assert "will not replace" in capsys.readouterr().err
    assert (folder / "toys.npz").read_bytes() == b"mine"


def test_left_out_views_are_really_left_out():
    noise = np.random.default_rng(0).normal(size=(48, 30))  # each view is like no other
    answers = left_out_answers(ViewRecognizer().fit_features(noise, [*"abcd"] * 12))
    assert len(answers) == 48
    assert (answers["answer"] == answers["label"]).mean() < 0.6 and answers["error"].mean() > 45


def test_learn_names_the_file_at_fault_and_shows_the_cut_outs(tmp_path, toy, capsys):
    for k in range(4):
        shoot(tmp_path / "in/mug" / f"IMG_{k}.png", toy("mug", 90 * k) * (k != 2))
    for options, cause in [((), "give --even-turn if"), (("--even-turn",), "IMG_2.png: ")]:
        assert command("learn", tmp_path / "in", "--out", tmp_path / "out/r.npz", *options) == 1
        assert cause in capsys.readouterr().err
    assert [path.name for path in (tmp_path / "out").glob("r.*")] == ["r.cutouts.png"]
    sheet = np.asarray(Image.open(tmp_path / "out/r.cutouts.png"), int)
    reds = (sheet[..., 0] > sheet[..., 1] + 100)[40:].sum(axis=0) > 20
    assert np.count_nonzero(np.diff(reds.astype(int)) == 1) == 6  # three mugs, each twice


def test_a_bad_photograph_is_a_row_among_the_others(learned, tmp_path, toy, capsys):
    photos = [
        shoot(tmp_path / "a/x.png", toy("can", 0)),
        shoot(tmp_path / "blank.png", np.zeros((64, 64), np.uint8)),
        tmp_path / "absent\x1b[2J.png",
        shoot(tmp_path / "b/X.png", toy("jar", 50)),
    ]
    assert command("recognize", learned, *photos, "--out", tmp_path / "out") == 1
    printed, errors = capsys.readouterr()
    assert "2 of 4 photographs failed" in errors and "\x1b" not in printed
    can, blank, absent, jar = rows_in(tmp_path / "out")
    assert can["name"] == "'=1+1 é" and "=1+1 é" in printed
    assert float(can["angle_deg"]) < 360 and angle_error(float(can["angle_deg"]), 0) < 2
    assert blank["note"].startswith("failed: ") and "No such file" in absent["note"]
    assert (jar["name"], jar["confidence"]) == ("unknown", "")
    assert [can["picture"], blank["picture"], jar["picture"]] == ["x.why.png", "", "X-2.why.png"]
    assert Image.open(tmp_path / "out" / jar["picture"]).width > 1000


def test_two_objects_in_one_picture_are_reported(learned, tmp_path, toy):
    photo = shoot(tmp_path / "both.png", np.hstack([toy("mug", 0), toy("can", 0)]))
    assert command("recognize", learned, photo, "--out", tmp_path) == 0
    (row,) = rows_in(tmp_path)
    assert (row["name"], row["note"]) == ("unknown", "it seems to show 2 objects")


def test_turns_join_the_looks_even_across_a_failed_one(learned, tmp_path, toy):
    first, last = (shoot(tmp_path / f"{a}.png", toy("twin", a)) for a in (10, 175))
    looks = (first, tmp_path / "absent.png", last, "--turns", -150.5, -44.5)
    assert command("recognize", learned, *looks, "--out", tmp_path) == 1
    before, _, after = rows_in(tmp_path)
    assert before["turn_deg"] and re.fullmatch("may be (mug|twin)", before["note"])
    recognizer = ViewRecognizer.load(learned)
    both = recognizer.observe(toy("twin", 175), recognizer.observe(toy("twin", 10)), -195)
    assert (after["name"], after["angle_deg"]) == ("twin", f"{both.angle:.1f}")
    assert after["uncertainty_deg"] == f"{both.uncertainty:.1f}"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("recognize r.npz a.png b.png --turns 0 90", "1 for 2, not 2"),
        ("recognize r.npz a.png b.png --turns nan", "finite"),
        ("recognize r.npz a.png", "r.npz: No such file"),
        ("recognize results.csv a.png", "cannot load results.csv"),
        ("recognize r.npz a.png --out .", "will not replace results.csv"),
        ("learn . --out models", "ends in .npz"),
        ("learn --out r.npz", "give a folder or a file"),
        ("learn . --add-to results.csv --out r.npz", "cannot load results.csv"),
        ("learn nowhere --out r.npz", "there is no folder"),
    ],
)
def test_bad_arguments(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results.csv").write_text("mine")
    assert main(arguments.split()) == 1
    assert cause in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def table_row(printed, name):
    return re.split(r"  +", re.search(rf"^{re.escape(name)}  .*", printed, re.M)[0])


def test_the_table_foretells_new_photographs(tmp_path, toy, capsys):
    for angle in range(0, 360, 30):
        shoot(tmp_path / f"jar/{angle}.png", toy("jar", angle))
    assert command("learn", tmp_path, "--out", tmp_path / "r.npz") == 0
    _, _, named, _, error, _ = table_row(capsys.readouterr().out, "jar")
    recognizer, angles = ViewRecognizer.load(tmp_path / "r.npz"), range(11, 360, 37)
    beliefs = [recognizer.observe(toy("jar", angle)) for angle in angles]
    assert named == "12 of 12" and {belief.name for belief in beliefs} == {"jar"}
    real = angle_error([belief.angle for belief in beliefs], angles).mean()
    assert abs(float(error.removesuffix("°")) - real) < 2


def test_the_table_owns_up_to_unlike_views_at_one_angle(tmp_path, toy, capsys):
    for angle in range(0, 360, 60):
        shoot(tmp_path / f"thing/{angle}.png", toy("mug", angle))
        shoot(tmp_path / f"thing/{angle}deg.png", toy("can", angle).swapaxes(0, 1))
    assert command("learn", tmp_path, "--out", tmp_path / "r.npz") == 0
    named = table_row(capsys.readouterr().out, "thing")[2]
    command("recognize", tmp_path / "r.npz", *tmp_path.glob("thing/*"), "--out", tmp_path / "out")
    count = sum(row["name"] == "thing" for row in rows_in(tmp_path / "out"))
    assert count < 12 and named == f"{count} of 12"


def test_adding_a_position_and_calibrating(learned, tmp_path, toy, capsys):
    for k in range(12):
        shoot(tmp_path / f"more/mug/lying/{k}.png", toy("mug", 30 * k).swapaxes(0, 1))
    for k in range(3):
        shoot(tmp_path / f"dim/mug/IMG_{k}.png", np.uint8(0.8 * toy("mug", 100 * k + 10)))
    out, adding = tmp_path / "r.npz", ("learn", tmp_path / "more", "--even-turn", "--add-to")
    assert command(*adding, learned, "--calibrate", tmp_path / "dim", "--out", out) == 0
    printed = capsys.readouterr().out
    assert [table_row(printed, name)[1] for name in ("twin", "mug (lying)")] == ["18", "12"]
    assert ViewRecognizer.load(out).calibrated_
    photo = shoot(tmp_path / "new.png", toy("mug", 45).swapaxes(0, 1))
    assert command("recognize", out, photo, "--out", tmp_path) == 0
    (row,) = rows_in(tmp_path)
    assert (row["name"], row["position"]) == ("mug", "lying")
    assert angle_error(float(row["angle_deg"]), 45) < 5

    before = out.read_bytes()
    assert command(*adding, out, "--out", out) == 1
    assert "mug (lying) is learned or given already" in capsys.readouterr().err
    assert out.read_bytes() == before


def test_an_uneven_turn_widens_the_uncertainty(tmp_path, toy, capsys):
    for k in range(24):
        shoot(tmp_path / f"jar/{k}.png", toy("jar", 360 * (k / 24) ** 1.4))
    assert command("learn", tmp_path, "--even-turn", "--out", tmp_path / "r.npz") == 0
    assert "may have been uneven" in capsys.readouterr().err
    recognizer, angles = ViewRecognizer.load(tmp_path / "r.npz"), range(15, 360, 40)
    beliefs = [recognizer.observe(toy("jar", angle)) for angle in angles]
    errors = angle_error([belief.angle for belief in beliefs], angles)
    assert 10 < errors.mean() < 1.5 * np.mean([belief.uncertainty for belief in beliefs])
    assert all(belief.doubt for belief in beliefs)


def test_a_mesh_beside_photographs(tmp_path, toy, capsys, monkeypatch):
    monkeypatch.setattr(meshes, "mesh_views", partial(meshes.mesh_views, heights=[25], step=45))
    (mesh := tmp_path / "in/wedge.obj").parent.mkdir()
    corners = "v 0 0 0\nv 3 0 0\nv 0 2 0\nv 0 0 1\n"
    mesh.write_text(corners + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    for angle in range(0, 360, 45):
        shoot(tmp_path / f"in/jar/{angle}.png", toy("jar", angle))
    photos = [shoot(tmp_path / "a.png", meshes.mesh_views(mesh).images[1])]
    photos.append(shoot(tmp_path / "b.png", toy("jar", 45)))
    for place, names in [(mesh, ["wedge"]), (mesh.parent, ["wedge", "jar"])]:
        assert command("learn", place, "--out", tmp_path / "r.npz") == 0
        printed, notes = capsys.readouterr()
        assert table_row(printed, "wedge (mesh)")[2] == "renders only" and not notes
        assert command("recognize", tmp_path / "r.npz", *photos, "--out", tmp_path / "out") == 0
        rows = rows_in(tmp_path / "out")
        assert [row["name"] for row in rows][: len(names)] == names
        assert rows[0]["position"].startswith("as modelled")
