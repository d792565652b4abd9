"""Active recognition: photographs in; object, angle and the next turn out."""

import copy
import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from geon_lab.storage import load_estimator, save_estimator
from geon_lab.trajectories import calibration
from geon_lab.trajectories.angles import angle_error, on_circle
from geon_lab.trajectories.belief import CELL_ANGLES, N_CELLS, Belief, Doubt
from geon_lab.trajectories.eigenspace import KLFeatures
from geon_lab.trajectories.framing import frame_objects
from geon_lab.trajectories.fst import FSTClassifier, checked_angles
from geon_lab.trajectories.histograms import HistogramFeatures
from geon_lab.trajectories.likelihood import GaussianNoise, HeavyTailedNoise
from geon_lab.trajectories.planning import BestViewPlanner, RivalPlanner
from geon_lab.trajectories.pretrained import DINOV2, PretrainedFeatures, import_extra

STAGES = (
    *(HistogramFeatures, KLFeatures, PretrainedFeatures, FSTClassifier),
    *(GaussianNoise, HeavyTailedNoise, BestViewPlanner, RivalPlanner),
)
LOOKS_BEFORE_UNKNOWN = 3
POOR_FIT = 1.5  # times a usual calibration view's distance from its trajectory

Images = Iterable[np.ndarray]


