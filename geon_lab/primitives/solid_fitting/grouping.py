"""The shipped grouping stage: geometry groups, the classifier names, and solids verify."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator

from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.scene_model import Part, SceneModel
from geon_lab.primitives.solid_fitting import distance
from geon_lab.primitives.solid_fitting.fitting import Fit
from geon_lab.primitives.solid_fitting.measuring import complete, measure
from geon_lab.primitives.solid_fitting.outlines import label_pixels
from geon_lab.primitives.solid_fitting.pixel_sets import spread
from geon_lab.primitives.solid_fitting.relations import relate, upward
from geon_lab.primitives.solid_fitting.search import Search
from geon_lab.primitives.solid_fitting.surface import Surface
from geon_lab.primitives.stages import Scorer


class SolidGrouping(BaseEstimator):
    """Cut the image at concavities, name each region, and let fitted solids split and merge them.

    Parameters
    ----------
    first_look, second_look
        Patches classified in every region, and in one whose first patches disagree.
    max_pixels
        Larger images are averaged down to this many pixels for the geometry.
    least_confidence
        Less confident parts are left out.
    calibration
        Weights of the logistic regression from `evidence` to confidence; the default is the
        shipped recogniser's, rounded.
    """

    def __init__(
        self,
        first_look: int = 8,
        second_look: int = 24,
        max_pixels: int = 110_000,
        least_confidence: float = 0.1,
        calibration: Sequence[float] = (-41.3, 25.4, -21.3, 4.0, -0.4, 10.0, 0.7, 1.1),
    ) -> None:
        self.first_look = first_look
        self.second_look = second_look
        self.max_pixels = max_pixels
        self.least_confidence = least_confidence
        self.calibration = calibration

    def group(self, image: RangeImage, scorer: Scorer) -> SceneModel:
        """Return the parts of an image."""
        return self.explain(image, scorer)[0]

    def explain(self, image: RangeImage, scorer: Scorer) -> tuple[SceneModel, list[list[float]]]:
        """Return the parts of an image, and the `evidence` for each."""
        if min(image.shape) < 8 * math.ceil(math.sqrt(image.depth.size / self.max_pixels)):
            return SceneModel(np.zeros(image.shape, np.int32), []), []  # too narrow to hold a part
        surface = Surface.from_image(image, self.max_pixels)
        search = Search(surface, partial(self._vote, image, scorer, surface))
        search.run()
        clues = {fit: evidence(surface, fit) for fit in search.fits}
        confidence = {fit: float(expit(np.dot(self.calibration, clues[fit]))) for fit in clues}
        fits = [fit for fit in clues if confidence[fit] >= self.least_confidence]
        labels = label_pixels(surface, fits, search.planes)
        owned = np.flatnonzero(labels)
        owners = labels.ravel()[owned]
        models = [measure(surface, fit, owned[owners == k]) for k, fit in enumerate(fits, start=1)]
        models = complete(surface, fits, models, search.planes)
        parts = [
            Part(k, fit.shape, confidence[fit], distance.solid_from_model(model))
            for k, (fit, model) in enumerate(zip(fits, models, strict=True), start=1)
        ]
        relations = relate(models, upward(search.planes, models))
        return SceneModel(surface.enlarge(labels, image), parts, relations), [
            clues[fit] for fit in fits
        ]

    def _vote(
        self,
        image: RangeImage,
        scorer: Scorer,
        surface: Surface,
        pixels: np.ndarray,
    ) -> dict[str, float]:
        """Pool the scores of a few patches, and of more where those leave doubt."""
        places = np.divmod(
            spread(pixels, max(self.first_look, self.second_look)), surface.depth.shape[1]
        )
        centers = np.column_stack(places) * surface.step + surface.step // 2
        scores = scorer.scores(image, centers[: self.first_look])
        if _pooled(scores).max() < 0.9 and len(centers) > self.first_look:
            scores = np.vstack([scores, scorer.scores(image, centers[self.first_look :])])
        return dict(zip(scorer.classes_.tolist(), _pooled(scores).tolist(), strict=True))


def evidence(surface: Surface, fit: Fit) -> list[float]:
    """Return what a part's confidence depends on, after a constant 1."""
    sample = fit.sample
    return [
        1.0,
        fit.agreement,
        min(fit.spill, 0.2),
        fit.vote,
        math.log(fit.vote),
        surface.outlined(sample.pixels),
        math.log(min(len(sample.pixels), 1000)),
        math.log(min(sample.width / sample.tolerance, 20)),
    ]


def _pooled(scores: np.ndarray) -> np.ndarray:
    """The geometric mean, with a floor so that no single patch has a veto."""
    pooled = np.exp(np.log(scores + 0.005).sum(axis=0) / len(scores))
    return pooled / pooled.sum()
