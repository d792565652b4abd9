import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from geon_lab.sensors.photographs import read_photograph, read_photographs

PICTURE = (np.arange(8 * 12).reshape(8, 12) * 2).astype(np.uint8)


def write(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(PICTURE).save(folder / name)


def poses(folder):
    _, labels, angles = read_photographs(folder)
    return list(zip(labels.tolist(), angles.tolist(), strict=True))


def test_a_folder_for_each_label(tmp_path):
    write(tmp_path, "mug/090.JPG", "mug/22.5.png", "mug/-30deg.jpeg", "tasse à thé/0.png")
    (tmp_path / "mug/._090.JPG").write_bytes(b"macOS")
    (tmp_path / "notes.txt").write_text("not a picture")
    assert poses(tmp_path) == [("mug", 22.5), ("mug", 90), ("mug", 330), ("tasse à thé", 0)]


@pytest.mark.parametrize(
    ("folder", "numbers", "angles"),
    [
        ("a", (0, 9, 71), [0, 45, 355]),
        ("a", (0, 45, 355), [0, 45, 355]),
        ("coil-20-proc", (0, 5), [0, 25]),
        ("coil-100", (0, 5), [0, 5]),
    ],
)
def test_coil_names(tmp_path, folder, numbers, angles):
    write(tmp_path / folder, *(f"obj{n}__{k}.png" for n in (10, 2) for k in numbers))
    assert poses(tmp_path / folder) == [(name, a) for name in ("obj2", "obj10") for a in angles]


@pytest.mark.parametrize(
    "names",
    [
        ["mug/0.png", "mug/IMG_0042.jpg"],
        ["mug/0.png", "mug/20240131.jpg"],
        ["mug/2.jpg", "mug/1.jpg", "mug/3.jpg"],
        ["mug/1.jpg", "mug/2.jpg"],
        [f"mug/{k:03}.jpg" for k in range(1, 121)],
        [f"mug/{k:02}.jpg" for k in range(1, 25) if k != 7],
        [f"mug/{k:02}.jpg" for k in range(0, 48, 2)],
        [f"mug/{k * np.pi / 6:.3f}.jpg" for k in range(12)],
        [f"mug__{k:03}.jpg" for k in range(1, 121)],
        [f"mug__{k:02}.jpg" for k in range(1, 49)],
        ["obj1__0.png", "obj1__45.png"],
    ],
)
def test_an_angle_that_cannot_be_told_names_its_file(tmp_path, names):
    write(tmp_path, *names)
    with pytest.raises(ValueError, match=f"cannot tell the angle of .*{names[-1].split('/')[-1]}"):
        read_photographs(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "file,label,angle\nin/a.png,007,22.5\nb.png,NA,90\n",
        "\ufeffMy toys\r\n\r\nAngle (°);Label;File\r\n22,5;007;in\\a.png\r\n;;\r\n90°;NA;b.png",
        'file\tlabel\tangle\tnote\n"in/a.png"\t007\t22.5\tdim\nb.png\t NA\t450\n',
    ],
)
def test_a_csv_as_people_save_it(tmp_path, text):
    write(tmp_path, "in/a.png", "b.png")
    (tmp_path / "views.csv").write_bytes(text.encode())
    assert poses(tmp_path) == poses(tmp_path / "views.csv") == [("007", 22.5), ("NA", 90)]


@pytest.mark.parametrize("row", ["a.png,mug,", "a.png,mug,nan", "a.png,mug,22,5", "a.png,,0"])
def test_a_bad_row_names_its_line_and_file(tmp_path, row):
    write(tmp_path, "a.png")
    (tmp_path / "views.csv").write_text(f"file,label,angle\n{row}\n")
    with pytest.raises(ValueError, match=r"line 2: .*a\.png"):
        read_photographs(tmp_path)


@pytest.mark.parametrize("other", ["Mug", "ｍｕｇ"])
def test_a_label_spelt_two_ways_is_not_two_objects(tmp_path, other):
    write(tmp_path, "a.png", "b.png")
    (tmp_path / "views.csv").write_text(
        f"file,label,angle\na.png,mug,0\nb.png,{other},90\n", "utf-8"
    )
    with pytest.raises(ValueError, match=f"line 3: '{other}' and 'mug'"):
        read_photographs(tmp_path)


def test_an_accent_typed_two_ways_is_one_label(tmp_path):
    write(tmp_path, "a.png", "b.png")
    text = "file,label,angle\na.png,th\u00e9,0\nb.png,the\u0301,90\n"
    (tmp_path / "views.csv").write_text(text, "utf-8")
    assert poses(tmp_path) == [("thé", 0), ("thé", 90)]


def test_a_picture_missing_from_the_csv_is_named(tmp_path):
    write(tmp_path, "a.png", "forgotten.png")
    (tmp_path / "views.csv").write_text("file,label,angle\na.png,mug,0\n")
    with pytest.warns(UserWarning, match="forgotten.png"):
        assert poses(tmp_path) == [("mug", 0)]


@pytest.mark.parametrize(
    ("angles", "unit"), [(range(360), ""), (range(0, 181, 3), ""), (range(5), "deg"), ([7], "")]
)
def test_small_steps_that_are_surely_degrees(tmp_path, angles, unit):
    write(tmp_path, *(f"mug/{angle}{unit}.png" for angle in angles))
    assert poses(tmp_path) == [("mug", angle) for angle in angles]


