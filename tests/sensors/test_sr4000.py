"""The real ctypes path, against the C stand-in beside this file."""

import doctest

import numpy as np
import pytest

from geon_lab.geometry.range_image import RangeImage
from geon_lab.sensors.captures import read_labelled_captures, save_marked_object
from geon_lab.sensors.frames import average_frames, propose_region, still_bursts
from geon_lab.sensors.sr4000 import SR4000, Mode


@pytest.mark.parametrize("layout", ["PADDED", "PACKED"])
def test_a_frame_is_in_our_axes_under_either_header(build_stand_in, layout):
    with SR4000(library=build_stand_in(layout)) as sensor:
        image = sensor.acquire()
    corner = np.array([(175 - 87.5) / 251, (143 - 71.5) / 251, 1]) * 1.5
    assert image.points[-1, -1] == pytest.approx(corner, abs=1e-6)
    assert sensor.distance[-1, -1] == pytest.approx(np.linalg.norm(corner), abs=4e-4)
    assert np.argwhere(np.isnan(image.depth)).tolist() == [[0, 0], [0, 1]]
    assert (image.amplitude[9, 9], image.confidence[9, 9]) == (1301, 60000)


def test_settings_reach_the_camera(stand_in):
    with SR4000("127.0.0.1", integration_time=25.8, modulation_frequency=15, timeout=2) as sensor:
        assert (sensor.integration_time, sensor.modulation_frequency) == (25.8, 15)
        assert (sensor.full_scale, sensor.serial, sensor.mode) == (10, 0x8D00033E, 0x0901)
        assert stand_in("timeout_ms").value == 2000
        first = sensor.acquire()
        assert sensor.distance[72, 88] == pytest.approx(1.4, abs=1e-3)
        sensor.mode, sensor.integration_time = Mode.FIXED_PATTERN | Mode.MEDIAN, 0.3
        second = sensor.acquire()
    assert (first.amplitude[9, 9], second.amplitude[9, 9]) == (1000 + 2550 + 1, 1000 + 2)
    assert second.confidence is None


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"serial": 7}, ConnectionError, "on USB"),
        ({"address": "127.0.0.2"}, ConnectionError, "at 127.0.0.2"),
        ({"integration_time": 26}, ValueError, "0.3 to 25.8"),
        ({"modulation_frequency": 20}, ValueError, "14.5, 15"),
    ],
)
def test_failing_to_open_names_the_cause_and_leaves_it_closed(stand_in, options, error, words):
    with pytest.raises(error, match=words), SR4000(**options):
        pass


def test_a_refused_setting_is_an_error(stand_in):
    stand_in("refuse_frequency").value = 1
    with pytest.raises(ConnectionError, match="Modulation"), SR4000(modulation_frequency=29):
        pass


def test_a_closed_camera_is_never_called(stand_in):
    with SR4000(serial=0x8D00033E) as sensor:
        pass
    with pytest.raises(ValueError, match="not open"):
        sensor.acquire()


@pytest.mark.parametrize(("frames", "captures"), [(0, 0), (7, 2)])
def test_a_lost_camera_keeps_the_captures_already_saved(stand_in, tmp_path, frames, captures):
    stand_in("frames_until_lost").value = frames
    with pytest.raises(ConnectionError, match="SR_Acquire"), SR4000() as sensor:
        for k, burst in enumerate(still_bursts(sensor, 3)):
            # The stand-in has no noise, and the same image would be saved only once.
            image = RangeImage(average_frames(burst).points * (1 + k / 100))
            save_marked_object(tmp_path, image, propose_region(image), "box", margin=5)
    assert len(list(tmp_path.iterdir())) == captures
    if captures:
        _, part_maps, _ = read_labelled_captures(tmp_path)
        assert [part_map.sum() for part_map in part_maps] == [29 * 39] * captures


def test_a_missing_library_says_what_to_install(tmp_path):
    with pytest.raises(OSError, match="libmesasr-dev"):
        SR4000(library=tmp_path / "libmesasr.so")


def test_the_example_that_needs_a_camera_runs_on_the_stand_in(stand_in):
    text = SR4000.__doc__.replace("# doctest: +SKIP", "")
    example = doctest.DocTestParser().get_doctest(text, {"SR4000": SR4000}, "SR4000", None, 0)
    assert doctest.DocTestRunner().run(example) == (0, 2)
