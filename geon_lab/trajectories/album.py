"""Small pictures of the learned views, so that a `Belief` can show what it was matched with."""

import io
from typing import Any, Self

import numpy as np
from PIL import Image
from sklearn.base import BaseEstimator

from geon_lab.trajectories.angles import angle_error

JPEG_QUALITY = 70  # about 2 kB a view


class Album(BaseEstimator):
    """The cut-outs of the learned views. They are only shown, and have no part in any answer.

    Parameters
    ----------
    pages : dict, optional
        For each label, its views' angles and their JPEG files, as two arrays.
    """

    def __init__(self, pages: dict[Any, tuple[np.ndarray, np.ndarray]] | None = None) -> None:
        self.pages = pages

    def with_views(self, cutouts: np.ndarray, labels: np.ndarray, angles: np.ndarray) -> Self:
        """Return an album that also holds these views; earlier beliefs keep the one they had."""
        pages = dict(self.pages or {})
        files = np.array([_jpeg(cutout) for cutout in cutouts])
        for label in dict.fromkeys(labels.tolist()):
            own = labels == label
            old_angles, old_files = pages.get(label, (angles[:0], files[:0]))
            pages[label] = np.append(old_angles, angles[own]), np.append(old_files, files[own])
        return type(self)(pages)

    def angles(self, label: Any) -> np.ndarray:
        """Return the angles at which an object is pictured, in order."""
        return np.unique((self.pages or {})[label][0])

    def nearest(self, label: Any, angle: float) -> tuple[float, np.ndarray] | None:
        """Return the angle and the picture of an object's nearest view, if it has any here."""
        if not self.pages or label not in self.pages:
            return None
        angles, files = self.pages[label]
        view = angle_error(angles, angle).argmin()
        return float(angles[view]), np.asarray(Image.open(io.BytesIO(files[view]), "r", ["JPEG"]))


def _jpeg(cutout: np.ndarray) -> bytes:
    Image.fromarray(cutout).save(file := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
    return file.getvalue()
