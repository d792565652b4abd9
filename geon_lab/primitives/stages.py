"""What each stage of a `PrimitiveRecognizer` must be able to do."""

from typing import Protocol

import numpy as np

from geon_lab.geometry.range_image import RangeImage


class Scorer(Protocol):
    """All that a grouping stage may ask of the stages before it."""

    classes_: np.ndarray

    def sample(self, image: RangeImage) -> np.ndarray:
        """Return the centres at which the patch stage would look, (n, 2) rows and columns."""

    def scores(self, image: RangeImage, centers: np.ndarray) -> np.ndarray:
        """Return the smoothed score of each class at any pixels, (n, len(classes_))."""
