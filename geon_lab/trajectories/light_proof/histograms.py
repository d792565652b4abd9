"""Plain histograms of edges, texture and colour, which saved files of formats 1 and 2 use."""

from typing import Self

import numpy as np
from PIL import Image
from sklearn.base import BaseEstimator, TransformerMixin

from geon_lab.trajectories.framing import DARKEST, cut_frames
from geon_lab.trajectories.light_proof import voting
from geon_lab.trajectories.light_proof.voting import NOISE, SIDE, pool


class FixedFeatures(TransformerMixin, BaseEstimator):
    """A transformer with nothing to learn, which scikit-learn therefore takes as fitted."""

    def fit(self, frames: np.ndarray, labels: object = None) -> Self:
        """Do nothing, and return self."""
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True


class HistogramFeatures(FixedFeatures):
    """Describe framed objects by fixed histograms; nothing is learned.

    Each parameter is the weight of one kind of histogram in the squared distance between views.

    Parameters
    ----------
    direction : float
        The directions of edges, in a 5 × 5 grid.
    contrast : float
        Their strength, in a 3 × 3 grid and in 8 bands.
    texture : float
        Local binary patterns, in 8 bands.
    color : float
        Opponent colours, in 4 bands.
    brightness : float
        Grey levels, in a 4 × 4 grid.
    """

    def __init__(
        self,
        direction: float = 0.5,
        contrast: float = 1.0,
        texture: float = 1.0,
        color: float = 1.5,
        brightness: float = 0.2,
    ) -> None:
        self.direction = direction
        self.contrast = contrast
        self.texture = texture
        self.color = color
        self.brightness = brightness

    def transform(self, frames: np.ndarray) -> np.ndarray:
        """Count the histograms."""
        return np.array([self._describe(frame) for frame in cut_frames(frames)], "float32")

    def _describe(self, frame: np.ndarray) -> np.ndarray:
        picture = Image.fromarray(frame)
        picture = picture.resize((SIDE, SIDE), Image.Resampling.BILINEAR, box=picture.getbbox())
        planes = np.moveaxis(np.asarray(picture), 2, 0).astype(np.float32, order="C")
        brightest = planes.max(axis=0)
        inside = brightest >= min(DARKEST / 2, float(brightest.max()))
        # Dividing by the highlights takes out the exposure.
        red, green, blue = planes / (1 + np.sort(brightest[inside])[int(0.97 * inside.sum())])
        gray = (red + green + blue) / 3

        dx, dy = voting.slopes(gray)
        slope = np.maximum(np.sqrt(dx**2 + dy**2) - NOISE, 0)
        directions = voting.direction_votes(inside * np.sqrt(slope), dx, dy, 16)
        contrasts = voting.votes(inside, 1.85 * np.log2(1 + slope / NOISE), 12)
        patterns = voting.pattern_votes(inside, np.pad(gray, 1), NOISE)
        colors = voting.color_votes(inside, red, green, blue)
        grays = voting.votes(inside, 11 * gray, 12)
        return np.concatenate(
            [
                pool(directions, 5, 5, self.direction),
                pool(contrasts, 3, 3, self.contrast),
                pool(contrasts, 8, 1, self.contrast),
                pool(patterns, 8, 1, self.texture),
                pool(colors, 4, 1, self.color),
                pool(grays, 4, 4, self.brightness),
            ]
        )
