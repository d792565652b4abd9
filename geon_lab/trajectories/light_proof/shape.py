"""Features for objects that are learned from a mesh, which has no colour and no known light."""

import numpy as np

from geon_lab.trajectories.framing import cut_frames, object_pixels
from geon_lab.trajectories.light_proof.histograms import FixedFeatures
from geon_lab.trajectories.light_proof.surface import surface_histograms


class ShapeFeatures(FixedFeatures):
    """Describe an object by the directions of its outline; nothing is learned."""

    def transform(self, frames: np.ndarray) -> np.ndarray:
        """Count the histograms."""
        outlines = (np.dstack([object_pixels(f)] * 3) * np.uint8(200) for f in cut_frames(frames))
        counted = (surface_histograms(outline, 4, 0, 0, 0, 0) for outline in outlines)
        return np.array([parts["directions, in a grid"] for parts in counted], np.float32)
