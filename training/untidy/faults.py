"""What real depth cameras do to a scene, each fault in a random dose.

No one camera has them all. Drawing them independently keeps a network from relying on any.
"""

import numpy as np
from numpy.random import Generator
from scipy import ndimage, special

from geon_lab.geometry.camera import Camera
from geon_lab.simulation.draws import log_uniform
from geon_lab.simulation.noise import in_shadow
from geon_lab.simulation.raycast import Hits

FAR = 30.0  # metres: stands for a ray that met nothing


def measure_untidily(
    hits: Hits, camera: Camera, distance: float, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the z that some camera would report, and the mesh that each pixel then shows.

    ``distance`` is that of the things, in metres; nobody uses a camera that is hopeless there.
    """
    rays = camera.rays(dtype=np.float32)
    facing = np.abs(np.einsum("ijk,ijk->ij", hits.normals, rays))
    disparity = 1 / np.nan_to_num(hits.depth, nan=FAR)
    source = _ragged_outlines(disparity, rng)
    disparity, ids, facing = (layer.ravel()[source] for layer in (disparity, hits.ids, facing))
    lost = _holes(disparity, ids, facing, camera.fx, rng)
    if rng.random() < 0.35:
        disparity = _terraces(disparity, ids, rng)
    disparity = _rounded_edges(disparity, rng)
    # An error e in disparity is one of e·z² in depth; beyond a metre, better cameras are used.
    error = (
        _ripple(ids, facing, 1 / (disparity * distance), rng) / np.clip(distance, 0.6, None) ** 1.5
    )
    if rng.random() < 0.25:  # time of flight: the error grows as z, not z²
        error *= disparity * distance
    disparity = np.maximum(disparity + error, 1 / FAR)
    if rng.random() < 0.5:
        step = log_uniform(0.0005, 0.004, rng) / max(distance, 1)
        disparity = np.round(disparity / step) * step
        if rng.random() < 0.7:  # averaged down from a larger image
            disparity = _rounded_edges(disparity, rng, blur=0.5)
    limit = min(distance * log_uniform(1.4, 30, rng), FAR / 2)
    return 1 / np.where(lost | (disparity < 1 / limit), np.nan, disparity), ids


def blotches(shape: tuple[int, ...], size: float, rng: Generator) -> np.ndarray:
    """Return noise of unit variance that is alike over about ``size`` pixels."""
    step = max(int(size / 1.2), 1)
    coarse = rng.standard_normal((shape[0] // step + 2, shape[1] // step + 2), np.float32)
    noise = ndimage.gaussian_filter(coarse, size / step, truncate=2.5)
    if step > 1:
        noise = ndimage.uniform_filter(noise.repeat(step, 0).repeat(step, 1), step)
    return noise[: shape[0], : shape[1]] / noise.std()


def _ragged_outlines(disparity: np.ndarray, rng: Generator) -> np.ndarray:
    """Return the pixel that each one copies: matching windows fray outlines and fatten things."""
    shape, size, amount = disparity.shape, log_uniform(0.7, 2.5, rng), rng.uniform(-0.2, 0.9)
    source = np.arange(disparity.size).reshape(shape)
    if amount <= 0:
        return source
    rows, columns = (np.rint(at + amount * blotches(shape, size, rng)) for at in np.indices(shape))
    copied = np.ravel_multi_index((rows.astype(int), columns.astype(int)), shape, mode="clip")
    # Only outlines move; on a slope, copying a neighbour would be noise of its own.
    is_across_a_jump = np.abs(disparity.ravel()[copied] / disparity - 1) > 0.02
    return np.where(is_across_a_jump, copied, source)


def _terraces(disparity: np.ndarray, ids: np.ndarray, rng: Generator) -> np.ndarray:
    """Where a surface returns few of a projector's dots, a whole patch takes the depth of one."""
    shape, size = ids.shape, rng.uniform(2.5, 5.5)
    dots = [np.rint(at / size + 0.35 * blotches(shape, 2, rng)) * size for at in np.indices(shape)]
    source = np.ravel_multi_index(tuple(np.array(dots, int)), shape, mode="clip")
    is_dim = rng.random(ids.max() + 1) < 0.6
    is_dim &= np.bincount(ids.ravel()) < ids.size / 20  # tables and walls are matt
    at_dots = disparity.ravel()[source]
    return np.where(is_dim[ids] & (ids.ravel()[source] == ids), at_dots, disparity)


def _rounded_edges(disparity: np.ndarray, rng: Generator, blur: float = 0.0) -> np.ndarray:
    """Blur creases and small steps; some cameras also drape a ramp over large ones."""
    if blur:
        largest_step = 0.004
    else:
        blur, largest_step = log_uniform(0.35, 2.2, rng), log_uniform(0.004, 0.08, rng)
    blurred = ndimage.gaussian_filter(disparity, blur, truncate=2.5)
    change = (blurred - disparity) / (largest_step * disparity)
    return disparity + (blurred - disparity) / (1 + change * change * change * change)


def _ripple(ids: np.ndarray, facing: np.ndarray, farness: np.ndarray, rng: Generator) -> np.ndarray:
    """Return errors in disparity (1/m): fine grain, a stereo pair's ripple, stripes and a bend."""
    grain = log_uniform(0.0001, 0.0035, rng) * blotches(ids.shape, rng.uniform(0.2, 0.9), rng)
    ripple = log_uniform(0.0002, 0.004, rng) * blotches(ids.shape, log_uniform(1.2, 4, rng), rng)
    shine = np.exp(rng.normal(0.15, 0.45, ids.max() + 1)).astype(np.float32)[ids]
    if rng.random() < 0.3:  # far off, a stereo pair loses its projected pattern and does far worse
        shine *= np.clip(farness, 1, 3) ** np.float32(rng.uniform(0.5, 1.5))
    slant = np.maximum(facing, 0.15) ** np.float32(-rng.uniform(0, 0.5))
    bend = log_uniform(0.0002, 0.003, rng) * blotches(ids.shape, log_uniform(7, 40, rng), rng)
    line = (1, ids.shape[1]) if rng.random() < 0.6 else (ids.shape[0], 1)
    stripes = log_uniform(0.00002, 0.0007, rng) * rng.standard_normal(line, np.float32)
    return (grain + ripple) * shine * slant + bend + stripes


def _holes(
    disparity: np.ndarray, ids: np.ndarray, facing: np.ndarray, focal: float, rng: Generator
) -> np.ndarray:
    """Return where nothing comes back: shadows, edges, slants, and dark or shiny surfaces."""
    shape, count = ids.shape, ids.max() + 1
    lost = np.zeros(shape, bool)
    for flip in (np.s_[:, :], np.s_[:, ::-1]):
        if rng.random() < 0.55:
            lost[flip] |= in_shadow(disparity[flip], focal * rng.uniform(0.01, 0.08))
    fine = blotches(shape, log_uniform(0.5, 2.5, rng), rng)
    if rng.random() < 0.6:
        window = int(rng.integers(2, 5))
        nearest = ndimage.maximum_filter(disparity, window)
        jump = nearest / (ndimage.minimum_filter(disparity, 2) if window == 2 else disparity) - 1
        lost |= (jump > log_uniform(0.02, 0.08, rng)) & (fine < rng.uniform(-0.5, 2))
    darkness = (rng.uniform(0, 0.3) + 0.3 * rng.random(count) ** 5 * rng.random())[ids]
    lost |= facing < darkness * (1 + 0.4 * fine)
    lost |= (rng.random(count) < 0.05)[ids] & (facing < 0.45 + 0.2 * fine)  # metal is a mirror
    share = np.where(rng.random(count) < rng.uniform(-0.25, 0.6), rng.random(count) ** 1.5, 0)
    share = np.maximum(0.7 * share, log_uniform(0.0002, 0.03, rng))
    coarse = blotches(shape, log_uniform(3, 14, rng), rng)
    lost |= 0.55 * fine + 0.83 * coarse < special.ndtri(share)[ids]
    if rng.random() < 0.08:  # registered to a finer colour image
        lost |= rng.random(shape) < rng.uniform(0.02, 0.35)
    for quarter_turns in range(4):  # blind bands along the sides
        np.rot90(lost, quarter_turns)[: max(int(rng.integers(-45, 22)), 0)] = True
    return lost
