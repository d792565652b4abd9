"""Clouds of points, laid out as range images in our camera frame."""

import warnings

import numpy as np

from geon_lab.errors import InputError
from geon_lab.geometry.camera import Camera
from geon_lab.geometry.depth_units import HOLE, has_return
from geon_lab.sensors.limits import check_size

NEIGHBORS = 24  # enough for each of two layers to surround a point
LAYER_GAP = 0.02  # of the distance: more than a depth camera's usual noise
MOST_LAYERED = 0.1  # the share of points at which noise and clutter can look like two layers
_NOT_ONE_VIEW = (
    "the points must be one view in the sensor's own frame, with z forward, or with y up and z "
    "backward"
)


def orient_grid(points: np.ndarray) -> np.ndarray:
    """Flip the axes of an organised cloud until x grows with the column and y with the row."""
    points = _in_front(points)
    returned = np.flatnonzero(~np.isnan(points[..., 2]))
    rows, columns = np.divmod(returned[:: len(returned) // 5000 + 1], points.shape[1])
    x, y, z = points[rows, columns].T
    with np.errstate(invalid="ignore", divide="ignore"):
        agreement = np.array([np.corrcoef(x / z, columns)[0, 1], np.corrcoef(y / z, rows)[0, 1]])
    if not (np.abs(agreement) > 0.9).all():
        raise InputError(
            f"its three values a pixel are not x, y and z as a camera sees them: {_NOT_ONE_VIEW}. "
            "A colour picture of depth does not hold the distances"
        )
    for axis in np.flatnonzero(agreement < 0):
        points[..., axis] *= -1
    return points


def project_cloud(points: np.ndarray, camera: Camera | None) -> np.ndarray:
    """Give each pixel the nearest of the points (n, 3) that fall on it, unmoved."""
    points = _in_front(points)
    points = points.compress(~np.isnan(points[:, 2]), axis=0)  # far quicker than points[mask]
    if camera is None:
        raise InputError(
            "an unorganised cloud needs a camera to lay it out as an image (`camera`). Give the "
            f"one that took it; failing that, {_camera_that_fits(points)} would hold it"
        )
    places = camera.project(points)
    pixels = np.rint(places.clip(-1, 1e6)).astype(np.intp)
    height, width = camera.shape or _shape_about_center(camera, pixels)
    check_size(height * width)
    rows, columns = pixels.T
    inside = (rows >= 0) & (columns >= 0) & (rows < height) & (columns < width)
    if inside.mean() < 0.99:
        message = (
            f"{1 - inside.mean():.0%} of the points lie outside the camera's view; "
            f"{_camera_that_fits(points)} would hold them all"
        )
        if inside.mean() < 0.5:
            raise InputError(message)
        warnings.warn(message, stacklevel=2)
    # Points on pixel centres came from this camera, in one view.
    on_centers = bool(np.abs(places[::7] - np.rint(places[::7])).mean() < 0.1)
    if not on_centers and (layered := _layered_share(points, places)) > MOST_LAYERED:
        raise InputError(
            f"it is not one view: at {layered:.0%} of its points one surface hides another, as in "
            f"a scan from all round, but {_NOT_ONE_VIEW}"
        )
    index = np.where(inside, rows * width + columns, height * width)  # one spare, for the rest
    nearest = np.full(height * width + 1, np.inf, np.float32)
    np.minimum.at(nearest, index, points[:, 2])
    seen = inside & (points[:, 2] == nearest[index])
    points, places = points.compress(seen, axis=0), places.compress(seen, axis=0)
    grid = np.full((height, width, 3), np.nan, np.float32)
    grid.reshape(-1, 3)[index[seen]] = points
    if _is_sparse(grid, places, on_centers):
        _fill_between(grid, points, places)
    return grid


def _in_front(points: np.ndarray) -> np.ndarray:
    """Mark empty points as NaN, and turn a cloud with y up and z backward to face forward."""
    points = np.array(points, dtype=np.float32)
    x, y, z = np.moveaxis(points, -1, 0)
    returned = has_return(np.abs(z)) & (np.abs(x) + np.abs(y) < HOLE)
    ahead, behind = np.sum(returned & (z > 0)), np.sum(returned & (z < 0))
    if ahead + behind == 0:
        raise InputError("it is empty: no point has a return")
    if min(ahead, behind) > 0.05 * (ahead + behind):
        raise InputError(f"it has points on both sides of the sensor, but {_NOT_ONE_VIEW}")
    if behind > ahead:
        points[..., 1:] *= -1
    points[~(returned & (z > 0))] = np.nan
    return points


def _shape_about_center(camera: Camera, pixels: np.ndarray) -> tuple[int, int]:
    """A camera without a size is centred, give or take a tenth."""
    centered = np.array(camera.likely_shape)
    height, width = np.clip(pixels.max(axis=0) + 1, centered, 1.1 * centered).astype(int).tolist()
    return height, width


def _camera_that_fits(points: np.ndarray) -> str:
    """Describe a camera that sees the whole cloud, with about one point to a pixel."""
    low, high = np.percentile(points[:, :2] / points[:, 2:], [0.05, 99.95], axis=0)
    extent = np.maximum(high - low, 1e-3)
    focal = max(1, round(np.sqrt(len(points) / extent.prod())))
    (cx, cy), (width, height) = -low * focal, np.ceil(extent * focal) + 1
    return f'`camera="{focal},{focal},{cx:.1f},{cy:.1f},{width:.0f},{height:.0f}"`'


def _layered_share(points: np.ndarray, places: np.ndarray) -> float:
    """Return the share of points round which two surfaces lie, one behind the other.

    At an outline two surfaces meet too, but each keeps to its own side.
    """
    from scipy.spatial import KDTree

    # Bands of 16 rows are sample enough, and keep each point's neighbours.
    bands = np.rint((places[:, 0] - np.median(places[::50, 0])) / 16).astype(int)
    sampled = bands % (len(places) // 20_000 + 1) == 0
    z, places = points[sampled, 2], places.compress(sampled, axis=0)
    if len(z) <= NEIGHBORS:
        return 0.0
    probes = places[:: len(z) // 500 + 1]
    _, near = KDTree(places, balanced_tree=False).query(probes, NEIGHBORS)
    near = np.take_along_axis(near, z[near].argsort(axis=1), axis=1)  # from front to back
    gaps = np.diff(z[near], axis=1)
    is_split = gaps.max(axis=1) > np.maximum(gaps.sum(axis=1) / 2, LAYER_GAP * z[near[:, 0]])
    in_front = np.arange(NEIGHBORS) <= gaps.argmax(axis=1)[:, None]
    quadrant = (places[near] > probes[:, None]) @ [1, 2]
    held = [
        (layer & (quadrant == q)).any(axis=1) for layer in (in_front, ~in_front) for q in range(4)
    ]
    return float(np.mean(is_split & np.all(held, axis=0)))


def _is_sparse(grid: np.ndarray, places: np.ndarray, on_centers: bool) -> bool:
    """A cloud is coarser than the pixels if many of its points have an empty pixel beside them."""
    filled = ~np.isnan(grid[..., 2])
    with_neighbors = np.sum(filled[:-1, :-1] & filled[1:, :-1] & filled[:-1, 1:])
    # The gaps between points on pixel centres are real, unless the cloud was thinned out.
    return bool(len(places) >= 100 and with_neighbors < (0.1 if on_centers else 0.9) * filled.sum())


def _longest_edges(triangles: np.ndarray) -> np.ndarray:
    return np.linalg.norm(triangles - np.roll(triangles, 1, axis=1), axis=-1).max(axis=1)


def _fill_between(grid: np.ndarray, points: np.ndarray, places: np.ndarray) -> None:
    """Fill the empty pixels from small triangles of points, never across a hole or a depth jump."""
    from scipy.spatial import Delaunay

    mesh = Delaunay(places)
    corners = points[mesh.simplices]
    in_image = _longest_edges(places[mesh.simplices])
    in_space = _longest_edges(corners) / corners[:, 0, 2]  # over z, so that near and far compare
    small = (in_image < 3 * np.median(in_image)) & (in_space < 6 * np.median(in_space))
    empty = np.argwhere(np.isnan(grid[..., 2]))
    triangle = mesh.find_simplex(empty)
    covered = (triangle >= 0) & small[triangle]
    empty, triangle = empty[covered], triangle[covered]
    affine = mesh.transform[triangle]
    first_two = np.einsum("nij,nj->ni", affine[:, :2], empty - affine[:, 2])
    # Weights that are linear in the image become linear in space when divided by z.
    weights = np.column_stack([first_two, 1 - first_two.sum(axis=1)]) / corners[triangle, :, 2]
    weights /= weights.sum(axis=1, keepdims=True)
    grid[tuple(empty.T)] = np.einsum("nk,nkj->nj", weights, corners[triangle])
