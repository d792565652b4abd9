"""Small pictures of the learned views, so that a `Belief` can show what it was matched with."""

import io
from typing import Any, Self

import numpy as np
from PIL import Image
from sklearn.base import BaseEstimator

from geon_lab.trajectories.angles import angle_error
from geon_lab.trajectories.positions import Views

JPEG_QUALITY = 70  # about 2 kB a view


class Album(BaseEstimator):
    """The cut-outs of the learned views. They are only shown, and have no part in any answer.

    Parameters
    ----------
    pages : dict, optional
        For each label, or (label, position), its views' angles and JPEG files, as two arrays.
    """

    def __init__(self, pages: dict[Any, tuple[np.ndarray, np.ndarray]] | None = None) -> None:
        self.pages = pages

    def with_views(self, cutouts: np.ndarray, views: Views) -> Self:
        """Return an album that also holds these views; earlier beliefs keep the one they had."""
        pages = dict(self.pages or {})
        files = np.array([_jpeg(cutout) for cutout in cutouts])
        turns = views.turns
        for turn in np.unique(turns):
            own = turns == turn
            key = _key(views.labels[own].tolist()[0], str(views.positions[own][0]))
            angles, old = pages.get(key, (views.angles[:0], files[:0]))
            pages[key] = np.append(angles, views.angles[own]), np.append(old, files[own])
        return type(self)(pages)

    def angles(self, label: Any, position: str | None = None) -> np.ndarray:
        """Return the angles at which an object is pictured, in order."""
        return np.unique((self.pages or {})[_key(label, position)][0])

    def nearest(
        self, label: Any, angle: float, position: str | None = None
    ) -> tuple[float, np.ndarray] | None:
        """Return the angle and the picture of an object's nearest view, if it has any here."""
        if (page := (self.pages or {}).get(_key(label, position))) is None:
            return None
        angles, files = page
        view = angle_error(angles, angle).argmin()
        return float(angles[view]), np.asarray(Image.open(io.BytesIO(files[view]), "r", ["JPEG"]))


def _key(label: Any, position: str | None) -> Any:
    return (label, position) if position else label


def _jpeg(cutout: np.ndarray) -> bytes:
    Image.fromarray(cutout).save(file := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
    return file.getvalue()
