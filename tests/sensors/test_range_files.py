"""One depth map, saved in every way, must come back as the same points."""

import io
import re
import struct
import tracemalloc
import zipfile
import zlib

import numpy as np
import OpenEXR
import pandas as pd
import pytest
import tifffile
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pypcd4 import Encoding, PointCloud
from scipy.io import savemat

from geon_lab.errors import with_flags
from geon_lab.geometry.camera import KINECT_CAMERA, Camera
from geon_lab.geometry.range_image import RangeImage
from geon_lab.sensors.limits import check_size
from geon_lab.sensors.range_files import read_range_image

METADATA = (
    "Frame Info: \nType,Depth\nFormat,Z16\nFrame Number,7\nTimestamp (ms),1.50\nResolution x,40\n"
    "Resolution y,30\nBytes per pixel,2\n\nIntrinsic:,\nFx,50.000000\nFy,52.000000\n"
    "PPx,19.500000\nPPy,14.500000\nDistorsion,Brown Conrady\n"
)


def loose(points, flip=(1, 1, 1)):
    cloud = points[np.isfinite(points[..., 2])] * flip
    return np.random.default_rng(0).permutation(cloud)


def write_pcd(path, points, /, encoding=Encoding.BINARY, **header):
    cloud = PointCloud.from_xyz_points(points.reshape(-1, 3))
    if points.ndim == 3:
        header |= {"height": points.shape[0], "width": points.shape[1]}
    PointCloud(cloud.metadata.derive(**header), cloud.pc_data).save(path, encoding)


def write_snapshot(path, depth):
    depth.tofile(path)
    path.with_name(f"{path.stem}_metadata.csv").write_text(METADATA, newline="\r\n")


def write_viewer_ply(path, cloud):
    """The RealSense Viewer's text form gives each vertex's colour a line of its own."""
    fields = [f"float32 {axis}" for axis in "xyz"] + ["uchar red", "uchar green", "uchar blue"]
    header = f"ply\nformat ascii 1.0\nelement vertex {len(cloud)}\n"
    header += "".join(f"property {field}\n" for field in fields)
    header += "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    body = "".join(f"{x} {y} {z} \n22 32 5 \n" for x, y, z in cloud)
    path.write_text(header + body + "3 0 1 2 \n")


def write_npy(path, array):
    with path.open("wb") as file:
        np.save(file, array)


def write_exr(path, **channels):
    pixels = {name.replace("_", "."): np.float32(values) for name, values in channels.items()}
    OpenEXR.File({"type": OpenEXR.scanlineimage}, pixels).write(str(path))


def write_pcl_ply(path, cloud):
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(cloud)}\nproperty float x\n"
        "property float y\nproperty float z\nelement face 0\nelement camera 1\n"
        "property float focal\nend_header\n"
    )
    path.write_bytes(header.encode() + cloud.astype("<f4").tobytes() + bytes(4))


def write_old_pcd(path, cloud):
    header = f"VERSION .5\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS {len(cloud)}\nDATA binary\n"
    path.write_bytes(header.encode() + cloud.astype("<f4").tobytes())


def write_padded(path, depth):
    table = pd.DataFrame(depth).reindex(index=range(32), columns=range(42))
    table.to_csv(path, header=False, index=False)


def colours(depth):
    return np.random.default_rng(0).integers(256, size=(*depth.shape, 3))


def write_with_bad_array(path, **arrays):
    np.savez(path, notes=np.array({"by": "me"}), **arrays)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("extra.npy", b"not an array")


