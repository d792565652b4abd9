"""Reading each range format, and rendering, at the usual size and at ten times the pixels."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import open3d
import tifffile
import trimesh
from PIL import Image
from pypcd4 import Encoding, PointCloud
from scipy.io import loadmat, savemat
from timing import Row, median_seconds

from geon_lab.geometry.camera import Camera
from geon_lab.geometry.range_image import RangeImage
from geon_lab.geometry.solids import Sphere
from geon_lab.paths import bundled
from geon_lab.sensors.range_files import read_range_image
from geon_lab.simulation.raycast import render
from geon_lab.simulation.scenes import wall

CAMERAS = [
    Camera(525, 525, 319.5, 239.5, 640, 480, depth_unit=0.001),
    Camera(1660, 1660, 1011.5, 758.5, 2024, 1518, depth_unit=0.001),
]
MESHES = [Sphere(np.array([0, 0, 1.0]), 0.2).mesh(), wall(1.5).mesh()]

# A peer's name, and its way from a file to the z of every point.
Peer = tuple[str, Callable[[Path], np.ndarray]]


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for camera in CAMERAS:
            size = f"{camera.width}×{camera.height}"
            yield Row(f"render {size}", median_seconds(partial(render, MESHES, camera), 3))
            for name, peer in _write_files(Path(folder), camera).items():
                yield _race(f"read {name}, {size}", Path(folder) / name, camera, peer)
        yield from _sr4000_rows(Path(folder))


def _race(work: str, path: Path, camera: Camera | None, peer: Peer) -> Row:
    name, read = peer
    np.testing.assert_allclose(read_range_image(path, camera).depth.ravel(), read(path), atol=1e-5)
    repeats = 1 if path.stat().st_size > 12e6 else 3
    ours = median_seconds(partial(read_range_image, path, camera), repeats)
    return Row(work, ours, name, median_seconds(partial(read, path), repeats))


def _write_files(folder: Path, camera: Camera) -> dict[str, Peer]:
    noise = np.random.default_rng(0).normal(0, 2, camera.shape)
    depth = np.rint(1000 * render(MESHES, camera).depth + noise).astype(np.uint16)
    image = RangeImage.from_depth(depth, camera)
    points = image.points.reshape(-1, 3)
    Image.fromarray(depth).save(folder / "depth.png", compress_level=1)
    tifffile.imwrite(folder / "depth.tif", depth)
    np.save(folder / "depth.npy", depth)
    savemat(folder / "depth.mat", {"depth": depth})
    depth.tofile(folder / "depth.raw")
    np.savetxt(folder / "depth.csv", depth, "%d", ",")
    image.save(folder / "capture.npz")
    cloud = PointCloud.from_xyz_points(points)
    header = cloud.metadata.derive(width=camera.width, height=camera.height)
    PointCloud(header, cloud.pc_data).save(folder / "organised.pcd", Encoding.BINARY_COMPRESSED)
    trimesh.PointCloud(points).export(folder / "loose.ply")
    (folder / "loose.xyz").write_text(
        "%.4f %.4f %.4f\n" * len(points) % tuple(points.ravel().tolist())
    )
    intrinsics = open3d.camera.PinholeCameraIntrinsic(
        camera.width, camera.height, camera.fx, camera.fy, camera.cx, camera.cy
    )

    def lifted(name: str, read: Callable[[Path], np.ndarray]) -> Peer:
        def to_points(path: Path) -> np.ndarray:
            picture = open3d.geometry.Image(np.ascontiguousarray(read(path)).view(np.uint16))
            cloud = open3d.geometry.PointCloud.create_from_depth_image(picture, intrinsics)
            return np.asarray(cloud.points)[:, 2]

        return name, to_points

    def open3d_cloud(path: Path) -> np.ndarray:
        return np.asarray(open3d.io.read_point_cloud(str(path)).points)[:, 2]

    return {
        "depth.png": lifted("Open3D", lambda path: open3d.io.read_image(str(path))),
        "depth.tif": lifted("tifffile + Open3D", tifffile.imread),
        "depth.npy": lifted("NumPy + Open3D", np.load),
        "depth.mat": lifted("SciPy + Open3D", lambda path: loadmat(path)["depth"]),
        "depth.raw": lifted("NumPy + Open3D", lambda f: np.fromfile(f, "u2").reshape(depth.shape)),
        "depth.csv": lifted("NumPy + Open3D", partial(np.loadtxt, dtype="u2", delimiter=",")),
        "capture.npz": ("NumPy", lambda path: np.load(path)["points"][..., 2].ravel()),
        "organised.pcd": ("Open3D", open3d_cloud),
        "loose.ply": ("Open3D, no projection", open3d_cloud),
        "loose.xyz": ("Open3D, no projection", open3d_cloud),
    }


def _sr4000_rows(folder: Path) -> Iterator[Row]:
    sample = bundled("data/samples") / "cone.srs"
    x, y, z = np.moveaxis(np.nan_to_num(read_range_image(sample).points, nan=1), -1, 0)
    np.savetxt(folder / "frame.dat", np.concatenate([z, -x, -y, z * 0, z * 0]), "%.5f", "\t")
    (folder / "frame.bdat").write_bytes(np.array([z, -x, -y, z * 0], "<f4").tobytes())
    for name, read in [
        ("frame.dat", lambda path: np.loadtxt(path, comments="%")[:144].ravel()),
        ("frame.bdat", lambda path: np.fromfile(path, "<f4")[: z.size]),
    ]:
        yield _race(f"read {name}, 176×144", folder / name, None, ("NumPy, numbers only", read))
    content = sample.read_bytes()
    for count in (300, 3000):
        with (folder / "long.srs").open("wb") as file:
            file.writelines([content[:100], *[content[100:]] * (count // 2)])
        last = partial(read_range_image, folder / "long.srs", frame=count - 1)
        yield Row(f"read the last of {count:,} frames of an .srs", median_seconds(last))
