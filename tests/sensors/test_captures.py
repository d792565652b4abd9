from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import binary_erosion

from geon_lab.course.capture_desk import CaptureDesk
from geon_lab.experiments.dissertation.patch_data import PatchData
from geon_lab.geometry.range_image import RangeImage
from geon_lab.paths import bundled
from geon_lab.sensors.captures import (
    AlreadySavedError,
    captures_in,
    read_distinct_captures,
    read_labelled_captures,
    relabel_capture,
    save_labelled_capture,
    save_marked_object,
)
from geon_lab.sensors.frames import (
    average_frames,
    mask_unreliable,
    propose_region,
    recorded_frames,
    still_bursts,
)
from geon_lab.sensors.range_files import read_range_image
from geon_lab.sensors.sr4000 import SR4000
from geon_lab.simulation.rig import BLACK_CLOTH, REFLECTOR, rig_frames
from geon_lab.simulation.scenes import suspended_scene


def test_a_capture_of_format_1_still_opens():
    (image,), (part_map,), shapes = read_labelled_captures(Path(__file__).parent / "golden")
    np.testing.assert_array_equal(image.depth, [[1, 1.5, np.nan], [2, 2, 2]])
    assert image.points[1, 2].tolist() == [2, 1, 2]
    assert (part_map.tolist(), shapes) == ([[0, 3, 0], [1, 1, 0]], [{1: "cone", 3: "box"}])
    assert image.amplitude[1, 0] == 3


def test_nothing_is_overwritten_and_an_interrupt_leaves_no_trace(tmp_path, points, monkeypatch):
    image, part_map = RangeImage(points), (points[..., 2] < 0.9).astype(int)
    first = save_labelled_capture(tmp_path, image, part_map, {1: "box"})
    first.rename(tmp_path / "capture_0009.npz")
    assert save_labelled_capture(tmp_path, image, part_map, {1: "cone"}).stem == "capture_0010"

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save_labelled_capture(tmp_path, image, part_map, {1: "sphere"})
    assert len(list(tmp_path.iterdir())) == 2
    images, part_maps, shapes = read_labelled_captures(tmp_path)
    assert shapes == [{1: "box"}, {1: "cone"}]
    np.testing.assert_array_equal(images[1].points, points)
    np.testing.assert_array_equal(part_maps[1], part_map)


def test_an_object_is_saved_once_however_it_is_trimmed(tmp_path):
    first, second = rig_frames("box", 2, rng=0)
    region = propose_region(first)
    (tmp_path / "damaged.npz").write_text("no capture")
    path = save_marked_object(tmp_path, first, region, "box", 5)
    assert save_marked_object(tmp_path, first, region, " Box", 5) == path
    for marked in [(region, "cone", 5), (region, "box", 9), (binary_erosion(region), "box", 5)]:
        with pytest.raises(AlreadySavedError, match=f"{path.name}, a box"):
            save_marked_object(tmp_path, first, *marked)
    assert save_marked_object(tmp_path, second, region, "box", 5) != path
    assert save_marked_object(tmp_path, first, ~region, "box", 5) != path


def test_repeats_in_a_folder_never_reach_both_training_and_test(tmp_path):
    for k, shape in enumerate(["box", "box", "box", "cone", "cone"]):
        scene = suspended_scene(shape, rng=k)
        for window in (np.s_[:, :], np.s_[2:, 3:], np.s_[:, :]):
            image = scene.image.crop(*window)
            save_labelled_capture(tmp_path, image, scene.part_map[window], scene.shapes)
    save_labelled_capture(tmp_path, scene.image, scene.part_map, {1: "sphere"})
    assert len(read_labelled_captures(tmp_path)[0]) == 16
    with pytest.warns(UserWarning, match="capture_0001.npz, capture_0002.npz, capture_0004"):
        _, _, shapes = read_distinct_captures(tmp_path)
    assert [named[1] for named in shapes] == ["box", "box", "box", "cone", "sphere"]
    with pytest.warns(UserWarning, match="repeats"):
        data = PatchData(str(tmp_path))
        assert len(data.training(0)) + len(data.test(0)) == 5


