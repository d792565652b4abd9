"""Turns whose names give no angles: photographs, videos, and the rule that measures both."""

import subprocess
import warnings

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageEnhance

from geon_lab.errors import InputError
from geon_lab.sensors import video
from geon_lab.sensors.photographs import read_photographs
from geon_lab.sensors.turning import measure_turn
from geon_lab.trajectories.angles import angle_error

Y, X = np.mgrid[-1:1:64j, -1:1:64j]
MARKS = np.random.default_rng(0).uniform([0, -0.55, 0, 0, 0], [360, 0.55, 255, 255, 255], (14, 5))


def drum(angle, marks=MARKS, shift=0):
    x = X - shift
    round_it = np.degrees(np.arcsin((x[0] / 0.6).clip(-1, 1))) - angle
    across = np.exp(-((((round_it - marks[:, :1] + 180) % 360 - 180) / 25) ** 2))
    down = np.exp(-(((Y[:, 0] - marks[:, 1:2]) / 0.2) ** 2))
    paint = (90 + down.T @ (across * (marks[:, 2:].T[..., None] - 90))).transpose(1, 2, 0)
    paint = paint.clip(0, 230)
    cover = ((0.6 - np.abs(x)) * 32).clip(0, 1) * (np.abs(Y) < 0.7)
    return (200 + cover[..., None] * (paint - 200)).astype(np.uint8)


def filmed(angles, shake=0.0, **options):
    rng = np.random.default_rng(0)
    frames = [drum(angle, shift=rng.normal(0, shake), **options) for angle in angles]
    return list((frames + rng.normal(0, 2, np.shape(frames))).clip(0, 255).astype(np.uint8))


def errors(angles, filmed_at_all=True, **options):
    turn = measure_turn(filmed(angles, **options), filmed_at_all)
    return angle_error(turn.angles, np.asarray(angles)[turn.kept]), turn


def eased(start, stop, count):
    return start + (stop - start) * (1 - np.cos(np.linspace(0, np.pi, count))) / 2


TURN, TIME = np.arange(0, 360, 4), np.arange(90) / 90
EIGHT = [f"IMG_{k:04}.jpg" for k in range(1, 9)]


@pytest.mark.parametrize(
    "angles",
    [
        TURN,
        np.arange(0, 360, 15),
        np.r_[[0] * 30, TURN, [360] * 60],
        np.arange(0, 400, 4),
        np.arange(0, 540, 4),
        np.arange(0, 720, 3.7),
    ],
    ids=["one", "few frames", "still ends", "overshoot", "one and a half", "two"],
)
def test_a_steady_film_gets_its_true_angles_and_little_doubt(angles):
    error, turn = errors(angles)
    assert error.max() < 4.5 and turn.doubt < 3 and turn.angles[-1] > 340


@pytest.mark.parametrize(
    "between", [[120] * 45, np.r_[120:80:-4, 80:120:4]], ids=["a pause", "a turn back"]
)
def test_what_shows_nothing_new_takes_no_time(between):
    error, turn = errors(np.r_[TURN[:30], between, TURN[30:]])
    assert error.max() < 4.5 < turn.doubt


def test_still_ends_are_found_though_the_camera_shakes():
    assert errors(np.r_[[0] * 30, TURN, [360] * 60], shake=0.01)[0].max() < 10


@pytest.mark.parametrize(
    ("angles", "is_film"),
    [
        (np.r_[eased(0, 70, 30), [70] * 15, eased(70, 250, 25), [250] * 9, eased(250, 360, 40)], 1),
        (360 * TIME + 25 * np.sin(2 * np.pi * TIME), 1),
        (360 * TIME**1.4, 1),
        (TURN[:-6], 1),
        (360 * TIME[::3] ** 1.3, 0),
        (np.delete(np.arange(0, 360, 15), [5, 6]), 0),
    ],
    ids=["by hand", "wavering", "quickening", "not quite", "uneven shots", "missing shots"],
)
def test_the_doubt_covers_an_uneven_turn(angles, is_film):
    # The doubt is an expected error: one object's markings may hide a part of the unevenness.
    runs = [errors(angles, is_film, marks=np.add(MARKS, [k, 0, 0, 0, 0])) for k in (0, 120, 240)]
    error, doubt = np.mean([(error.mean(), turn.doubt) for error, turn in runs], axis=0)
    assert error < 1.25 * doubt < 55


