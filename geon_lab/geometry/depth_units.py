"""What the numbers in a depth map mean: which are returns, and how many metres one unit is."""

import numpy as np

from geon_lab.errors import InputError
from geon_lab.geometry.camera import KINECT_CAMERA, SR4000_CAMERA, Camera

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
# Integers can only be millimetres if the scene starts below these values. An L515 sees nothing
# within 0.25 m, which is 1000 of its units, and a Kinect nothing within 0.4 m, or 2000 of TUM's.
L515_NEAREST, KINECT_NEAREST = 1000, 2000
USUAL_MEDIAN = (256, 5000)  # millimetres; centimetres and 8-bit pictures fall short of it
FLOATS_NEAREST = 10.0  # metres: no unit in use lies between metres and centimetres
LEAST_MEDIAN = 0.05  # metres: nearer than any depth camera's scene
POSSIBLE = (0.01, 200.0)  # metres: outside this, a stated unit is a thousand times out


def has_return(depth: np.ndarray) -> np.ndarray:
    """Return a mask of the values that are distances, and not one of the marks for a hole."""
    largest = np.finfo(depth.dtype).max if depth.dtype.kind == "f" else np.iinfo(depth.dtype).max
    return (depth > 0) & (depth < min(int(largest), int(HOLE))) & (depth != np.uint16(65535))


def unit_of(depth: np.ndarray, stated: float | None = None, camera: Camera | None = None) -> float:
    """Return the metres in one unit of ``depth``: as stated, or the camera's, or by its type.

    Floats are taken for metres and integers for millimetres, unless another unit fits as well.
    """
    if stated is not None and not 0 < stated < np.inf:
        raise InputError(f"`depth_unit` is a positive number of metres, not {stated}")
    given = stated or (camera.depth_unit if camera else None)
    unit = given or (1.0 if depth.dtype.kind == "f" else 0.001)
    sample = depth.flat[:: depth.size // 10_000 + 1]
    sample = np.sort(sample[has_return(sample)]).astype(float)
    if sample.size == 0:
        return unit
    is_named = camera in (KINECT_CAMERA, SR4000_CAMERA)  # and so no L515
    if not (given or is_named or unit == 1):  # what lies far before the rest may be stray returns
        sample = sample[sample > sample[len(sample) // 4] / 2]
    nearest, median = sample[len(sample) // 100], sample[len(sample) // 2]
    if given:
        least = POSSIBLE[0] if stated else LEAST_MEDIAN
        fits = median * unit >= least and nearest * unit <= POSSIBLE[1]
    elif unit == 1:
        fits = median >= LEAST_MEDIAN and nearest <= FLOATS_NEAREST
    else:
        rival = KINECT_NEAREST if is_named else L515_NEAREST
        fits = nearest <= rival and USUAL_MEDIAN[0] <= median <= USUAL_MEDIAN[1]
    if fits:
        return unit
    choices = [
        f"{other:g} ({name})"
        for other, name in UNITS_IN_USE.items()
        if LEAST_MEDIAN <= median * other <= FLOATS_NEAREST or (other == unit and not stated)
    ]
    raise InputError(
        f"in a unit of {unit:g} m, the scene would start {nearest * unit:.3g} m away and have a "
        f"median of {median * unit:.3g} m, so it may be in another"
        f"{', or an 8-bit picture of depth' if depth.dtype.kind != 'f' and median < 256 else ''}. "
        f"Give the metres in one stored unit with `depth_unit`: {', '.join(choices)}"
    )
