"""One frame as the fitter sees it, in its camera's frame: its regions and its large planes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from geon_lab.geometry.planes import Plane, largest_plane
from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.solid_fitting.fitting import Cloud
from geon_lab.primitives.solid_fitting.kernels import kernel
from geon_lab.primitives.solid_fitting.segmenting import ask_segmenter, at_nodes, segment
from geon_lab.primitives.solid_fitting.surface import Ripple, Surface, spread, without_terraces
from geon_lab.primitives.solid_fitting.views import View

SAMPLE_POINTS = 160  # enough for a fit's eight unknowns, with half of them outliers
SLACK = 0.0025  # metres by which any real thing strays from its ideal solid
SAG = 0.02  # of its width, by which a large one strays further

MOST_PLANES = 6
PLANE_POINTS = 1000  # of the background, among which planes are sought
SEED_CHORD = 8  # pixels: long, because a stereo camera's ripple tilts a short one
THICKNESS = 0.006  # of the depth: real cameras bend a flat table by about this much
# To choose the plane under a thing, a metre of air beneath the thing weighs as much as:
METRES_ASIDE = 4.0  # this far from it to where the plane was seen
UPSIDE_DOWN = 0.06  # and a plane that faces down in the image costs this many metres

OUTLINE_ARM = 3  # pixels beyond an outline at which the neighbour is looked at, past any blur
STEP = 3.0  # pitches: a neighbour nearer or farther by more is another surface


@dataclass(frozen=True, eq=False)
class Region(Cloud):
    """One or more segments that may be a part: their pixels, with the cloud that they show."""

    is_own: np.ndarray  # by segment number
    pixels: np.ndarray
    inner: np.ndarray  # those off the outline, where depths are mixed with what lies behind
    outline: np.ndarray  # what lies beyond it, as `survey` gives it

    @property
    def width(self) -> float:
        """The side, in metres, of a square that would cover as many pixels."""
        return self.pitch * math.sqrt(len(self.pixels))


class Frame:
    """A range image, averaged down to ``max_pixels``, cut into segments, with its large planes.

    ``segments`` holds the number of each pixel's segment, from 1, or 0; ``pixels`` the pixels of
    each number. ``agreement`` and ``link_counts`` are the tables that `segment` returns.
    ``background`` is a sample of the points of no thing, and their normals.
    """

    def __init__(self, image: RangeImage, max_pixels: int) -> None:
        self.image = without_terraces(image)
        self.surface = surface = Surface.from_image(self.image, max_pixels)
        self.opinions = ask_segmenter(self.surface)
        self.segments, *tables = segment(self.opinions, self.surface.raw > 0)
        count = len(tables[0])  # each segment may yet be cut in two, and need a second number
        self.agreement, self.link_counts = padded = np.zeros((2, 2 * count, 2 * count), np.float32)
        padded[:, :count, :count] = tables
        self.spare_numbers = list(range(count, 2 * count))
        self.views = [View(np.eye(4), surface.rays, surface.depth, surface.focal)]
        few = spread(np.flatnonzero((self.segments == 0) & (surface.depth > 0)), PLANE_POINTS)
        self.background = surface.points(few), surface.normals(few, self.segments, SEED_CHORD)
        self.planes = background_planes(*self.background)
        self.ripple = Ripple(self.surface.depth)
        found = ndimage.value_indices(self.segments.ravel(), ignore_value=0)
        self.pixels = {int(number): pixels for number, (pixels,) in found.items()}
        self._sum_kinds()

    def renumber(self, pixels: np.ndarray, old: int, new: int) -> None:
        """Move some pixels from one segment to another."""
        self.segments.put(pixels, new)
        self.pixels[old] = np.setdiff1d(self.pixels[old], pixels, assume_unique=True)
        self.pixels[new] = np.union1d(self.pixels.get(new, pixels), pixels)
        if not len(self.pixels[old]):
            del self.pixels[old]
        self._sum_kinds()

    def _sum_kinds(self) -> None:
        numbers = at_nodes(self.segments).ravel()
        kinds = self.opinions.kinds.reshape(-1, len(numbers))
        sums = [np.bincount(numbers, shares, len(self.agreement)) for shares in kinds]
        self._kind_sums = np.array(sums) + 1e-9  # a sliver may hold no node

    def kinds(self, numbers: list[int] | np.ndarray) -> np.ndarray:
        """Return the segmenter's mean probability of each of its `KINDS` over some segments."""
        sums = self._kind_sums[:, numbers].sum(axis=1)
        return sums / sums.sum()

    def region(self, numbers: list[int]) -> Region:
        """Return the region that these segments make up."""
        surface, is_own = self.surface, np.zeros(len(self.agreement), bool)
        is_own[numbers] = True
        pixels = np.concatenate([self.pixels[k] for k in numbers])
        inner, outline = survey(pixels, is_own, self.segments, surface.depth, surface.focal)
        inner = inner if 2 * len(inner) > len(pixels) else pixels  # a sliver is all outline
        few = spread(inner, SAMPLE_POINTS)
        points, normals = surface.points(few), surface.normals(few, self.segments)
        distance = float(points[:, 2].sum()) / len(points)
        pitch = distance / surface.focal
        sag = SAG * pitch * math.sqrt(len(pixels))
        tolerance = math.hypot(3 * self.ripple(distance), SLACK, pitch / 2, sag)
        ground = plane_under(points, self.planes)
        length = math.dist(points.max(axis=0), points.min(axis=0)) + pitch
        cloud = points, normals, length, pitch, tolerance, ground
        return Region(*cloud, is_own, pixels, inner, outline)