FLOAT_MAX = np.finfo("f4").max
Y_UP = (1, -1, -1)
# Each writer takes the path, the depth in millimetres, and the points in metres.
WRITERS = {
    "16-bit.png": lambda f, d, p: Image.fromarray(d).save(f),
    "far is 65535.PNG": lambda f, d, p: Image.fromarray(d - (d == 0)).save(f),
    "plain.tif": lambda f, d, p: tifffile.imwrite(f, d, byteorder=">"),
    "float64.tiff": lambda f, d, p: tifffile.imwrite(f, p[..., 2], compression="zlib"),
    "lzw.tif": lambda f, d, p: Image.fromarray(d).save(f, compression="tiff_lzw"),
    "integers.npy": lambda f, d, p: write_npy(f, d[..., None]),
    "infinite.NPY": lambda f, d, p: write_npy(f, np.where(d > 0, d / 1000, np.inf)),
    "organised.npy": lambda f, d, p: write_npy(f, p),
    "planes.npy": lambda f, d, p: write_npy(f, np.moveaxis(p, 2, 0)),
    "with colour.npy": lambda f, d, p: write_npy(f, np.dstack([p, d])),
    "xyzrgb.npy": lambda f, d, p: write_npy(f, np.dstack([p, colours(d)])),
    "rgbd.npy": lambda f, d, p: write_npy(f, np.dstack([colours(d) / 255, d / 1000]).astype("f4")),
    "drgb.npy": lambda f, d, p: write_npy(f, np.stack([d, *np.moveaxis(colours(d), 2, 0)])),
    "rgbd frames.mat": lambda f, d, p: savemat(f, {"x": [np.dstack([colours(d), d])] * 2}),
    "one bad array.npz": lambda f, d, p: write_with_bad_array(f, depth=d),
    "with normals.npy": lambda f, d, p: write_npy(f, np.hstack([loose(p), loose(p)])),
    "converted.npy": lambda f, d, p: write_npy(f, (d - (d == 0)) / 1000),
    "predictor.tif": lambda f, d, p: Image.fromarray(p[..., 2].astype("f4")).save(
        f, compression="tiff_adobe_deflate", tiffinfo={317: 3}
    ),
    "own.npz": lambda f, d, p: np.savez(f, depth=d, K=np.eye(3)),
    "named.npz": lambda f, d, p: np.savez(f, labels=d // 2, depth=d),
    "float max.npy": lambda f, d, p: write_npy(f, np.nan_to_num(p[..., 2], nan=FLOAT_MAX)),
    "float max.pcd": lambda f, d, p: write_pcd(f, np.nan_to_num(p, nan=FLOAT_MAX)),
    "infinite.xyz": lambda f, d, p: np.savetxt(f, np.nan_to_num(p, nan=np.inf).reshape(-1, 3)),
    "grey.exr": lambda f, d, p: write_exr(f, R=d / 1000, G=d / 1000, B=d / 1000, A=d > 0),
    "layers.exr": lambda f, d, p: write_exr(
        f, View_Normal_Z=d, View_Depth_Z=np.nan_to_num(p[..., 2], nan=1e10)
    ),
    "pcl.ply": lambda f, d, p: write_pcl_ply(f, loose(p)),
    "old.pcd": lambda f, d, p: write_old_pcd(f, loose(p)),
    "padded.csv": lambda f, d, p: write_padded(f, d),
    "padded, with holes.csv": lambda f, d, p: write_padded(f, p[..., 2]),
    "capture.npz": lambda f, d, p: RangeImage(p).save(f),
    "one.mat": lambda f, d, p: savemat(f, {"D": d, "K": np.eye(3), "note": "hello"}),
    "colour too.mat": lambda f, d, p: savemat(f, {"z": p[..., 2], "rgb": p[..., :3] > 0}),
    "scène 1_Depth.raw": lambda f, d, p: write_snapshot(f, d),
    "savetxt.txt": lambda f, d, p: np.savetxt(f, d, header="depth, 40 by 30"),
    "grid.dat": lambda f, d, p: np.savetxt(f, p[..., 2], "%8.3f"),
    "pandas.csv": lambda f, d, p: pd.DataFrame(p[..., 2]).to_csv(f),
    "german.csv": lambda f, d, p: pd.DataFrame(p[..., 2]).to_csv(
        f, sep=";", decimal=",", header=False, index=False, encoding="utf-8-sig"
    ),
    "excel.txt": lambda f, d, p: pd.DataFrame(p[..., 2]).to_csv(f, sep="\t", encoding="utf-16"),
    "trailing.csv": lambda f, d, p: np.savetxt(f, d, "%d", ",", newline=",\r\n"),
    "ascii.pcd": lambda f, d, p: write_pcd(f, p, Encoding.ASCII),
    "binary.pcd": lambda f, d, p: write_pcd(f, np.nan_to_num(p)),
    "compressed.pcd": lambda f, d, p: write_pcd(f, p, Encoding.BINARY_COMPRESSED),
    "mesa axes.pcd": lambda f, d, p: write_pcd(f, p * (-1, -1, 1)),
    "y up.pcd": lambda f, d, p: write_pcd(f, p * Y_UP),
    "loose.pcd": lambda f, d, p: write_pcd(f, loose(p)),
    "posed.pcd": lambda f, d, p: write_pcd(
        f, loose(p)[:, [2, 0, 1]] + (1, 2, 3), viewpoint=(1, 2, 3, 0.5, 0.5, 0.5, 0.5)
    ),
    "binary.ply": lambda f, d, p: trimesh.PointCloud(loose(p, Y_UP)).export(f),
    "viewer.ply": lambda f, d, p: write_viewer_ply(f, loose(p, Y_UP)),
    "forward.xyz": lambda f, d, p: np.savetxt(f, loose(p)),
    "y up.XYZ": lambda f, d, p: np.savetxt(f, loose(p, Y_UP), delimiter=", "),
    "counted.pts": lambda f, d, p: np.savetxt(f, loose(p), header=str(len(loose(p))), comments=""),
    "columns.csv": lambda f, d, p: pd.DataFrame(loose(p)[:, ::-1], columns=[*"ZYX"]).to_csv(f),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory, millimetres, points):
    folder = tmp_path_factory.mktemp("données brutes")
    for name, write in WRITERS.items():
        write(folder / name, millimetres, points)
    return folder


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_points(files, name, camera, points):
    for given_camera in (camera, "50,52,19.5,14.5"):
        image = read_range_image(files / name, given_camera)
        np.testing.assert_allclose(image.points, points, atol=2e-6)


@pytest.mark.parametrize("name", [name for name in WRITERS if name[-4:].lower() != ".xyz"])
def test_truncated_and_empty_files_are_refused(files, tmp_path, name, camera):
    content = (files / name).read_bytes()
    for length in (0, 5, len(content) // 2):
        (tmp_path / name).write_bytes(content[:length])
        with pytest.raises(ValueError, match=r"truncated|empty|camera|columns"):
            read_range_image(tmp_path / name, camera)


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(list(WRITERS)), st.integers(0, 200), st.binary(min_size=1, max_size=4))
def test_a_damaged_header_gives_an_image_or_a_message(files, camera, name, place, junk):
    content = (files / name).read_bytes()
    path = files / f"damaged {name}"
    path.write_bytes(content[:place] + junk + content[place + len(junk) :])
    try:
        assert read_range_image(path, camera).points.shape[2] == 3
    except ValueError as error:
        assert path.name in str(error)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("16-bit.png", {"camera": None}, "needs the camera.*`camera`"),
        ("forward.xyz", {"camera": None}, "needs a camera.*`camera`"),
        ("forward.xyz", {"camera": "500,500,19.5,14.5"}, "outside the camera's view"),
        ("16-bit.png", {"camera": "kinect"}, "640×480.*40×30"),
        ("16-bit.png", {"camera": "525,525,319.5,239.5"}, "another image size"),
        ("16-bit.png", {"depth_unit": 1}, "m away.*`depth_unit`"),
        ("float64.tiff", {"depth_unit": 0.001}, "m away.*`depth_unit`"),
        ("16-bit.png", {"depth_unit": -1}, "positive number"),
        ("16-bit.png", {"frame": 1}, "no frame 1"),
        ("binary.pcd", {"frame": 1}, "no frame 1"),
        ("one.mat", {"variable": "depth"}, r"no variable 'depth'.*D \(30×40\)"),
        ("one.mat", {"variable": "note"}, "not a plain array"),
    ],
)
def test_options_that_do_not_fit_are_named(files, camera, name, options, words):
    with pytest.raises(ValueError, match=words):
        read_range_image(files / name, **{"camera": camera} | options)


