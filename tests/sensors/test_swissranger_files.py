import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geon_lab.geometry.camera import SR4000_CAMERA
from geon_lab.sensors.range_files import read_range_image

POINTS = (SR4000_CAMERA.rays() * np.linspace(1, 2, 176)[:, None]).round(3)
AMPLITUDE = np.arange(144 * 176).reshape(144, 176)
BLOCKS = {
    "% Calibrated Distance": POINTS[..., 2],
    "% Calibrated xVector": -POINTS[..., 0],
    "% Calibrated yVector": -POINTS[..., 1],
    "% Amplitude": AMPLITUDE,
    "% Confidence map": AMPLITUDE % 8,
    "% additional data / time stamp [ms]": np.array([[66832] + [np.nan] * 175]),
}
(Z, X, Y, *_) = BLOCKS.values()


def dat_text(blocks):
    lines = []
    for heading, block in blocks.items():
        lines += [heading, *("\t".join(f"{v:g}" for v in row) for row in block.tolist())]
    return "\n".join(lines) + "\n"


DAT = dat_text(BLOCKS)
DAT_VARIANTS = {
    "clean": DAT,
    "windows": "\ufeff" + DAT.replace("\n", "\t\r\n"),
    "indented": DAT.replace("\n", "\n\t"),
    "blank lines": DAT.replace("%", "\n\n%"),
    "spreadsheet": DAT.replace("\t", ";").replace(".", ",").replace("%", ";" * 175 + "\n%"),
    "no headings": "\n".join(line for line in DAT.split("\n") if "%" not in line),
    "short time stamp": DAT.replace("\tnan", ""),
    "other order and unit": dat_text({"X [mm]": 1000 * X, "Y [mm]": 1000 * Y, "Z [mm]": 1000 * Z}),
    "other words": dat_text({"% Distanz [m]": Z, "% Quer": X, "% Hoch": Y}),
}


@pytest.mark.parametrize("variant", DAT_VARIANTS)
def test_dat_as_people_save_it(tmp_path, variant):
    (tmp_path / "a.DAT").write_bytes(DAT_VARIANTS[variant].encode())
    np.testing.assert_allclose(read_range_image(tmp_path / "a.DAT").points, POINTS, atol=1e-6)


@pytest.mark.parametrize("lines", [100, 145, 290, 434, 500])
def test_a_truncated_dat_is_never_taken_for_a_depth_map(tmp_path, lines):
    (tmp_path / "a.dat").write_text("\n".join(DAT.split("\n")[:lines]))
    with pytest.raises(ValueError, match="truncated"):
        read_range_image(tmp_path / "a.dat", camera="sr4000")


def test_bdat(tmp_path):
    content = np.array([Z, X, Y], "<f4").tobytes() + np.array([AMPLITUDE] * 2, "<u2").tobytes()
    (tmp_path / "a.bdat").write_bytes(content)
    image = read_range_image(tmp_path / "a.bdat")
    np.testing.assert_allclose(image.points, POINTS, atol=1e-6)
    np.testing.assert_array_equal(image.amplitude, AMPLITUDE)
    (tmp_path / "a.bdat").write_bytes(content[:-1])
    with pytest.raises(ValueError, match="truncated"):
        read_range_image(tmp_path / "a.bdat")


def record(kind, payload):
    return struct.pack("<II", kind, len(payload) + 8) + payload


def frame_record(word):
    return record(3, np.array([np.full((144, 176), word), AMPLITUDE], "<u2").tobytes())


START = b"srIO\1\0\0\0" + record(1, bytes(12)) + record(2, bytes(64))
OTHER_RECORDS = st.builds(record, st.sampled_from([2, 4, 0x80000001]), st.binary(max_size=70))


@settings(max_examples=15)
@given(st.lists(st.tuples(OTHER_RECORDS, st.integers(1000, 60000)), min_size=1, max_size=3))
def test_each_frame_of_a_stream_is_found_among_other_records(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "a.srs"
    path.write_bytes(START + b"".join(other + frame_record(word) for other, word in content))
    for frame, (_, word) in enumerate(content):
        from_lens = read_range_image(path, frame=frame).points + np.array([0, 0, 0.011])
        np.testing.assert_allclose(np.linalg.norm(from_lens, axis=-1), word * 5 / 65536, atol=1e-5)
    pixels = np.moveaxis(np.indices((144, 176)), 0, -1)
    np.testing.assert_allclose(SR4000_CAMERA.project(from_lens), pixels, atol=1e-3)
    for missing in (-1, len(content)):
        with pytest.raises(ValueError, match=f"holds {len(content)}"):
            read_range_image(path, frame=missing)


@pytest.mark.parametrize(("product", "words"), [(0x74, "an SR3000"), (0x73, "product 0x73")])
def test_a_stream_from_another_model_is_refused(tmp_path, product, words):
    device = record(1, struct.pack("<3I", product, 1, 1))
    (tmp_path / "a.srs").write_bytes(START[:8] + device + frame_record(9000))
    with pytest.raises(ValueError, match=words):
        read_range_image(tmp_path / "a.srs")


def test_a_long_stream_cut_short_gives_its_whole_frames_without_loading_them_all(tmp_path):
    path = tmp_path / "a.srs"
    path.write_bytes(START + frame_record(9000) * 200 + frame_record(13108) + frame_record(1)[:99])
    tracemalloc.start()
    image = read_range_image(path, frame=200, depth_unit=10 / 65536)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert image.depth[72, 88] == pytest.approx(2 - 0.011, abs=1e-3)
    assert peak < path.stat().st_size / 4
    with pytest.raises(ValueError, match="truncated"):
        read_range_image(path, frame=201)


@pytest.mark.parametrize(
    ("name", "point", "amplitude", "empty"),
    [
        ("y1_frm_0001.dat", (-0.5044, 0.2500, 2.0617), 341, 2),
        ("d1_0280.dat", (-0.2632, 0.1240, 1.0022), 5859, 34),
        ("d1_0724.bdat", (-0.40667, 0.18965, 1.54936), 1547, 0),
        ("dinos0.srs", (-0.0717, 0.0355, 0.2822), 1221, 0),
    ],
)
def test_real_files(real_data, name, point, amplitude, empty):
    image = read_range_image(real_data(f"range/sr4000/{name}"))
    assert image.points[100, 30] == pytest.approx(point, abs=6e-5)
    assert (image.amplitude[100, 30], np.isnan(image.depth).sum()) == (amplitude, empty)


def test_a_real_floor_stays_flat_where_a_pinhole_would_bend_it(real_data):
    image = read_range_image(real_data("range/sr4000/d1_0001.dat"))
    distance = np.linalg.norm(image.points, axis=-1, keepdims=True)
    rays = type(SR4000_CAMERA)(251, 251, 90.7, 71.4).rays(image.shape)
    pinhole = distance * rays / np.linalg.norm(rays, axis=-1, keepdims=True)

    def roughness(points):
        floor = points[100:].reshape(-1, 3)
        return np.linalg.svd(floor - floor.mean(axis=0), compute_uv=False)[-1] / len(floor) ** 0.5

    assert roughness(image.points) < min(0.006, 0.8 * roughness(pinhole))
