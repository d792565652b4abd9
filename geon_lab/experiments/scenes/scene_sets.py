"""The labelled scenes on which object models are scored. None of them trains anything."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from geon_lab.experiments.scenes.scene_scores import IGNORED
from geon_lab.experiments.tables import read_table
from geon_lab.geometry.camera import KINECT_CAMERA
from geon_lab.geometry.range_image import RangeImage
from geon_lab.geometry.solids import SHAPES, Solid
from geon_lab.paths import data_folder
from geon_lab.simulation.noise import REALSENSE, StereoModel
from geon_lab.simulation.scenes import SimulatedScene, suspended_scene
from geon_lab.simulation.tabletop import tabletop_scene
from geon_lab.simulation.varied import random_misfit, varied_scene

SIMULATED: dict[str, Callable[[np.random.Generator], SimulatedScene]] = {
    "tabletop": tabletop_scene,
    "suspended": lambda rng: suspended_scene(str(rng.choice(SHAPES)), rng),
    "varied": varied_scene,
    "misfits": lambda rng: varied_scene(rng, extra=random_misfit),
    "kinect": lambda rng: tabletop_scene(rng, StereoModel()),
    "realsense": lambda rng: tabletop_scene(rng, REALSENSE),
}


class Labelled(NamedTuple):
    """A range image, and the arguments with which `score_scene` scores a model of it."""

    image: RangeImage
    part_map: np.ndarray
    shapes: Mapping[int, str]
    solids: Sequence[Solid] = ()
    least_pixels: int | None = None


def labelled(scene: SimulatedScene) -> Labelled:
    """Return a simulated scene's truth. Pixels without a return are not scored."""
    part_map = np.where(np.isfinite(scene.image.depth), scene.part_map, IGNORED)
    return Labelled(scene.image, part_map, scene.shapes, scene.solids)


def simulated_scenes(
    name: str, count: int, seed: int = 0, kinds: Mapping[str, Callable] = SIMULATED
) -> Iterator[Labelled]:
    """Yield test scenes of one of the ``kinds``."""
    stream = 100 + list(kinds).index(name)  # training and calibration use streams below 100
    for i in range(count):
        yield labelled(kinds[name](np.random.default_rng([seed, stream, i])))


def osd_names(split: str = "") -> list[str]:
    """List the OSD scenes whose objects' shapes we have labels for: "learn", "test" or both."""
    return [name for name in read_table("classes")["scene"].unique() if name.startswith(split)]


def osd_scene(name: str) -> Labelled:
    """Read a scene of the Object Segmentation Database (``geon-lab download osd``)."""
    millimeters, labels = read_depth_and_labels(f"osd/{name}")
    # 0 is nothing and 1 to 9 the table; from 20 up, the last digit counts an object's pieces.
    part_map = np.select([labels == 0, labels < 20], [IGNORED, 0], labels // 10)
    rows = read_table("classes").loc[lambda table: table["scene"] == name]
    shapes = dict(zip(rows["object"].tolist(), rows["shape"], strict=True))
    return Labelled(RangeImage.from_depth(millimeters / 1000, KINECT_CAMERA), part_map, shapes)


def read_depth_and_labels(stem: str) -> list[np.ndarray]:
    """Read ``STEM_depth.png`` and ``STEM_label.png`` from ``range`` in the data folder."""
    paths = (data_folder() / "range" / f"{stem}_{kind}.png" for kind in ("depth", "label"))
    return [np.array(Image.open(path)).astype(int) for path in paths]