class ViewRecognizer(ClassifierMixin, BaseEstimator):
    """Name an object on a turntable, tell its angle, and ask for another view when in doubt.

    Images are uint8, grey or RGB, of any size, and show one object on a plain background.

    Parameters
    ----------
    features : transformer, default `HistogramFeatures`
        Any scikit-learn transformer. It receives the rows of `frame_objects`.
    likelihood : default `HeavyTailedNoise`
    planner : default `RivalPlanner`
    min_confidence, max_uncertainty : float
        A belief is settled at this confidence and this expected error in degrees.
    max_looks : int
        No turn is proposed after this many views.
    """

    def __init__(
        self,
        features: Any = None,
        likelihood: Any = None,
        planner: Any = None,
        min_confidence: float = 0.95,
        max_uncertainty: float = 3.5,
        max_looks: int = 6,
    ) -> None:
        self.features = HistogramFeatures() if features is None else features
        self.likelihood = HeavyTailedNoise() if likelihood is None else likelihood
        self.planner = RivalPlanner() if planner is None else planner
        self.min_confidence = min_confidence
        self.max_uncertainty = max_uncertainty
        self.max_looks = max_looks

    @classmethod
    def as_published(cls) -> Self:
        """Sipe and Casasent's stages: 80 KL features, white noise and stored best views."""
        return cls(KLFeatures(80), GaussianNoise(), BestViewPlanner())

    @classmethod
    def pretrained(cls, model: str | Path = DINOV2) -> Self:
        """Add DINOv2, from the hub or a folder, to the default features."""
        import_extra()
        return cls(PretrainedFeatures(str(model)))

    def fit(self, images: Images, labels: ArrayLike, angles: ArrayLike | None = None) -> Self:
        """Learn objects from views; `FSTClassifier.fit` says how the angles are read."""
        features = clone(self.features)
        frames, labels = _framed(features, images, labels, angles)
        self.fit_features(features.fit_transform(frames, labels), labels, angles)
        self.features_ = features
        return self

    def fit_features(self, X: ArrayLike, y: ArrayLike, angles: ArrayLike | None = None) -> Self:
        """Like `fit`, for features computed elsewhere; then use `observe_features`."""
        fst = FSTClassifier().fit(X, y, angles)
        self._calibrate(fst, calibration.left_out_views(fst), real=False)
        return self

    def partial_fit(
        self, images: Images, labels: ArrayLike, angles: ArrayLike | None = None
    ) -> Self:
        """Learn more objects or more views, without the earlier images.

        `KLFeatures` updates its eigenspace; any other features stay as first fitted.
        """
        if not hasattr(self, "features_"):
            return self.fit(images, labels, angles)
        frames, labels = _framed(self.features_, images, labels, angles)
        if isinstance(labels[0], str) != isinstance(self.classes_[0], str):
            raise ValueError("the new labels and the learned ones must be all text or all numbers")
        features, old = copy.deepcopy(self.features_), self.fst_
        vertices = old.vertices_
        if isinstance(features, KLFeatures):
            vertices = features.update(frames, vertices)
        new = FSTClassifier().fit(features.transform(frames), labels, angles)
        fst = FSTClassifier().fit(
            np.vstack([vertices, new.vertices_]),
            np.concatenate([old.classes_[old.owners_], new.classes_[new.owners_]]),
            np.concatenate([old.angles_, new.angles_]),
        )
        if self.calibrated_:  # the camera's noise is what it was
            self.planner_: Any = clone(self.planner_).fit(fst, self.likelihood_.sigma_)
            self._keep(fst)
        else:
            self._calibrate(fst, calibration.left_out_views(fst), real=False)
        self.features_ = features
        return self

    def calibrate(self, images: Images, labels: ArrayLike, angles: ArrayLike) -> Self:
        """Refit the noise to further views, as when training used renders and testing a camera."""
        check_is_fitted(self, "features_")
        frames, labels = _framed(self.features_, images, labels, angles)
        views = zip(self.features_.transform(frames), labels, on_circle(angles), strict=True)
        fst = self.fst_
        traced = ((fst.trace(x, N_CELLS), fst.class_index(c), angle) for x, c, angle in views)
        self._calibrate(fst, traced, real=True)
        return self

    def describe(self, images: Images) -> np.ndarray:
        """Return the feature vector of each image."""
        check_is_fitted(self, "features_")
        return self.features_.transform(_frames(self.features_, images))

    def predict(self, images: Images) -> np.ndarray:
        """Return the most probable learned object in each image; `observe` also spots unknowns."""
        labels = [self._believe(x).label for x in self.describe(images)]
        return np.array(labels, self.classes_.dtype)

    def predict_angle(self, images: Images) -> np.ndarray:
        """Return that object's most probable angle."""
        return np.array([self._believe(x).angle for x in self.describe(images)])

    def predict_proba(self, images: Images) -> np.ndarray:
        """Return the probability of each of ``classes_``."""
        return np.array([self._believe(x).posterior.sum(axis=1) for x in self.describe(images)])

    def observe(
        self, image: np.ndarray, after: Belief | None = None, turn: float | None = None
    ) -> Belief:
        """Look once, or look again ``after`` a belief and a ``turn`` that raised the angle."""
        return self.observe_features(self.describe([image])[0], after, turn)

    def observe_features(
        self, x: np.ndarray, after: Belief | None = None, turn: float | None = None
    ) -> Belief:
        """Like `observe`, for one row of `describe`."""
        check_is_fitted(self, "fst_")
        if (after is None) != (turn is None) or not np.isfinite(turn or 0):
            raise ValueError(
                "a further view needs both after= and turn=, a finite number of degrees"
            )
        if after is not None and len(after.posterior) != len(self.classes_):
            raise ValueError("that belief is about other objects; start again without after=")
        belief = self._believe(x, after, turn or 0)
        if belief.known:
            hopeless = (
                belief.doubt == "angle" and self.featureless_[self.classes_ == belief.label][0]
            )
        else:
            hopeless = belief.looks >= LOOKS_BEFORE_UNKNOWN
        if belief.doubt is None or hopeless or belief.looks >= self.max_looks:
            return belief
        return dataclasses.replace(belief, next_turn=self.planner_.next_turn(self.fst_, belief))

    def save(self, path: str | Path) -> None:
        """Write a ``.npz`` file. It can hold only this package's stages."""
        check_is_fitted(self, "fst_")
        save_estimator(path, self, STAGES)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read what `save` wrote."""
        return load_estimator(path, cls, STAGES)

    def _calibrate(
        self, fst: FSTClassifier, views: Iterable[calibration.Traced], real: bool
    ) -> None:
        trials = calibration.gather_trials(views, len(fst.classes_), real)
        spread = calibration.view_spread(fst)
        residuals = trials.squared[:, 0].min(axis=1)
        typical = float(max(np.median(residuals), 1e-3 * spread)) if residuals.size else spread
        likelihood = clone(self.likelihood)
        likelihood.fit(trials, typical, fst.n_features_in_)
        planner = clone(self.planner).fit(fst, likelihood.sigma_)
        # Nothing is stored until all has gone well, so an error leaves the recogniser as it was.
        self._keep(fst)
        self.calibrated_ = real
        self.likelihood_, self.planner_, self.residual_ = likelihood, planner, typical**0.5
        self.spread_, self.max_misfit_ = spread, calibration.misfit_limit(trials, spread)

    def _keep(self, fst: FSTClassifier) -> None:
        self.fst_, self.classes_, self.featureless_ = (
            fst,
            fst.classes_,
            calibration.featureless(fst),
        )

    def _believe(self, x: np.ndarray, after: Belief | None = None, turn: float = 0) -> Belief:
        if np.shape(x) != self.fst_.center_.shape or not np.isfinite(x).all():
            raise ValueError(f"a view's features must be {len(self.fst_.center_)} finite numbers")
        turned = (0.0,) if after is None else (*after.turned, after.turned[-1] + float(turn))
        squared = self.fst_.trace(x, N_CELLS, turned[-1])
        squared[self.featureless_] = squared[self.featureless_].min(axis=1, keepdims=True)
        learned = np.isfinite(squared)
        if after is None:
            # Every object is equally likely, however little of the circle it covers.
            prior, earlier = (
                -np.log(learned.sum(axis=1, keepdims=True), dtype=np.float32),
                np.zeros(1, np.float32),
            )
        else:
            prior, earlier = after.log_evidence, after.log_squared
            if not learned.all():  # a turn off the end of an open trajectory counts as a poor fit
                squared[~learned] = max(squared[learned].max(), self.spread_)
        # Independent views: p(c, θ) ∝ Π_k p(x_k | f_c(θ + turned_k))
        log_evidence = prior + self.likelihood_.log_density(squared)
        log_squared = earlier + np.log(squared + 1e-3 * self.residual_**2)
        # Below e⁻⁶⁰ single precision slows to a crawl, and the difference means nothing.
        posterior = np.exp(np.maximum(log_evidence - log_evidence.max(), -60))
        posterior /= posterior.sum()

        by_class = posterior.sum(axis=1, dtype=float)
        best = int(by_class.argmax())
        confidence = float(by_class[best] / by_class.sum())  # C = Σ_θ p(c, θ)
        mode = _peak(log_evidence[best])
        # U = Σ_θ p(θ | c) |θ − θ̂|
        uncertainty = float(posterior[best] @ angle_error(CELL_ANGLES, mode) / by_class[best])
        nearest = np.exp(log_squared.min(axis=1) / len(turned))  # geometric mean over the views
        runner_up = np.delete(nearest, best).min(initial=np.inf)
        misfit = float(calibration.misfit(nearest[best], runner_up, self.spread_))

        # A spoiled outline shifts the angle without raising U, but it does raise the distance.
        spoiled = self.calibrated_ and nearest[best] > (POOR_FIT * self.residual_) ** 2
        doubt: Doubt = None
        if confidence < self.min_confidence:
            doubt = "label"
        elif uncertainty > self.max_uncertainty or (spoiled and after is None):
            doubt = "angle"
        elif misfit > self.max_misfit_ * (0.9 if len(turned) < LOOKS_BEFORE_UNKNOWN else 1):
            doubt = "known"
        return Belief(
            self.classes_[best : best + 1].tolist()[0],  # a plain int or str
            confidence,
            misfit <= self.max_misfit_,
            float(on_circle(mode + turned[-1])),
            uncertainty,
            misfit,
            doubt,
            turned,
            posterior,
            log_evidence=log_evidence,
            log_squared=log_squared,
        )


def _frames(features: Any, images: Images) -> np.ndarray:
    return frame_objects(images, uncut=getattr(features, "wants_uncut", False))


def _framed(
    features: Any, images: Images, labels: ArrayLike, angles: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray]:
    frames, names = _frames(features, images), np.asarray(labels)
    if names.shape != (len(frames),):
        raise ValueError(f"there are {len(frames)} images, but the labels have shape {names.shape}")
    if angles is not None:
        checked_angles(angles, len(frames))
    return frames, names


def _peak(log_evidence: np.ndarray) -> float:
    """Return the best angle, placed between the cells by a parabola through three of them."""
    cell = int(log_evidence.argmax())
    before, at, beyond = log_evidence.take([cell - 1, cell, cell + 1], mode="wrap").tolist()
    curvature = 2 * at - before - beyond
    shift = (beyond - before) / (2 * curvature) if 0 < curvature < np.inf else 0
    return (cell + shift) * 360 / N_CELLS
