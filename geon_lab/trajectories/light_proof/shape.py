"""Features for objects that are learned from a mesh, which has no colour and no known light."""

import numpy as np
from PIL import Image
from scipy import ndimage

from geon_lab.trajectories.framing import cut_frames, object_pixels
from geon_lab.trajectories.light_proof import voting
from geon_lab.trajectories.light_proof.histograms import FixedFeatures
from geon_lab.trajectories.light_proof.surface import eroded, moments, stretched
from geon_lab.trajectories.thresholding import filled

REACH = 2.3  # standard deviations from the centre to the square's edge, to leave room for limbs
BLUR = 3.0  # pixels of the square: a cut-out's outline is no truer than this
FAINTEST, STRONGEST = 0.05, 0.45  # steps of log brightness: less is shading, more is paint


class ShapeFeatures(FixedFeatures):
    """Describe an object by its outline and the edges inside it; nothing is learned.

    An inner edge counts alike whichever side of it is brighter, for that depends on the lamp.
    Each parameter is a weight in the squared distance between views.

    Parameters
    ----------
    outline : float
        The directions of the outline, in an 8 × 8 grid.
    edges : float
        The directions of inner edges, in a 12 × 12 grid. They tell look-alike parts apart, but
        print and paint add edges that no mesh has.
    proportions : float
        The logarithm of the width over the height.
    """

    def __init__(self, outline: float = 3.0, edges: float = 0.5, proportions: float = 3.0) -> None:
        self.outline = outline
        self.edges = edges
        self.proportions = proportions

    def transform(self, frames: np.ndarray) -> np.ndarray:
        """Count the histograms."""
        return np.array([self._describe(frame) for frame in cut_frames(frames)], np.float32)

    def _describe(self, frame: np.ndarray) -> np.ndarray:
        # A cut-out may or may not keep the holes, so they count as inner edges.
        mask = filled(object_pixels(frame))
        center, spread = moments(mask)
        picture = Image.fromarray(frame).convert("L")
        gray, cover = (
            stretched(layer, center, REACH * spread) / 255
            for layer in (picture, Image.fromarray(mask).convert("L"))
        )
        dx, dy = voting.slopes(ndimage.gaussian_filter(cover, BLUR))
        outline = voting.direction_votes(np.hypot(dx, dy), dx, dy, 12)
        usual = np.median(gray[cover >= cover.max() / 2])
        dx, dy = voting.slopes(np.log(gray / (usual + 1e-3) + 0.3))  # the offset calms the shadows
        steps = (np.hypot(dx, dy) * eroded(cover > 0.9, 2)).clip(FAINTEST, STRONGEST) - FAINTEST
        edges = voting.direction_votes(steps, dx, dy, 12) + 1e-4  # so a blank face is no pattern
        slimness = np.log(spread[0] / spread[1])  # put on a circle, so that all rows are as long
        return np.concatenate(
            [
                voting.pool(outline, 8, 8, self.outline),
                voting.pool(edges[:, :6] + edges[:, 6:], 12, 12, self.edges),
                self.proportions**0.5 * np.array([np.cos(slimness), np.sin(slimness)]),
            ]
        )