@pytest.mark.parametrize(
    ("angles", "is_film"),
    [
        (TURN[:20], 1),
        (TURN[:50], 1),
        (np.r_[TURN[:40], TURN[40::-1]], 1),
        (range(0, 100, 12), 0),
        (range(0, 270, 15), 0),
    ],
)
def test_what_does_not_close_is_refused(angles, is_film):
    with pytest.raises(InputError, match="does not end as it began"):
        errors(angles, is_film)


@pytest.mark.parametrize(("step", "is_film"), [(4, True), (30, False)])
def test_an_object_whose_halves_are_alike_is_not_taken_to_turn_twice(step, is_film):
    half = np.r_[MARKS[:7], np.add(MARKS[:7], [180, 0, 0, 0, 0]), MARKS[7:8]]
    assert errors(np.arange(0, 360, step), is_film, marks=half)[0].max() < 1


def test_a_plain_box_turns_once_though_its_halves_are_the_same():
    def box(angle):
        long, short = np.abs([0.8 * np.cos(angle), 0.25 * np.sin(angle)])
        corner = (long - short) * np.sign(np.sin(2 * angle))
        faces = np.where((corner > X) == (np.sin(2 * angle) > 0), 90, 160)
        return np.uint8(faces * ((long + short - np.abs(X)) * 32).clip(0, 1) * (np.abs(Y) < 0.5))

    frames = [box(angle) for angle in np.radians(TURN + 30)]
    assert np.allclose(measure_turn(frames, filmed=True).angles, TURN)
    with pytest.raises(InputError, match="half way round"):
        measure_turn(frames[:45], filmed=True)


def test_a_film_in_which_nothing_moves_gives_no_angle():
    assert measure_turn([drum(0)] * 9, filmed=True).doubt == 90


def test_a_blank_side_is_no_pause():
    assert errors(TURN, marks=MARKS[:3] * [0, 1, 1, 1, 1])[0].max() < 4.5


@pytest.mark.parametrize(
    ("name", "doubtful"), [("dinosaur/0", False), ("f1car/0", False), ("viking/uneven", True)]
)
def test_real_turns(real_data, name, doubtful):
    folder = real_data(f"views/turns/{name}")
    with warnings.catch_warnings(action="ignore"):
        images = read_photographs(folder, even_turn=True).images
    assert len(images) == len(list(folder.iterdir())) and (images[0].angle_doubt > 3) == doubtful


@pytest.mark.parametrize("name", ["tissuebox/part_turn", "walk-apple.mp4"])
def test_real_part_turns(real_data, name):
    with pytest.raises(InputError, match="does not end as it began"):
        read_photographs(real_data(f"views/turns/{name}"), even_turn=True)


def shoot(folder, names, angles=None):
    folder.mkdir(parents=True, exist_ok=True)
    angles = np.arange(len(names)) * 360 / len(names) if angles is None else angles
    for name, frame in zip(names, filmed(angles), strict=True):
        Image.fromarray(frame).save(folder / name, "PNG" if "png" in name else "JPEG", quality=95)
    return folder


def assert_is_the_turn(folder, count=8, even_turn=True):
    images, labels, angles = read_photographs(folder, even_turn)
    assert set(labels) == {"mug"} and np.allclose(angles, np.arange(count) * 360 / count)
    for image, angle in zip(images, angles, strict=True):
        assert np.abs(image[12:52, 16:48, :3] - drum(angle)[12:52, 16:48].astype(int)).mean() < 6
    return images


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "names",
    [
        ["IMG_0001.jpg", "IMG_0002.JPG", "IMG_0003.jfif", "IMG_0007.jpg"],
        ["IMG_9998.jpg", "IMG_9999.jpg", "IMG_0001.jpg"],
        ["IMG_0999.jpg", "IMG_1000.jpg", "IMG_1001.jpg"],
        ["mug (1).png", "mug (2).png", "Mug (10).png"],
        ["1.jpg", "2.jpg", "10.jpg"],
        ["PXL_2026_095959123.jpg", "PXL_2026_100001000.MP.jpg", "PXL_2026_100003000.jpg"],
        [f"at 10.15.{s}{n}.jpeg" for s in (30, 31) for n in ("", " (1)", " (2)", " (3)")],
    ],
)
def test_pictures_in_name_order_make_a_turn(tmp_path, names):
    assert_is_the_turn(shoot(tmp_path / "mug", names), len(names))
    assert_is_the_turn(tmp_path, len(names))


