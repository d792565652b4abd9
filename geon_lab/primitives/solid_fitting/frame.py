"""One frame as the fitter sees it, and the regions of it to which solids are fitted."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.solid_fitting.model import Model
from geon_lab.primitives.solid_fitting.noise import Ripple
from geon_lab.primitives.solid_fitting.pixel_sets import spread, survey
from geon_lab.primitives.solid_fitting.planes import Plane, background_planes, plane_under
from geon_lab.primitives.solid_fitting.segmenter import ask_segmenter, at_nodes
from geon_lab.primitives.solid_fitting.segments import segment
from geon_lab.primitives.solid_fitting.surface import Surface
from geon_lab.primitives.solid_fitting.visibility import Sight, sight_of

SAMPLE_POINTS = 160  # enough for a fit's eight unknowns, with half of them outliers
MOST_CUTS = 12  # segments of a frame that may be cut in two
SLACK = 0.0025  # metres by which any real thing strays from its ideal solid
SAG = 0.02  # of its width, by which a large one strays further


@dataclass(frozen=True, eq=False)
class Region:
    """One or more segments that may be a part, and the few points that stand for them."""

    is_own: np.ndarray  # by segment number
    pixels: np.ndarray
    inner: np.ndarray  # those off the outline, where depths are mixed with what lies behind
    points: np.ndarray
    normals: np.ndarray
    length: float  # metres: the diagonal of the box round its points
    pitch: float  # metres between pixels
    tolerance: float  # metres from a surface within which a point is an inlier
    outline: np.ndarray  # what lies beyond it, as `survey` gives it
    ground: Plane | None  # what it may stand on

    @property
    def width(self) -> float:
        """The side, in metres, of a square that would cover as many pixels."""
        return self.pitch * math.sqrt(len(self.pixels))


class Frame:
    """A range image, cut into segments and with its background's planes found.

    Parameters
    ----------
    image : RangeImage
    max_pixels : int
        A larger image is averaged down to this many pixels.

    Attributes
    ----------
    surface : Surface
        The working grid.
    opinions : Opinions
        What the segmenter thinks of each pixel.
    segments : ndarray, shape (h, w)
        The number of each pixel's segment, from 1, or 0.
    pixels : dict
        The flat indices of each segment's pixels, by its number.
    agreement, link_counts : ndarray, by pairs of numbers
        The summed probability that the links between two segments join one thing; their number.
    planes : list of Plane
    """

    def __init__(self, image: RangeImage, max_pixels: int) -> None:
        self.image = image
        self.surface = Surface.from_image(image, max_pixels)
        self.opinions = ask_segmenter(self.surface)
        self.segments, *tables = segment(self.opinions, self.surface.raw > 0)
        self.agreement, self.link_counts = (np.pad(table, (0, MOST_CUTS)) for table in tables)
        self.spare_numbers = list(range(len(tables[0]), len(self.agreement)))
        self.planes = background_planes(self.surface, self.segments)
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
        distance = float(points[:, 2].mean())
        pitch = distance / surface.focal
        sag = SAG * pitch * math.sqrt(len(pixels))
        tolerance = math.hypot(3 * self.ripple(distance), SLACK, pitch / 2, sag)
        ground = plane_under(points, self.planes)
        length = math.hypot(*np.ptp(points, axis=0)) + pitch
        return Region(
            is_own, pixels, inner, points, normals, length, pitch, tolerance, outline, ground
        )

    def sight(self, region: Region, model: Model) -> Sight:
        """Say what the camera saw where a region's solid would be."""
        image = self.segments, self.surface.rays, self.surface.depth, self.surface.focal
        return sight_of(model, region.pitch, region.tolerance, region.is_own, *image)
