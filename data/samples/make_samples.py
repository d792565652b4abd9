"""Make the files beside this script. They are simulated: no camera took them.

PYTHONPATH=training ./run python data/samples/make_samples.py
"""

import json
import struct
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation
from untidy.scenes import SETTINGS, untidy_scene

from geon_lab.geometry.camera import SR4000_CAMERA
from geon_lab.geometry.solids import Box, Cone, Cylinder, Sphere
from geon_lab.primitives.solid_fitting.surface import ray_map
from geon_lab.sensors.formats.swissranger import LENS_OFFSET, WORD_AT_30_MHZ
from geon_lab.simulation.rig import rig_frames
from geon_lab.simulation.scenes import simulate

HERE = Path(__file__).parent


def tabletop_depth() -> np.ndarray:
    """Return one of each shape on a table seen from 35° above, in millimetres."""
    tilt = Rotation.from_euler("x", 125, degrees=True)  # the table's axes: right, away, up
    up = tilt.apply([0, 0, 1])

    def at(right: float, away: float, height: float) -> np.ndarray:
        return tilt.apply([right, away, height]) + np.array([0, 0.05, 0.95])

    turned = (tilt * Rotation.from_euler("z", 30, degrees=True)).as_matrix()
    solids = [
        Box(at(-0.17, 0.10, 0.07), np.array([0.14, 0.10, 0.14]), turned),
        Cylinder(at(0.10, 0.16, 0.08), 0.05, 0.16, up),
        Cone(at(0.20, -0.08, 0.08), 0.06, 0.16, up),
        Sphere(at(-0.03, -0.14, 0.06), 0.06),
    ]
    table = Box(at(0, 0, -0.01), np.array([4, 4, 0.02]), tilt.as_matrix())
    depth = simulate(solids, [table], rng=0).image.depth
    return np.rint(1000 * np.nan_to_num(depth)).astype(np.uint16)


def cone_stream(frames: int) -> bytes:
    """Return a hanging cone as a SwissRanger stream: a device, its settings, then the frames."""
    records = [(1, struct.pack("<3I", 0x75, 3, 0)), (2, bytes(64))]
    rays = SR4000_CAMERA.rays()
    for frame in rig_frames("cone", frames, rng=0, upright=False):
        distance = (frame.depth + LENS_OFFSET) * np.linalg.norm(rays, axis=-1)
        words = np.minimum(np.nan_to_num(distance) / WORD_AT_30_MHZ, 0xFFFC).astype("<u2") & 0xFFFC
        records.append((3, words.tobytes() + np.asarray(frame.amplitude, "<u2").tobytes()))
    body = b"".join(struct.pack("<II", kind, 8 + len(data)) + data for kind, data in records)
    return b"srIO\1\0\0\0" + body


def write_untidy(folder: Path) -> None:
    """For each setting, write the one of ten training scenes that has most things in view."""
    folder.mkdir(exist_ok=True)
    for setting in SETTINGS:
        scenes = [untidy_scene([0, 11, i], setting) for i in range(10)]
        image = max(scenes, key=lambda s: np.sum(np.bincount(s.part_map.ravel()) > 400)).image
        millimetres = np.rint(1000 * np.nan_to_num(image.depth)).astype(np.uint16)
        Image.fromarray(millimetres).save(folder / f"{setting}.png")
        (height, width), focal = image.shape, round(ray_map(image.points)[1], 2)
        camera = {"fx": focal, "fy": focal, "cx": (width - 1) / 2, "cy": (height - 1) / 2}
        (folder / f"{setting}.json").write_text(json.dumps(camera | {"depth_scale": 1}) + "\n")


if __name__ == "__main__":
    Image.fromarray(tabletop_depth()).save(HERE / "tabletop_depth.png")
    (HERE / "cone.srs").write_bytes(cone_stream(frames=2))
    write_untidy(HERE / "untidy")
