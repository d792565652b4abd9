"""What the numbers in a depth map mean: which are returns, and how many metres one unit is."""

import numpy as np

from geon_lab.errors import InputError

HOLE = 1e9  # from here up a value marks a hole: infinity, a type's maximum, or Blender's 1e10
UNITS_IN_USE = {
    1.0: "metres",
    0.01: "centimetres",
    0.001: "millimetres",
    0.00025: "RealSense L515",
    0.0002: "TUM",
    0.000125: "RealSense SR300",
    0.0001: "RealSense D405, YCB-Video",
}
# Where a depth camera's scene usually is, in metres. In real frames the nearest hundredth of the
# pixels is within NEAREST_WITHIN. Centimetres or 8 bits, taken for millimetres, fall short of
# USUAL_MEDIAN.
NEAREST_WITHIN, USUAL_MEDIAN = 2.0, (0.256, 5.0)
# No unit in use lies between metres and centimetres, so floats have more room.
FLOATS_NEAREST_WITHIN, FLOATS_LEAST_MEDIAN = 10.0, 0.05


def has_return(depth: np.ndarray) -> np.ndarray:
    """Return a mask of the values that are distances, and not one of the marks for a hole."""
    largest = np.finfo(depth.dtype).max if depth.dtype.kind == "f" else np.iinfo(depth.dtype).max
    return (depth > 0) & (depth < min(int(largest), int(HOLE))) & (depth != np.uint16(65535))


def unit_of(depth: np.ndarray, depth_unit: float | None = None) -> float:
    """Return the metres in one unit of ``depth``: as stated, or else by its type.

    Integers are taken for millimetres and floats for metres, unless that puts the scene where
    depth cameras seldom look. Then the error lists the units that would not.
    """
    if depth_unit is not None:
        if not 0 < depth_unit < np.inf:
            raise InputError(f"`depth_unit` is a positive number of metres, not {depth_unit}")
        return depth_unit
    assumed = 1.0 if depth.dtype.kind == "f" else 0.001
    sample = depth.flat[:: depth.size // 30_000 + 1]
    sample = np.sort(sample[has_return(sample)]).astype(float)
    if sample.size == 0:
        return assumed
    nearest, median = sample[len(sample) // 100], sample[len(sample) // 2]
    likely = [
        unit
        for unit in UNITS_IN_USE
        if nearest * unit <= NEAREST_WITHIN and USUAL_MEDIAN[0] <= median * unit <= USUAL_MEDIAN[1]
    ]
    in_metres = assumed == 1 and nearest <= FLOATS_NEAREST_WITHIN and median >= FLOATS_LEAST_MEDIAN
    if assumed in likely or in_metres:
        return assumed
    choices = "".join(f"{unit:g} ({UNITS_IN_USE[unit]}), " for unit in likely)
    raise InputError(
        f"in {UNITS_IN_USE[assumed]}, the scene would start {nearest * assumed:.3g} m away and "
        f"have a median of {median * assumed:.3g} m, which suggests another unit"
        f"{' or an 8-bit picture of depth' if assumed < 1 and sample[-1] <= 255 else ''}. Give the "
        f"metres in one stored unit with `depth_unit`: {choices}{assumed:g} if it really is there"
    )