@pytest.mark.filterwarnings("error")
def test_what_a_phone_keeps_beside_its_pictures_is_passed_over(tmp_path):
    shoot(tmp_path / "mug", EIGHT)
    for name in ("IMG_0001.MOV", "IMG_0002.AAE", "IMG_0003.DNG", "._IMG_1.jpg", "a.cutouts.png"):
        (tmp_path / "mug" / name).touch()
    assert_is_the_turn(tmp_path)


def test_each_object_has_its_own_step(tmp_path):
    shoot(tmp_path / "can", ["a.png", "b.png"])
    shoot(tmp_path, ["obj2__1.png", "obj2__2.png", "obj2__3.png"])
    assert read_photographs(tmp_path, True).angles.tolist() == [0, 180, 0, 120, 240]


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("mug/IMG_0002 2.jpg", lambda picture: picture),
        ("mug/Copie de IMG_0002.jpg", lambda picture: picture.resize((48, 48))),
        ("mug/IMG_0002.png", lambda picture: picture),
        ("mug/IMG_0099.png", lambda picture: picture),
        ("mug/IMG_E0002.jpg", lambda picture: ImageEnhance.Brightness(picture).enhance(1.2)),
        ("mug/IMG_0002-cropped.jpg", lambda picture: picture.crop((10, 0, 54, 64))),
        ("test.jpg", lambda picture: picture),
    ],
)
def test_a_copy_or_a_loose_picture_shifts_no_angle(tmp_path, name, edit):
    edit(Image.open(shoot(tmp_path / "mug", EIGHT) / EIGHT[1])).save(tmp_path / name)
    with pytest.warns(UserWarning, match=name.split("/")[-1]):
        assert_is_the_turn(tmp_path)


@pytest.mark.parametrize(
    "angles",
    [[*range(0, 361, 45)], [0, 45, 90, *range(90, 360, 45)], [*range(0, 720, 45)]],
    ids=["the first again", "one shot twice", "two turns"],
)
def test_a_view_that_was_taken_twice_shifts_no_angle(tmp_path, angles):
    shoot(tmp_path / "mug", [f"IMG_{k:04}.jpg" for k in range(len(angles))], angles)
    with pytest.warns(UserWarning, match="repeat other views"):
        assert_is_the_turn(tmp_path)


def test_a_view_that_cannot_be_read_is_not_skipped(tmp_path):
    (shoot(tmp_path / "mug", EIGHT) / EIGHT[2]).rename(tmp_path / "mug/IMG_0003.CR3")
    with pytest.raises(InputError, match=r"IMG_0003\.CR3 seems to be a view"):
        read_photographs(tmp_path, even_turn=True)


@pytest.mark.filterwarnings("ignore:.*repeat other views")
@pytest.mark.parametrize(
    ("names", "ending", "even_turn"),
    [
        (EIGHT, "", True),
        (EIGHT, "-no-background", True),
        ([f"{angle}.jpg" for angle in range(0, 360, 45)], "", False),
    ],
)
def test_a_masked_copy_wins_over_its_original(tmp_path, names, ending, even_turn):
    for path in list(shoot(tmp_path / "mug", names).iterdir()):
        alpha = np.uint8(255 * ((np.abs(X) < 0.6) & (np.abs(Y) < 0.7)))
        masked = np.dstack([Image.open(path), alpha])
        Image.fromarray(masked).save(path.with_name(f"{path.stem}{ending}.png"))
    assert {image.shape[2] for image in assert_is_the_turn(tmp_path, 8, even_turn)} == {4}


@pytest.mark.parametrize("name", ["{:04}.jpg", "{}.jpg", "mug__{}.jpg"])
@pytest.mark.parametrize("step", [3, 5])
def test_frame_numbers_do_not_pass_as_degrees(tmp_path, name, step):
    names = [name.format(1 + step * k) for k in range(36)]
    with pytest.raises(InputError, match="may count photographs or frames"):
        read_photographs(shoot(tmp_path / "mug", names))


def test_part_of_a_turn_may_be_named_in_degrees(tmp_path):
    shoot(tmp_path / "mug", [f"{angle}.jpg" for angle in range(1, 107, 3)], range(1, 107, 3))
    assert read_photographs(tmp_path).angles.tolist() == [*range(1, 107, 3)]


def test_without_the_option_the_error_suggests_it(tmp_path):
    with pytest.raises(InputError, match="even_turn=True"):
        read_photographs(shoot(tmp_path / "mug", EIGHT))