def test_folders_and_videos_that_are_left_out_are_named(tmp_path):
    write(tmp_path, "mug/0.png", "mug/90.gif")
    for name in ("mug/turn.MOV", "jar.stl", "mug/notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"")
    (tmp_path / "empty").mkdir()
    with pytest.warns(UserWarning, match=r": empty, jar\.stl, mug.90\.gif, mug.turn\.MOV$"):
        assert poses(tmp_path) == [("mug", 0)]


def write_color_png(path, pixels):
    def chunk(kind, data):
        body = kind + data
        return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", *pixels.shape[1::-1], 16, 2, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels))
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_fewer_bits_stored_in_sixteen(tmp_path, bits):
    color = np.dstack([PICTURE, PICTURE // 2, PICTURE[::-1]])
    deep = color.astype(np.uint16) << (bits - 8)
    write_color_png(tmp_path / "color.png", deep)
    tifffile.imwrite(tmp_path / "color.tif", deep)
    tifffile.imwrite(tmp_path / "color_packed.tif", deep, compression="zlib")
    Image.fromarray(deep[..., 0]).save(tmp_path / "gray.png")
    for path in tmp_path.iterdir():
        assert np.array_equal(read_photograph(path), color if "color" in path.name else PICTURE)


@pytest.mark.parametrize("suffix", ["bmp", "tif", "webp", "ppm"])
def test_other_formats(tmp_path, suffix):
    Image.fromarray(PICTURE).convert("RGB").save(tmp_path / f"0.{suffix}", lossless=True)
    assert np.array_equal(read_photograph(tmp_path / f"0.{suffix}")[..., 0], PICTURE)


def test_exif_rotation_sixteen_bits_and_palettes(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # the camera was held on its side
    Image.fromarray(np.rot90(PICTURE)).save(tmp_path / "turned.jpg", exif=exif, quality=100)
    Image.fromarray(PICTURE.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(PICTURE).convert("P").save(tmp_path / "palette.png")
    for path in tmp_path.iterdir():
        assert np.abs(np.atleast_3d(read_photograph(path))[..., 0] - PICTURE.astype(int)).max() <= 2


def test_missing_empty_and_broken(tmp_path):
    with pytest.raises(FileNotFoundError):
        read_photographs(tmp_path / "nowhere")
    with pytest.raises(ValueError, match="no PNG or JPEG"):
        read_photographs(tmp_path)
    (tmp_path / "45.jpg").write_bytes(b"not a picture")
    with pytest.raises(ValueError, match=r"45\.jpg"):
        read_photographs(tmp_path)


def test_positions_come_from_folders_or_a_column(tmp_path):
    write(tmp_path, "shoe/upright/0.png", "shoe/on side/0.png", "mug/0.png")
    assert poses(tmp_path) == [("mug", 0), ("shoe", 0), ("shoe", 0)]
    assert read_photographs(tmp_path).positions.tolist() == [None, "on side", "upright"]
    text = "file,Position,label,angle\nmug/0.png,,a,0\nshoe/upright/0.png,high,a,0\n"
    (tmp_path / "views.csv").write_text(text)
    assert read_photographs(tmp_path / "views.csv").positions.tolist() == [None, "high"]
    (tmp_path / "views.csv").write_text(text + "shoe/on side/0.png,High,a,90\n")
    with pytest.raises(ValueError, match="line 4: 'High' and 'high'"):
        read_photographs(tmp_path)


@pytest.mark.parametrize("suffix", ["jpg", "heic"])
def test_a_phone_held_upright(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    if suffix == "heic":  # the same picture at 128 × 96; we have no encoder to write it with
        path.write_bytes((Path(__file__).parent / "golden/upright.heic").read_bytes())
    else:
        picture = Image.new("RGB", (4032, 3024))
        picture.paste("white", (0, 0, 2016, 3024))  # the sensor's left is the scene's top
        (exif := Image.Exif())[0x0112] = 6
        picture.save(path, exif=exif.tobytes())
    image = np.asarray(read_photograph(path))
    assert image.shape[1] < image.shape[0] <= 1024
    assert image[:20].min() > 240 and image[-20:].max() < 15

    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(ValueError, match=rf"a\.{suffix}: "):
        read_photograph(path)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_our_limit_on_size_stands_in_for_pillows(tmp_path, monkeypatch, suffix):
    write(tmp_path, name := f"a.{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert read_photograph(tmp_path / name).shape == PICTURE.shape and Image.MAX_IMAGE_PIXELS == 10
    monkeypatch.setattr("geon_lab.sensors.pictures.MOST_PIXELS", 50)
    with pytest.raises(ValueError, match="96 pixels, and the limit is 50"):
        read_photograph(tmp_path / name)


@pytest.mark.parametrize("expand", [False, True])
@pytest.mark.parametrize("tilt", [-12, 2, 5])
def test_corners_left_by_straightening_are_no_mask(tmp_path, tilt, expand):
    picture = Image.new("RGBA", (320, 240), (200, 190, 180, 255))
    picture.rotate(tilt, Image.Resampling.BICUBIC, expand).save(tmp_path / "a.png")
    assert np.abs(read_photograph(tmp_path / "a.png") - [200, 190, 180]).max() < 8


@pytest.mark.parametrize("shape", ["ball", "cup", "book with a margin"])
def test_a_closely_cropped_mask_stays(tmp_path, shape):
    y, x = np.mgrid[-1:1:99j, -1:1:99j]
    inside = {
        "ball": np.hypot(x, y) < 1.01,
        "cup": np.abs(x) < 0.9 - 0.11 * y,
        "book with a margin": np.maximum(np.abs(x + 0.1 * y), np.abs(y - 0.1 * x)) < 0.8,
    }[shape]
    Image.fromarray(np.uint8(np.dstack([inside * 255] * 4))).save(tmp_path / "a.png")
    assert np.array_equal(read_photograph(tmp_path / "a.png")[..., 3] > 0, inside)
