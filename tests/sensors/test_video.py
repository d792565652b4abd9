import subprocess

import imageio.v3 as iio
import imageio_ffmpeg
import numpy as np
import pytest

from geon_lab.sensors import video
from geon_lab.sensors.photographs import read_photographs
from geon_lab.trajectories.angles import angle_error

Y, X = np.mgrid[-48:48, -64:64]


def film(path, angles, fps=30, shake=0):
    """A bright spot that circles the middle of a noisy picture."""
    rng = np.random.default_rng(0)
    places = 30 * np.exp(1j * np.radians(angles)) + rng.normal(0, shake, (len(angles), 2)) @ [1, 1j]
    spots = [np.abs(X + 1j * Y - place) for place in places]
    frames = [30 + 200 * np.exp(-((spot / 10) ** 2)) + rng.normal(0, 3, X.shape) for spot in spots]
    path.parent.mkdir(exist_ok=True)
    options = ["-preset", "ultrafast", "-movflags", "faststart"]
    pixels = np.uint8(frames)[..., None].repeat(3, axis=3)
    iio.imwrite(path, pixels, plugin="FFMPEG", fps=fps, output_params=options)
    return path


def ffmpeg(*arguments):
    subprocess.run([imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", *arguments], check=True)


def spot_angle(image):
    rows, columns = np.nonzero(image[..., 0] > 130)
    height, width = image.shape[:2]
    return np.degrees(np.arctan2(rows.mean() - height / 2, columns.mean() - width / 2))


def worst_error(path, offset=0):
    images, _, angles = read_photographs(path, even_turn=True)
    assert len(images) >= 24 and np.diff(angles, append=360).max() < 20
    return angle_error([spot_angle(image) for image in images], angles + offset).max()


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("angles", "fps"),
    [
        (np.arange(0, 360, 15), 5),
        (np.arange(0, 360, 2), 60),
        (np.r_[[0] * 60, np.arange(0, 360, 2), [360] * 130], 30),
        (np.r_[[0] * 10, np.arange(0, 400, 4), [400] * 10], 30),
    ],
    ids=["few frames", "fast", "still ends", "overshoot"],
)
def test_the_frames_get_their_true_angles(tmp_path, angles, fps):
    assert worst_error(film(tmp_path / "turn.mp4", angles, fps)) < 5


def test_still_ends_are_found_though_the_camera_shakes(tmp_path):
    angles = np.r_[[0] * 30, np.arange(0, 360, 3), [360] * 60]
    assert worst_error(film(tmp_path / "turn.mp4", angles, shake=0.7)) < 8


def test_labels_and_sources(tmp_path):
    for name in ("can/IMG_0001.MOV", "tasse à thé.mp4"):
        film(tmp_path / name, range(0, 360, 5))
    images, labels, angles = read_photographs(tmp_path, even_turn=True)
    assert labels.tolist() == ["can"] * 36 + ["tasse à thé"] * 36
    assert angles.tolist() == [*range(0, 360, 10)] * 2
    assert images[15].source.endswith("IMG_0001.MOV at 1.0 s")


def test_a_large_video_from_an_upright_phone(tmp_path):
    small, large = film(tmp_path / "small.mp4", range(0, 360, 15)), tmp_path / "large.mp4"
    ffmpeg("-i", small, "-vf", "scale=960:720", "-preset", "ultrafast", large)
    ffmpeg("-display_rotation", "-90", "-i", large, "-c", "copy", upright := tmp_path / "up.mov")
    assert read_photographs(upright, even_turn=True).images[0].shape == (640, 480, 3)
    assert worst_error(upright, offset=90) < 5


@pytest.mark.parametrize(
    ("angles", "note"), [(range(0, 200, 5), "does not end as it began"), ([0] * 9, "nothing")]
)
def test_what_is_no_whole_turn_is_noted(tmp_path, angles, note):
    with pytest.warns(UserWarning, match=rf"turn\.mp4: .*{note}"):
        read_photographs(film(tmp_path / "turn.mp4", angles), even_turn=True)


@pytest.mark.parametrize("share", [0, 0.01, 0.6])
def test_a_damaged_video_is_not_taken_for_a_whole_turn(tmp_path, share):
    whole = (path := film(tmp_path / "turn.mp4", range(0, 360, 4))).read_bytes()
    path.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(ValueError, match=r"turn\.mp4: .*damaged"):
        read_photographs(tmp_path, even_turn=True)


def test_a_long_video_is_refused(tmp_path):
    path = film(tmp_path / "turn.mp4", range(4), fps=3 / video.LONGEST)
    with pytest.raises(ValueError, match="longer than 5 minutes"):
        read_photographs(path, even_turn=True)
