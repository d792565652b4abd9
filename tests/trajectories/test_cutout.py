import numpy as np
import pytest
from changes import changed
from PIL import Image, ImageDraw
from scipy import ndimage

from geon_lab.trajectories.angles import angle_error
from geon_lab.trajectories.cutout import NetworkCutout, count_objects
from geon_lab.trajectories.framing import frame_object, object_pixels
from geon_lab.trajectories.recognizer import ViewRecognizer
from geon_lab.trajectories.thresholding import ThresholdCutout

ANGLES = range(0, 360, 30)


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def clutter(seed):
    rng, picture = np.random.default_rng(seed), Image.new("RGB", (320, 240), "gray")
    for x, y, width, height, *color in rng.integers(
        [320, 240, 60, 60, 256, 256, 256], size=(150, 7)
    ):
        ImageDraw.Draw(picture).rectangle(
            [x - 20, y - 20, x + width - 15, y + height - 15], (*color,)
        )
    return np.array(picture)


def standing_in(room, sprite, row=90, column=130):
    picture, mask = room.copy(), np.zeros(room.shape[:2], bool)
    mask[row : row + len(sprite), column : column + len(sprite)] = sprite.any(axis=2)
    picture[mask] = sprite[sprite.any(axis=2)]
    return picture, mask


@pytest.mark.parametrize(
    "change",
    [
        "light backdrop, shadow",
        "light backdrop, vignette",
        "light backdrop, table",
        "turntable on green",
        "finger",
    ],
)
def test_what_a_room_adds_is_left_out(toy, change):
    clean = toy("mug", 40, size=96)
    picture, truth = changed([clean], change)[0], np.pad(clean.any(axis=2), 24)
    assert overlap(NetworkCutout().mask(picture), truth) > 0.95
    if "vignette" not in change:
        assert overlap(ThresholdCutout().mask(picture), truth) < 0.95


def test_a_pale_object_on_white_is_found():
    y, x = np.mgrid[-1:1:200j, -1:1:200j]
    ball = np.hypot(x, y) < 0.6
    shaded = np.where(ball, 240 - 14 * np.hypot(x + 0.2, y + 0.2), 248).astype(np.uint8)
    assert overlap(NetworkCutout().mask(np.dstack([shaded] * 3)), ball) > 0.95


def test_a_small_object_off_the_middle_gets_a_close_look(toy):
    picture, truth = standing_in(np.full((600, 800, 3), 200, np.uint8), toy("can", 0), 120, 560)
    assert overlap(NetworkCutout().mask(picture), truth) > 0.93


def test_transparency_is_the_mask():
    y, x = np.mgrid[-1:1:128j, -1:1:128j]
    ring = np.abs(np.hypot(x, y) - 0.7) < 0.3
    picture = np.dstack([clutter(0)[:128, :128], 255 * ring]).astype(np.uint8)
    assert overlap(object_pixels(frame_object(picture, cutout=NetworkCutout())), ring) > 0.93


def test_a_fixed_camera_teaches_the_room(toy, tmp_path):
    def photographs(kinds, angles):
        poses = [(kind, angle) for kind in kinds for angle in angles]
        pictures = [standing_in(clutter(1), toy(*pose))[0] for pose in poses]
        return pictures, *map(np.array, zip(*poses, strict=True))

    fitted = ViewRecognizer().fit(*photographs(["mug", "can"], ANGLES))
    fitted.save(tmp_path / "room.npz")
    loaded = ViewRecognizer.load(tmp_path / "room.npz")
    assert len(loaded.cutout_.rooms_) == 1
    for picture, kind, angle in zip(*photographs(["mug", "can"], [45, 200]), strict=True):
        belief = loaded.observe(np.roll(picture, 1, axis=1))  # the camera was nudged
        assert belief.name == kind and angle_error(belief.angle, angle) < 15
    assert not loaded.observe(photographs(["jar"], [0])[0][0]).known
    assert loaded.observe(toy("can", 45, 220)).name == "can"  # taken out of the room


def learned_room(toy, wall):
    pictures = [standing_in(wall, toy("mug", angle))[0] for angle in ANGLES]
    return NetworkCutout().partial_fit(pictures, np.zeros(len(pictures))).rooms_


def test_a_saved_room_does_not_tell_one_note_from_another(toy):
    """Each cell of the note is turned round. A picture of the room would change as much."""
    wall = np.array(Image.fromarray(clutter(1)).resize((336, 240)))  # cells of 14 × 10 pixels
    note = Image.new("RGB", (140, 40), "white")
    ImageDraw.Draw(note).multiline_text(
        (2, 2), "the key is under the mat\nPIN 4096, door 7", "black"
    )
    wall[:40, :140] = note
    scrambled = wall.copy()
    scrambled[:40, :140] = (
        wall[:40, :140].reshape(4, 10, 10, 14, 3)[:, ::-1, :, ::-1].reshape(40, 140, 3)
    )
    (room,), (other,) = learned_room(toy, wall), learned_room(toy, scrambled)
    assert (room.usual_.shape, room.variation_.shape) == ((8, 24, 24, 3), (24, 24))
    change = np.abs(room.usual_.astype(int) - other.usual_)[:, :4, :10].mean()
    assert change < np.abs(wall.astype(int) - scrambled)[:40, :140].mean() / 4


def test_learning_more_blurs_the_sharp_room_of_an_older_file(toy, views):
    cutout = NetworkCutout()
    (room,) = cutout.rooms_ = learned_room(toy, clutter(1))
    room.usual_ = np.array(Image.fromarray(clutter(1)).resize((512, 512)))
    room.variation_ = np.zeros((512, 512), np.uint8)
    images, labels, _ = views(["can"], 90)
    assert cutout.partial_fit(images, np.array(labels)).rooms_[0].usual_.shape == (8, 24, 24, 3)


def test_a_black_border_is_no_room(toy):
    backdrop = np.full((240, 320, 3), (110, 110, 190), np.uint8)
    backdrop[:4] = backdrop[-8:] = backdrop[:, -14:] = backdrop[:, :6] = 0
    assert learned_room(toy, backdrop) == []


def test_two_objects_are_counted(toy):
    backdrop = np.full((240, 320, 3), 200, np.uint8)
    one = standing_in(backdrop, toy("mug", 0), column=70)[0]
    two = standing_in(one, toy("can", 0), column=180)[0]
    frames = [frame_object(picture, cutout=NetworkCutout()) for picture in (one, two)]
    assert [count_objects(object_pixels(frame)) for frame in frames] == [1, 2]


def test_a_plain_backdrop_is_no_room(views):
    images, labels, _ = views(["mug", "plain"], background=230, size=128)
    assert NetworkCutout().partial_fit(images, np.array(labels)).rooms_ == []


def test_fit_says_when_there_is_no_object(views):
    rng = np.random.default_rng(0)
    blotches = ndimage.gaussian_filter(rng.normal(128, 400, (12, 120, 160, 3)), (0, 3, 3, 0))
    fitted = ViewRecognizer().fit(*views(["mug"], 90))
    with pytest.raises(ValueError, match="no object stands out clearly in the pictures of rug"):
        fitted.partial_fit(blotches.clip(0, 255), ["rug"] * 12, ANGLES)
    assert fitted.classes_.tolist() == ["mug"]