def ffmpeg(*arguments, **options):
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", *map(str, arguments)]
    subprocess.run(command, check=True, **options)


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """Return a function that saves one turn of 72 frames, with FFmpeg's options."""
    raw = np.array(filmed(range(0, 360, 5))).tobytes()

    def save(path, *options, rate=30):
        path.parent.mkdir(parents=True, exist_ok=True)
        source = ("-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "64x64", "-r", rate, "-i", "-")
        ffmpeg(
            *source,
            *options,
            "-c:v",
            "libx264",
            "-preset",
            "ultrafast",
            "-crf",
            12,
            path,
            input=raw,
        )
        return path

    return save


TO_HDR = (
    "format=gbrp,zscale=tin=bt709:pin=bt709:npl=203:p=bt2020:m=bt2020nc:"
    "r=tv:t={},format=yuv420p10le"
)
SOUND = ("-f", "lavfi", "-i", "sine=duration=4")


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("mug.mp4", ()),
        ("mug.m4v", ()),
        ("mug.MTS", (*SOUND, "-f", "mpegts", "-vf", "scale=48:64,setsar=4/3")),
        ("mug/IMG_0001.MOV", SOUND),
        ("mug.mkv", ("-output_ts_offset", 3)),
        ("mug.mp4", ("-vf", TO_HDR.format("arib-std-b67"))),
        ("mug.mp4", ("-vf", TO_HDR.format("smpte2084"))),
    ],
    ids=["mp4", "m4v", "camcorder", "longer sound", "late start", "HLG", "PQ"],
)
def test_videos_as_cameras_save_them(tmp_path, film, name, options):
    film(tmp_path / name, *options)
    images = assert_is_the_turn(tmp_path, 36, even_turn=False)
    assert images[15].source.endswith(f"{name[-8:]} at 1.0 s")


def test_a_long_film_is_thinned_evenly(tmp_path, film, monkeypatch):
    monkeypatch.setattr(video, "MOST_FRAMES", 40)
    assert_is_the_turn(film(tmp_path / "mug.mp4"), 36)


@pytest.mark.parametrize("poster", ["mug/turn.jpg", "mug/cover.jpg"])
@pytest.mark.filterwarnings("ignore:left out")
def test_a_video_wins_over_its_poster(tmp_path, film, poster):
    film(tmp_path / "mug/turn.mp4")
    Image.fromarray(drum(0)).save(tmp_path / poster)
    assert_is_the_turn(tmp_path, 36)


def test_each_folder_or_video_of_an_object_is_a_position(tmp_path, film):
    shoot(tmp_path / "thé/upright", EIGHT)
    film(tmp_path / "thé/on_side.mp4")
    turns = read_photographs(tmp_path, even_turn=True)
    assert set(turns.labels) == {"thé"}
    assert turns.positions.tolist() == ["on_side"] * 36 + ["upright"] * 8


def test_two_turns_with_no_position_are_refused(tmp_path, film):
    shoot(film(tmp_path / "mug.mp4").with_suffix(""), EIGHT)
    with pytest.raises(InputError, match="mug has more than one turn"):
        read_photographs(tmp_path, even_turn=True)


def test_a_large_video_from_an_upright_phone(tmp_path, film):
    large = film(tmp_path / "large.mp4", "-vf", "framestep=3,transpose=2,scale=960:720,setsar=1")
    ffmpeg("-display_rotation", "-90", "-i", large, "-c", "copy", upright := tmp_path / "up.mov")
    first = read_photographs(upright).images[0]
    assert first.shape == (640, 480, 3)
    assert np.abs(Image.fromarray(first).resize((64, 64)) - drum(0).astype(int)).mean() < 4


@pytest.mark.parametrize("share", [0, 0.01, 0.6])
def test_a_damaged_video_is_not_taken_for_a_whole_turn(tmp_path, film, share):
    whole = (path := film(tmp_path / "turn.mp4", "-movflags", "faststart")).read_bytes()
    path.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(InputError, match=r"turn\.mp4: .*damaged"):
        read_photographs(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_is_not_followed_to_another_file(tmp_path, film, text):
    film(tmp_path / "other.ts")
    (tmp_path / "list.mp4").write_text(text)
    with pytest.raises(InputError, match="not a video"):
        read_photographs(tmp_path / "list.mp4")


def test_a_long_video_is_refused(tmp_path, film):
    with pytest.raises(InputError, match="longer than 5 minutes"):
        read_photographs(film(tmp_path / "turn.mp4", rate=0.2))
