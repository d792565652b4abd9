import numpy as np
import pytest
from PIL import Image

from geon_lab.sensors.photographs import read_photograph, read_photographs


def write(folder, *names):
    """Each picture's grey level tells its place in ``names``; a video is an empty file."""
    for place, name in enumerate(names):
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if path.suffix.lower() in (".mov", ".mp4"):
            path.touch()
        else:
            Image.new("RGB", (16, 16), (20 * place,) * 3).save(path)


def turns(folder):
    images, labels, angles = read_photographs(folder, even_turn=True)
    places = [round(image.mean() / 20) for image in images]
    return list(zip(labels.tolist(), angles.tolist(), places, strict=True))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "names",
    [
        ["IMG_0001.jpg", "IMG_0002.JPG", "IMG_0007.jpg"],
        ["IMG_9998.jpg", "IMG_9999.jpg", "IMG_0001.jpg"],
        ["IMG_0999.jpg", "IMG_1000.jpg", "IMG_1001.jpg"],
        ["mug (1).png", "mug (2).png", "Mug (10).png"],
        ["1.jpg", "2.jpg", "10.jpg"],
        ["PXL_2026_095959123.jpg", "PXL_2026_100001000.MP.jpg", "PXL_2026_100003000.jpg"],
        ["IMG_1.HEIC", "IMG_2.HEIC", "IMG_3.HEIC", "IMG_1.MOV", "._IMG_1.jpg", "mug.cutouts.png"],
    ],
)
def test_pictures_in_name_order_make_a_turn(tmp_path, names):
    write(tmp_path / "mug", *names)
    expected = [("mug", 0, 0), ("mug", 120, 1), ("mug", 240, 2)]
    assert turns(tmp_path) == turns(tmp_path / "mug") == expected


def test_each_object_has_its_own_step(tmp_path):
    write(tmp_path, "can/a.png", "can/b.png", "obj2__1.png", "obj2__2.png", "obj2__3.png")
    assert [angle for _, angle, _ in turns(tmp_path)] == [0, 180, 0, 120, 240]


@pytest.mark.parametrize(
    "extra", ["mug/IMG_0001 (1).jpg", "mug/IMG_E0001.jpg", "mug/IMG_0001.png", "test.jpg"]
)
def test_a_copy_or_a_loose_picture_shifts_no_angle(tmp_path, extra):
    write(tmp_path, "mug/IMG_0001.jpg", "mug/IMG_0002.jpg", extra)
    with pytest.warns(UserWarning) as notes:
        assert turns(tmp_path) == [("mug", 0, 0), ("mug", 180, 1)]
    assert str(notes[0].message).endswith(extra.split("/")[-1])


@pytest.mark.parametrize(
    "names", [["mug/a.mov", "mug/b.mov"], ["mug/a.jpg", "mug/b.mov"], ["mug/a.jpg", "mug.mp4"]]
)
def test_two_turns_of_one_object_are_refused(tmp_path, names):
    write(tmp_path, *names)
    with pytest.raises(ValueError, match="mug has more than one turn"):
        turns(tmp_path)


@pytest.mark.parametrize("name", ["mug/IMG_0001.jpg", "mug.mp4"])
def test_without_the_option_the_error_suggests_it(tmp_path, name):
    write(tmp_path, name)
    with pytest.raises(ValueError, match="even_turn=True"):
        read_photographs(tmp_path)


@pytest.mark.parametrize(("suffix", "size"), [("jpg", (4032, 3024)), ("heic", (128, 96))])
def test_a_phone_held_upright(tmp_path, suffix, size):
    picture = Image.new("RGB", size)
    picture.paste("white", (0, 0, size[0] // 2, size[1]))  # the sensor's left is the scene's top
    (exif := Image.Exif())[0x0112] = 6
    picture.save(path := tmp_path / f"a.{suffix}", exif=exif.tobytes())
    image = np.asarray(read_photograph(path))
    assert image.shape[1] < image.shape[0] <= 1024
    assert image[:20].min() > 240 and image[-20:].max() < 15

    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(ValueError, match=rf"a\.{suffix}: "):
        read_photograph(path)