def test_relabelling_changes_the_label_alone(tmp_path, points):
    image, part_map = RangeImage(points, amplitude=points[..., 0]), 3 * (points[..., 2] < 0.9)
    path = save_labelled_capture(tmp_path, image, part_map, {3: "cylnder"})
    before = dict(np.load(path))
    relabel_capture(path, "cylinder")
    np.testing.assert_equal(dict(np.load(path)), before | {"part_shapes": np.array(["cylinder"])})
    with pytest.raises(ValueError, match="'cylnder' would be a new shape"):
        relabel_capture(path, "cylnder")
    two_parts = save_labelled_capture(tmp_path, image, part_map, {1: "box", 3: "cone"})
    with pytest.raises(ValueError, match="shows 2 parts"):
        relabel_capture(two_parts, "box")


def test_missing_labels_are_named(tmp_path, points):
    for read in (read_labelled_captures, read_distinct_captures):
        with pytest.raises(ValueError, match="no labelled captures"):
            read(tmp_path)
    with pytest.raises(ValueError, match="no shape is given for part 2"):
        save_labelled_capture(tmp_path, RangeImage(points), np.full((30, 40), 2), {1: "box"})
    RangeImage(points).save(tmp_path / "bare")
    with pytest.raises(ValueError, match=r"bare\.npz: it has no labels"):
        read_labelled_captures(tmp_path)


def test_masking_drops_the_cloth_and_the_reflector_and_averaging_cuts_the_noise():
    frames = [mask_unreliable(frame, 100) for frame in rig_frames("box", 9, rng=0, upright=False)]
    spoiled = np.zeros(frames[0].shape, dtype=bool)
    spoiled[BLACK_CLOTH] = spoiled[REFLECTOR] = True
    image = average_frames(frames)
    np.testing.assert_array_equal(np.isnan(image.depth), spoiled)
    assert frames[0].depth[:10].std() / image.depth[:10].std() == pytest.approx(3, rel=0.1)


def test_frames_of_different_scenes_are_never_averaged():
    frames = [*rig_frames("box", 3, rng=0), *rig_frames("sphere", 5, rng=1)]
    assert [len(burst) for burst in still_bursts(frames, 4)] == [3, 4, 1]


@pytest.mark.parametrize("shape", ["box", "cone", "cylinder", "sphere"])
def test_the_proposed_region_is_the_object(shape):
    scene = suspended_scene(shape, rng=3)
    region, truth = propose_region(scene.image), scene.part_map > 0
    assert (region & truth).sum() / (region | truth).sum() > 0.97
    assert (propose_region(scene.image.where(truth)) == truth).all()


def test_a_window_picks_one_object_from_a_table():
    image = read_range_image(bundled("data/samples") / "tabletop_depth.png", "sr4000")
    ball = image.points[propose_region(image, window=np.s_[68:128, 50:106])]
    assert len(ball) > 800
    assert np.ptp(ball[:, 0]) == pytest.approx(0.12, abs=0.015)


def test_a_table_that_reaches_one_edge_of_the_image_is_still_the_backdrop():
    image = read_range_image(bundled("data/samples") / "tabletop_depth.png", "sr4000")
    returned = np.zeros(image.shape, dtype=bool)
    returned[5:-5, :-5] = True
    whole, cut = propose_region(image), propose_region(image.where(returned))
    assert 500 < whole.sum() < 2500
    assert np.sum(whole != cut) < 0.05 * whole.sum()


def test_a_folder_is_played_in_natural_order_with_every_frame_of_a_stream(tmp_path, points):
    RangeImage(points).save(tmp_path / "frame_10")
    (tmp_path / "frame_9.srs").write_bytes((bundled("data/samples") / "cone.srs").read_bytes())
    (tmp_path / "notes.md").touch()
    (tmp_path / "README.txt").write_text("Recorded on Monday")
    with pytest.warns(UserWarning, match="README"):
        assert [frame.shape[0] for frame in recorded_frames(tmp_path)] == [144, 144, 30]


