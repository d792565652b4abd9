"""From a camera's frames to one clean image of an object: mask, average, mark and trim."""

import itertools
import warnings
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from scipy import ndimage

from geon_lab.geometry.planes import Plane, largest_plane
from geon_lab.geometry.range_image import RangeImage
from geon_lab.sensors.cameras import CameraLike
from geon_lab.sensors.formats.swissranger import SATURATED
from geon_lab.sensors.limits import NoSuchFrame
from geon_lab.sensors.names import natural_order
from geon_lab.sensors.range_files import SUFFIXES, read_range_image

RIM_POINTS = 2000  # plenty for a plane
FLATNESS = 0.01  # metres from its plane within which a wall or a table is seen

Window = tuple[slice, slice]


def range_files_in(folder: str | PathLike[str]) -> list[Path]:
    """List a folder's range files in natural order, frame_2 before frame_10."""
    files = [
        path
        for path in Path(folder).expanduser().iterdir()
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and path.is_file()
    ]
    # A RealSense snapshot comes with a metadata file and a coloured picture.
    snapshots = [path.stem.lower() for path in files if path.suffix.lower() == ".raw"]
    extras = {stem + ending for stem in snapshots for ending in ("_metadata.csv", ".png")}
    return sorted(
        (path for path in files if path.name.lower() not in extras),
        key=lambda path: natural_order(path.name),
    )


def recorded_frames(
    path: str | PathLike[str],
    camera: CameraLike | None = None,
    depth_unit: float | None = None,
    first: int | None = None,
    variable: str | None = None,
) -> Iterator[RangeImage]:
    """Yield the frames of a range file, or of each in a folder, from number ``first`` on.

    What else a folder holds, such as notes and colour pictures, is skipped with a warning.
    """
    path = Path(path).expanduser()
    refusals: list[ValueError] = []
    found = False
    for file in range_files_in(path) if path.is_dir() else [path]:
        try:
            for frame in itertools.chain([first], itertools.count((first or 0) + 1)):
                yield read_range_image(file, camera, depth_unit, frame, variable)
                found = True
        except NoSuchFrame:
            pass
        except ValueError as refusal:
            refusals.append(refusal)
        while found and refusals:
            warnings.warn(f"skipped {refusals.pop(0)}", stacklevel=2)
    if not found:
        reasons = "".join(f"\n{refusal}" for refusal in refusals[:3])
        raise ValueError(f"no frame could be read from {path}{reasons}")


def mask_unreliable(frame: RangeImage, min_amplitude: float) -> RangeImage:
    """Drop the pixels that received too little light, or so much that they saturated."""
    if frame.amplitude is None:
        return frame
    return frame.where((frame.amplitude >= min_amplitude) & (frame.amplitude < SATURATED))


def still_bursts(frames: Iterable[RangeImage], length: int) -> Iterator[list[RangeImage]]:
    """Group frames ``length`` at a time, ending a group early when the scene moves."""
    burst: list[RangeImage] = []
    for frame in frames:
        if burst and _has_moved(burst[0], frame):
            yield burst
            burst = []
        burst.append(frame)
        if len(burst) >= length:
            yield burst
            burst = []
    if burst:
        yield burst


def average_frames(frames: Sequence[RangeImage]) -> RangeImage:
    """Average each pixel's returns, and keep it if it returned in at least half the frames."""
    points = np.stack([frame.points for frame in frames])
    returns = np.isfinite(points[..., 2]).sum(axis=0)
    mean = np.nansum(points, axis=0) / np.maximum(returns, 1)[..., None]
    amplitudes = [frame.amplitude for frame in frames if frame.amplitude is not None]
    amplitude = np.mean(amplitudes, axis=0, dtype=np.float32) if amplitudes else None
    return RangeImage(mean.astype(np.float32), amplitude).where(2 * returns >= len(frames))


def propose_region(
    image: RangeImage, clearance: float = 0.02, window: Window = (slice(None), slice(None))
) -> np.ndarray:
    """Return a mask of the object that stands out from the wall or table behind it.

    The backdrop is the plane that holds most of the window's rim. Of the blobs more than
    ``clearance`` metres in front of it, the object is the largest near the window's middle.
    """
    region = np.zeros(image.shape, dtype=bool)
    points = image.points[window]
    if min(points.shape[:2]) < 3:
        return region
    if np.isnan(points[rim_mask(points.shape[:2]), 2]).mean() > 0.9:  # a black backdrop
        height = np.where(np.isnan(points[..., 2]), 0.0, np.inf)
    elif backdrop := _rim_plane(points):
        height = np.nan_to_num((points - backdrop.point) @ backdrop.normal)
    else:
        return region
    in_front = height > clearance
    # A mixed pixel on the outline belongs to whichever side it is nearer.
    mostly_backdrop = height < ndimage.maximum_filter(height, 3) / 2
    blobs, count = ndimage.label(ndimage.binary_erosion(in_front) | (in_front & ~mostly_backdrop))
    if count:
        rows, columns = (np.linspace(-1, 1, n) for n in blobs.shape)
        centrality = np.exp(-8 * (rows[:, None] ** 2 + columns**2))
        region[window] = blobs == 1 + np.argmax(np.bincount(blobs.flat, centrality.flat)[1:])
    return region


def rim_mask(shape: tuple[int, ...]) -> np.ndarray:
    """Return the pixels within a tenth of the image's height or width of its edge."""
    rows, columns = (np.abs(np.linspace(-1, 1, n)) >= 0.8 for n in shape)
    return rows[:, None] | columns


def window_around(region: np.ndarray, margin: int) -> Window:
    """Return the rows and columns that hold a region and ``margin`` pixels around it."""
    if not region.any():
        raise ValueError("no object is marked: lower the clearance, or move the window onto it")
    rows, columns = (
        slice(max(k.min() - margin, 0), k.max() + 1 + margin) for k in region.nonzero()
    )
    return rows, columns


def _has_moved(first: RangeImage, frame: RangeImage) -> bool:
    if first.shape != frame.shape:
        return True
    before, after = (np.nan_to_num(image.depth, nan=1e3) for image in (first, frame))
    # Noise pushes neighbouring pixels both ways, and motion pushes a whole patch one way.
    patches = (
        ndimage.binary_erosion(pushed, np.ones((3, 3)))
        for pushed in (after < 0.98 * before, before < 0.98 * after)
    )
    return bool(sum(patch.mean() for patch in patches) > 0.002)


def _rim_plane(points: np.ndarray) -> Plane | None:
    """Return the plane that holds most of the rim, with rough normals from long chords."""
    pixels = np.argwhere(rim_mask(points.shape[:2]))
    pixels = np.random.default_rng(0).permutation(pixels)[:RIM_POINTS]
    last, chord = np.array(points.shape[:2]) - 1, max(min(points.shape[:2]) // 30, 1)
    here, below, above, right, left = (
        points[tuple((pixels + chord * np.array(step)).clip(0, last).T)]
        for step in [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)]
    )
    # Beside a hole, the chord ends at the pixel itself.
    below, above, right, left = (
        np.where(np.isnan(p), here, p) for p in (below, above, right, left)
    )
    normals = np.cross(below - above, right - left)
    lengths = np.linalg.norm(normals, axis=1)
    usable = (lengths > 0) & ~np.isnan(here[:, 2])
    return largest_plane(here[usable], normals[usable] / lengths[usable, None], FLATNESS)