UNCLEAR = {
    "8-bit.png": (lambda f, d: Image.fromarray((d // 8).astype("u1")).save(f), "8-bit"),
    "colour.png": (lambda f, d: Image.new("RGB", (40, 30), "red").save(f), "colour"),
    "colour.tif": (lambda f, d: tifffile.imwrite(f, np.dstack([d, d // 2, d])), "colour"),
    "widened.png": (lambda f, d: Image.fromarray(d // 8).save(f), "8-bit.*`depth_unit`"),
    "grey.npy": (lambda f, d: np.save(f, np.dstack([d // 8 / 255] * 3)), "colour"),
    "rendered rgbd.npy": (
        lambda f, d: np.save(f, np.dstack([d / 1234, d / 2345, d / 3456, d / 1000])),
        "4 planes differ.*`frame`",
    ),
    "amplitude and depth.npy": (lambda f, d: np.save(f, [d // 2, d]), "2 planes differ"),
    "bad array.npz": (lambda f, d: write_with_bad_array(f, a=d), r"extra \(\?\).*`variable`"),
    "two.mat": (lambda f, d: savemat(f, {"raw": d, "filled": d}), "raw.*filled.*`variable`"),
    "7.3.mat": (lambda f, d: f.write_bytes(b"MATLAB 7.3".ljust(124) + b"\0\2IM"), "-v7"),
    "float mm.npy": (lambda f, d: np.save(f, d * 1.0), "`depth_unit`"),
    "x.npy": (lambda f, d: np.save(f, d / 1000 - 1), "negative"),
    "nothing.npy": (lambda f, d: np.save(f, 0 * d), "no pixel has a return"),
    "pickle.npy": (lambda f, d: np.save(f, np.array({"depth": d})), "never loaded"),
    "all round.xyz": (lambda f, d: np.savetxt(f, d.reshape(-1, 3) - 1000.5), "both sides"),
    "thousands.csv": (lambda f, d: pd.DataFrame(d).map("{:,}".format).to_csv(f, sep=";"), "thous"),
    "quoted.csv": (lambda f, d: pd.DataFrame(d).map("{:,}".format).to_csv(f), "thous"),
    "photo.jpg": (lambda f, d: f.write_bytes(b"\xff\xd8"), "format is unknown"),
    "walk.bag": (lambda f, d: f.write_bytes(b"#ROSBAG V2.0"), "export a frame"),
    "colour.exr": (lambda f, d: write_exr(f, R=d, G=d / 2, B=d / 3), "`variable`.*B, G, R"),
    "word.csv": (
        lambda f, d: f.write_text("about " + pd.DataFrame(d).to_csv(header=False, index=False)),
        "line 1 ",
    ),
    "future.npz": (lambda f, d: np.savez(f, format=2, points=d), "format 2"),
}


@pytest.mark.parametrize("name", UNCLEAR)
def test_unclear_files_name_the_cause(tmp_path, name, millimetres, camera):
    write, words = UNCLEAR[name]
    write(tmp_path / name, millimetres)
    with pytest.raises(ValueError, match=f"{name}: .*{words}"):
        read_range_image(tmp_path / name, camera)


def test_variable_frame_and_unit_settle_what_is_unclear(tmp_path, millimetres, camera, points):
    stack = np.stack([millimetres + 500] * 4 + [millimetres * 10])
    np.save(tmp_path / "stack.npy", stack)
    tifffile.imwrite(tmp_path / "stack.tif", stack, photometric="minisblack")
    savemat(tmp_path / "stack.mat", {"other": stack[0], "depths": np.moveaxis(stack, 0, 2)})
    for path in tmp_path.iterdir():
        image = read_range_image(path, camera, depth_unit=1e-4, frame=4, variable="depths")
        np.testing.assert_allclose(image.points, points, atol=1e-6)


@pytest.mark.parametrize("count", [2, 3, 4, 23, 30, 40, 55])
@pytest.mark.parametrize("axis", [0, 2])
def test_the_camera_tells_a_stack_s_frame_axis(tmp_path, millimetres, camera, points, count, axis):
    stack = np.stack([millimetres + 20] * (count - 1) + [millimetres], axis)
    np.save(tmp_path / "a.npy", stack)
    savemat(tmp_path / "a.mat", {"depth": stack})
    for path in tmp_path.iterdir():
        for given_camera in (camera, "50,52,19.5,14.5"):
            image = read_range_image(path, given_camera, frame=count - 1)
            np.testing.assert_allclose(image.points, points, atol=1e-6)
        for other in (None, "kinect"):
            with pytest.raises(ValueError, match=r"stack of shape.*`camera"):
                read_range_image(path, other)


def test_a_stack_that_fits_either_way_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((20, 20, 20)))
    with pytest.raises(ValueError, match="which axis"):
        read_range_image(tmp_path / "a.npy", "30,30,9.5,9.5,20,20")


def test_stacks_of_points_need_no_camera(tmp_path, points):
    for axis in (0, 3):
        np.save(tmp_path / "a.npy", np.stack([2 * points] * 4 + [points], axis))
        image = read_range_image(tmp_path / "a.npy", frame=4)
        np.testing.assert_allclose(image.points, points, atol=1e-6)


def test_the_size_limit_is_on_the_chosen_frame(tmp_path, camera, monkeypatch):
    monkeypatch.setattr(check_size, "__defaults__", (40 * 30,))
    stack = np.full((30, 40, 70), 1000, np.uint16)
    savemat(tmp_path / "a.mat", {"depth": stack})
    np.savez(tmp_path / "a.npz", depth=stack)
    for path in tmp_path.iterdir():
        assert read_range_image(path, camera, frame=69).shape == (30, 40)
    np.savez(path := tmp_path / "a.npz", depth=stack[:, :, :40].repeat(2, axis=0))
    with pytest.raises(ValueError, match="too large"):
        read_range_image(path, camera)


@pytest.mark.parametrize("count", [800, 60_000])
def test_a_scan_from_all_round_is_refused_and_its_near_half_is_not(tmp_path, count):
    turn, height = np.random.default_rng(0).uniform(-1, 1, (2, count))
    cloud = np.c_[0.04 * np.sin(np.pi * turn), 0.1 * height, 0.9 - 0.04 * np.cos(np.pi * turn)]
    np.save(tmp_path / "a.npy", cloud)
    with pytest.raises(ValueError, match="not one view"):
        read_range_image(tmp_path / "a.npy", "kinect")
    np.save(tmp_path / "a.npy", cloud[np.abs(turn) < 0.45])
    assert np.nanmax(read_range_image(tmp_path / "a.npy", "kinect").depth) < 0.9


def test_messages_name_the_argument_in_python_and_the_flag_in_a_terminal(files):
    with pytest.raises(ValueError, match='`camera="') as refusal:
        read_range_image(files / "forward.xyz")
    assert "--" not in str(refusal.value)
    assert re.search(r"\(--camera\).* --camera \d+,\d+,", with_flags(str(refusal.value)))


def test_a_snapshot_needs_its_metadata_and_a_depth_stream(tmp_path, millimetres, points):
    write_snapshot(tmp_path / "a.raw", millimetres)
    np.testing.assert_allclose(read_range_image(tmp_path / "a.raw").points, points, atol=1e-6)
    (tmp_path / "a_metadata.csv").write_text(METADATA.replace("Z16", "YUYV"))
    with pytest.raises(ValueError, match="YUYV, not depth"):
        read_range_image(tmp_path / "a.raw")
    (tmp_path / "a_metadata.csv").unlink()
    with pytest.raises(ValueError, match=r"a_metadata\.csv"):
        read_range_image(tmp_path / "a.raw")


def test_huge_files_are_refused_before_memory_is_taken(tmp_path):
    size = b"IHDR" + struct.pack(">IIBBBBB", 30000, 30000, 16, 0, 0, 0, 0)
    chunks = struct.pack(">I", 13) + size + struct.pack(">I", zlib.crc32(size)) + b"\0\0\0\0IDAT"
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    header = io.BytesIO()
    layout = {"descr": "<u2", "fortran_order": False, "shape": (30000, 30000)}
    np.lib.format.write_array_header_1_0(header, layout)
    (tmp_path / "a.npy").write_bytes(header.getvalue())
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("depth.npy", header.getvalue())
    write_pcd(tmp_path / "a.pcd", np.ones((2, 3)), points=10**9, width=10**9)
    (tmp_path / "a.ply").write_text("ply\nformat ascii 1.0\nelement vertex 900000000\nend_header\n")
    (tmp_path / "a.csv").write_text(("0," * 4999 + "0\n") * 5000)
    tifffile.imwrite(tmp_path / "a.tif", shape=(5000, 5000), dtype="u2")
    tracemalloc.start()
    for path in list(tmp_path.iterdir()):
        with pytest.raises(ValueError, match="too large"):
            read_range_image(path, "kinect")
        path.unlink()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6


def test_a_pixel_takes_the_nearest_point(tmp_path, camera, points):
    np.save(tmp_path / "a.npy", np.concatenate([loose(points) * 1.5, loose(points)]))
    image = read_range_image(tmp_path / "a.npy", camera)
    np.testing.assert_allclose(image.points, points, atol=1e-6)


def test_a_coarse_cloud_is_filled_on_its_surfaces_but_not_across_a_jump(tmp_path, camera):
    rays = camera.rays()
    planes = np.where(rays[..., :1] < 0, 1.0, 2.0) * rays / (1 + 0.5 * rays[..., 1:2])
    np.save(tmp_path / "a.npy", planes.reshape(-1, 3))
    image = read_range_image(tmp_path / "a.npy", Camera(160, 160, 63.5, 47.5, 128, 96))
    _, y, z = image.points[np.isfinite(image.depth)].T
    assert len(z) > 0.85 * 128 * 96
    assert np.abs(np.abs(z + 0.5 * y - 1.5) - 0.5).max() < 1e-5


def test_the_camera_suggested_for_a_cloud_holds_it(files, points):
    with pytest.raises(ValueError, match="would hold it") as refusal:
        read_range_image(files / "forward.xyz")
    image = read_range_image(files / "forward.xyz", str(refusal.value).split('"')[-2])
    assert np.isfinite(image.depth).sum() > 0.9 * len(loose(points))
    with pytest.warns(UserWarning, match="outside the camera's view"):
        read_range_image(files / "forward.xyz", "60,60,19.5,14.5,40,30")


@pytest.mark.parametrize("scene", ["learn0", "test63"])
def test_a_real_cloud_matches_its_depth_map(real_data, scene):
    folder = real_data("range/osd")
    cloud = read_range_image(real_data(f"range/osd/{scene}.pcd"))
    picture = read_range_image(folder / f"{scene}_depth.png", "kinect")
    np.testing.assert_allclose(cloud.points, picture.points, atol=1e-6)


def test_a_real_sparse_cloud_faces_forward(real_data):
    path = real_data("range/curvsurf/sample.xyz")
    image, cloud = read_range_image(path, "kinect"), np.loadtxt(path) * Y_UP
    rows, columns = np.rint(KINECT_CAMERA.project(cloud)).astype(int).T
    assert np.mean(np.abs(image.points[rows, columns] - cloud).max(axis=1) < 1e-6) > 0.99
    assert np.isfinite(image.depth).sum() > 10 * len(cloud)
