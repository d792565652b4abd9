"""From labelled patches to parts, by region growing on a neighbour graph (dissertation, 5.3)."""

from itertools import chain

import numpy as np
from scipy import ndimage, sparse
from scipy.spatial import Delaunay, KDTree
from sklearn.base import BaseEstimator

from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.scene_model import Part, SceneModel
from geon_lab.primitives.stages import Scorer


def neighbor_graph(centers: np.ndarray) -> np.ndarray:
    """The links of the relative neighbourhood graph of distinct points, as pairs of indices.

    Two points are linked unless a third is closer to each of them than they are to each other.
    """
    points = np.asarray(centers, dtype=float)
    if len(points) < 2:
        return np.empty((0, 2), int)
    edges = _candidate_edges(points)
    p, q = points[edges.T]
    length2 = _squared_distance(p, q)
    # Any such third point lies within √3/2 of the link's length from its middle.
    nearby = KDTree(points).query_ball_point((p + q) / 2, np.sqrt(0.75 * length2))
    edge = np.repeat(np.arange(len(edges)), [len(found) for found in nearby])
    third = points[np.fromiter(chain.from_iterable(nearby), int)]
    detour2 = np.maximum(_squared_distance(p[edge], third), _squared_distance(q[edge], third))
    return np.delete(edges, edge[detour2 < length2[edge]], axis=0)


def grow_regions(edges: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Number each patch's region from 0, growing along links whose ends have one label."""
    p, q = edges[labels[edges[:, 0]] == labels[edges[:, 1]]].T
    links = sparse.coo_array((np.ones(len(p)), (p, q)), shape=(len(labels), len(labels)))
    return sparse.csgraph.connected_components(links, directed=False)[1]


def remove_outliers(
    centers: np.ndarray, labels: np.ndarray, regions: np.ndarray, min_radius: float
) -> np.ndarray:
    """Give the patches of specks and slivers the label of the nearest patch in a solid region.

    A region is solid if one of its patches is `min_radius` or more from every other label.
    """
    is_core = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        own = labels == label
        gap = KDTree(centers[~own]).query(centers[own], distance_upper_bound=min_radius)[0]
        is_core[own] = gap >= min_radius
    solid = np.isin(regions, regions[is_core])
    cleaned = labels.copy()
    if solid.any():
        cleaned[~solid] = labels[solid][KDTree(centers[solid]).query(centers[~solid])[1]]
    return cleaned


def paint(centers: np.ndarray, values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Give every pixel of an image of this shape the value of the nearest patch centre."""
    owner = np.full(shape[:2], -1)
    owner[*centers.T] = np.arange(len(centers))
    nearest = ndimage.distance_transform_edt(owner < 0, return_distances=False, return_indices=True)
    return values[owner[*nearest]]


class RegionGrowing(BaseEstimator):
    """The dissertation's grouping stage: neighbouring patches of one class are one part.

    It fits no solids, and two touching parts of one shape become a single part.

    Parameters
    ----------
    min_radius : float
        Regions too small or thin to hold a disc of this radius, in pixels, are outliers.
    """

    def __init__(self, min_radius: float = 5.0) -> None:
        self.min_radius = min_radius

    def group(self, image: RangeImage, scorer: Scorer) -> SceneModel:
        """The parts, the largest first; a confidence is the shape's mean share of the scores."""
        centers = scorer.sample(image)
        if len(centers) == 0:
            return SceneModel(np.zeros(image.shape, np.int32), [])
        scores = scorer.scores(image, centers)
        edges, labels = neighbor_graph(centers), scores.argmax(axis=1)
        labels = remove_outliers(centers, labels, grow_regions(edges, labels), self.min_radius)
        regions = grow_regions(edges, labels)

        region_map, seen = paint(centers, regions, image.shape), np.isfinite(image.depth)
        areas = np.bincount(region_map[seen], minlength=regions.max() + 1)
        shapes = scorer.classes_[labels[np.unique(regions, return_index=True)[1]]]
        own_scores = scores[np.arange(len(labels)), labels] / scores.sum(axis=1)
        confidences = np.bincount(regions, own_scores) / np.bincount(regions)
        parts: list[Part] = []
        part_ids = np.zeros(len(areas), np.int32)
        for region in np.argsort(-areas, kind="stable"):
            if shapes[region] != "background" and areas[region]:
                parts.append(Part(len(parts) + 1, str(shapes[region]), float(confidences[region])))
                part_ids[region] = len(parts)
        return SceneModel(part_ids[region_map] * seen, parts)


def _candidate_edges(points: np.ndarray) -> np.ndarray:
    """Sides of Delaunay triangles, less each triangle's longest: they include all the links."""
    n = len(points)
    if n < 4:
        return np.transpose(np.triu_indices(n, 1))
    # QJ nudges the points, which lets Qhull triangulate even a straight line of them.
    triangles = np.sort(Delaunay(points, qhull_options="QJ").simplices).astype(np.int64)
    p, q = triangles[:, [0, 0, 1]], triangles[:, [1, 2, 2]]
    length2 = _squared_distance(points[p], points[q])
    longest = length2 > np.sort(length2)[:, 1:2]
    sides = p * n + q
    return np.transpose(np.divmod(np.setdiff1d(sides, sides[longest]), n))


def _squared_distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.square(a - b).sum(axis=-1)