def background_planes(points: np.ndarray, normals: np.ndarray) -> list[Plane]:
    """Take the plane with most inliers from the points of no thing, and so on from the rest."""
    planes: list[Plane] = []
    while len(planes) < MOST_PLANES:
        thickness = THICKNESS * points[:, 2]
        if (plane := largest_plane(points, normals, thickness)) is None:
            break
        planes.append(plane)
        is_off = np.abs((points - plane.point) @ plane.normal) > 2 * thickness
        points, normals = points[is_off], normals[is_off]
    return planes


def plane_under(points: np.ndarray, planes: Sequence[Plane]) -> Plane | None:
    """Return the plane on which a thing most probably stands; None if it is behind them all."""
    costs = [_cost_as_ground(points, *plane) for plane in planes]
    return planes[int(np.argmin(costs))] if min(costs, default=np.inf) < np.inf else None


@kernel
def _cost_as_ground(
    points: np.ndarray, point: np.ndarray, normal: np.ndarray, inliers: np.ndarray
) -> float:
    x, y, z = points[:, 0].mean(), points[:, 1].mean(), points[:, 2].mean()
    few = len(points) // 20  # points of an outline, which may be anywhere
    lowest = np.partition(points @ normal, few)[few] - point @ normal
    if lowest < -2 * THICKNESS * z:
        return np.inf
    aside = ((inliers[:, 0] - x) ** 2 + (inliers[:, 1] - y) ** 2 + (inliers[:, 2] - z) ** 2).min()
    return lowest + np.sqrt(aside) / METRES_ASIDE + UPSIDE_DOWN * (1 + normal[1]) / 2


@kernel
def survey(
    pixels: np.ndarray, is_own: np.ndarray, segments: np.ndarray, depth: np.ndarray, focal: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the pixels that are not on the outline, and what lies beyond the outline.

    That is five shares: the image's border, a hole, something nearer, something farther, and a
    surface that runs on. Only the last two show where the thing really ends.
    """
    height, width = depth.shape
    inner, count, beyond = np.empty_like(pixels), 0, np.full(5, 1e-9)
    for pixel in pixels:
        r, c = divmod(pixel, width)
        is_inner = True
        for down, across in ((0, 1), (0, -1), (1, 0), (-1, 0)):
            i, j = r + down, c + across
            if 0 <= i < height and 0 <= j < width and is_own[segments[i, j]]:
                continue
            is_inner, i, j = False, r + OUTLINE_ARM * down, c + OUTLINE_ARM * across
            if not (0 <= i < height and 0 <= j < width):
                beyond[0] += 1
            elif not is_own[segments[i, j]]:
                step = (depth[i, j] / depth[r, c] - 1) * focal
                beyond[1 if np.isnan(step) else 2 if step < -STEP else 3 if step > STEP else 4] += 1
        inner[count] = pixel
        count += is_inner
    return inner[:count], beyond / beyond.sum()