def test_a_recording_takes_every_remedy_that_its_errors_name(tmp_path, millimetres, camera):
    planes = np.dstack([millimetres / 1234, millimetres / 2345, millimetres / 1000])
    np.savez(path := tmp_path / "a.npz", raw=planes[..., [0, 1, 1, 2]], filled=millimetres)
    with pytest.raises(ValueError, match="`variable`"):
        next(recorded_frames(path, camera))
    with pytest.raises(ValueError, match="`frame`"):
        next(recorded_frames(path, camera, variable="raw"))
    (image,) = recorded_frames(path, camera, first=3, variable="raw")
    assert image.depth[1, 1] == pytest.approx(millimetres[1, 1] / 1000)


def press(desk, button):
    desk.buttons[button].click()
    desk.worker.join(30)


def test_the_desk_previews_marks_and_saves_from_a_camera(stand_in, tmp_path):
    def frames():
        with SR4000() as sensor:
            yield from sensor

    desk = CaptureDesk(frames, lambda *_: "box", tmp_path, frames_averaged=2, margin=3, live=True)
    blank = bytes(desk.picture.value)
    desk.buttons["Start"].click()
    assert desk.buttons["Save"].disabled
    press(desk, "Stop")
    assert stand_in("cameras_open").value == 0
    assert bytes(desk.picture.value) != blank
    assert (desk.shape.value, desk.region.sum()) == ("box", 29 * 39)
    desk.clearance.value = 150
    press(desk, "Save")
    assert "no object is marked" in desk.message.value
    desk.clearance.value, desk.shape.value = 50, "<b>Slab"
    press(desk, "Save")
    assert "&lt;b&gt;" in desk.message.value
    press(desk, "Yes")
    assert "Saved a &lt;b&gt;" in desk.message.value
    (image,), _, shapes = read_labelled_captures(tmp_path)
    assert (image.shape, shapes) == ((35, 45), [{1: "<b>slab"}])
    desk.buttons["Start"].click()
    CaptureDesk(frames, lambda *_: "box", tmp_path)  # as when the cell is run again
    assert stand_in("cameras_open").value == 0
    stand_in("frames_until_lost").value = 1
    press(desk, "Start")
    assert "unplugged" in desk.message.value
    assert not desk.buttons["Start"].disabled


def test_the_desk_saves_once_asks_about_new_shapes_and_corrects_labels(tmp_path):
    def open_desk():
        desk = CaptureDesk(lambda: rig_frames("cone", 2, rng=0), lambda *_: "box", tmp_path)
        press(desk, "Next")
        return desk

    def after(*buttons, shape=None):
        desk.shape.value = shape or desk.shape.value
        for button in buttons:
            assert not desk.buttons[button].disabled
            press(desk, button)
        return [capture.shapes[1] for capture in captures_in(tmp_path).values()]

    desk = open_desk()
    assert after("Save", "Save", shape="cylnder") == []
    assert "Press Yes to add it" in desk.message.value
    assert after(shape="box") == [] and desk.buttons["Yes"].disabled
    assert after("Save") == ["box"] and "Saved a box" in desk.message.value
    desk = open_desk()
    assert after("Save") == ["box"] and "Nothing was added" in desk.message.value
    assert after("Save", "Yes", shape="wedge") == ["box"]
    assert "Press Yes to replace it" in desk.message.value
    assert after("Yes") == ["wedge"]
    desk.saved.label = "capture_0001: wedge"
    assert desk.buttons["Save"].disabled
    assert after("Relabel", shape="con") == ["wedge"]
    assert after("Relabel", shape="cone") == ["cone"]
    press(desk, "Relabel")  # the rest of a double click
    assert desk.message.value == "capture_0001.npz is now a cone"
    assert desk.saved.options[-1][0] == "capture_0001: cone"


def test_the_desk_steps_through_a_recording(tmp_path):
    stream = bundled("data/samples") / "cone.srs"
    desk = CaptureDesk(lambda: recorded_frames(stream), lambda *_: "", tmp_path, frames_averaged=1)
    press(desk, "Next")
    first = desk.image
    press(desk, "Next")
    assert not np.allclose(first.depth, desk.image.depth, equal_nan=True)
    press(desk, "Save")
    assert "no shape" in desk.message.value
    press(desk, "Next")
    assert "ended" in desk.message.value
