"""CGAL's Efficient RANSAC as a peer, with its thresholds tuned for each image size.

It is judged generously. It has no box, so planes and radii over 0.2 m count as boxes; cones that
open by under 0.15 rad count as cylinders; and the true labels say which planes are the table.
"""

import re
import time
from typing import NamedTuple

import numpy as np
from CGAL.CGAL_Kernel import Point_3
from CGAL.CGAL_Point_set_3 import Point_set_3
from CGAL.CGAL_Point_set_processing_3 import pca_estimate_normals
from CGAL.CGAL_Shape_detection import efficient_RANSAC

from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.parts import Part
from geon_lab.primitives.scene_model import SceneModel


class Settings(NamedTuple):
    step: int
    neighbors: int
    epsilon: float
    normal_threshold: float


SMALL, LARGE = Settings(1, 20, 0.005, 0.93), Settings(2, 40, 0.003, 0.9)


def detect(image: RangeImage, true_parts: np.ndarray) -> tuple[SceneModel, float]:
    """Return CGAL's shapes, and the seconds that its normals and RANSAC took."""
    step, neighbors, epsilon, normal_threshold = LARGE if image.depth.size > 100_000 else SMALL
    grid = image.points[::step, ::step]
    measured = np.isfinite(grid[..., 2])
    cloud = Point_set_3()
    for point in grid[measured].tolist():
        cloud.insert(Point_3(*point))
    cloud.add_normal_map()
    shape_map = cloud.add_int_map("shape")

    start = time.process_time()
    pca_estimate_normals(cloud, neighbors)
    descriptions = efficient_RANSAC(
        cloud,
        shape_map,
        min_points=100,
        epsilon=epsilon,
        cluster_epsilon=0.015,
        normal_threshold=normal_threshold,
        planes=True,
        cones=True,
        cylinders=True,
        spheres=True,
    )
    seconds = time.process_time() - start

    ids = np.zeros(measured.shape, int)
    # RANSAC reorders the cloud's indices, so the map is read by original index.
    ids[measured] = [shape_map.get(i) + 1 for i in range(cloud.size())]
    ids = ids.repeat(step, axis=0).repeat(step, axis=1)[: image.shape[0], : image.shape[1]]
    parts = []
    for k, description in enumerate(descriptions, start=1):
        mask, shape = ids == k, _shape(description)
        if shape == "box" and 2 * np.count_nonzero(true_parts[mask] == 0) > mask.sum():
            ids[mask] = 0
        else:
            parts.append(Part(k, shape, 1.0))
    return SceneModel(ids, parts), seconds


def _shape(description: str) -> str:
    kind = re.findall(r"Type: (\w+)", description)[0]
    sizes = {k: float(v) for k, v in re.findall(r"(radius|angle): ?([-+.e\d]+)", description)}
    if kind == "plane" or sizes.get("radius", 0) > 0.2:
        return "box"
    return "cylinder" if kind == "cone" and sizes["angle"] < 0.15 else kind
