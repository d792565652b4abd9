"""Active recognition: photographs in; object, angle and the next turn out."""

import copy
import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from geon_lab.staged import StagedEstimator
from geon_lab.storage import load_estimator, save_estimator
from geon_lab.trajectories import calibration
from geon_lab.trajectories.album import Album
from geon_lab.trajectories.angles import even_turns, on_circle
from geon_lab.trajectories.bayes import BLIND_GUESS, N_CELLS, bayes_rule
from geon_lab.trajectories.belief import Belief, Doubt
from geon_lab.trajectories.checks import default_checks
from geon_lab.trajectories.cutout import NetworkCutout
from geon_lab.trajectories.cutout.rooms import Room
from geon_lab.trajectories.eigenspace import KLFeatures
from geon_lab.trajectories.framing import cut_frames, frame_pictures, named_pictures
from geon_lab.trajectories.fst import FSTClassifier
from geon_lab.trajectories.histograms import HistogramFeatures
from geon_lab.trajectories.light_proof import LightProofFeatures
from geon_lab.trajectories.likelihood import GaussianNoise, HeavyTailedNoise
from geon_lab.trajectories.migrations import MIGRATIONS
from geon_lab.trajectories.planning import BestViewPlanner, RivalPlanner
from geon_lab.trajectories.pretrained import DINOV2, PretrainedFeatures, import_extra
from geon_lab.trajectories.shrinking import Shrinking
from geon_lab.trajectories.stages import (
    Check,
    Cutout,
    Features,
    Likelihood,
    Planner,
    UpdatableFeatures,
)
from geon_lab.trajectories.thresholding import ThresholdCutout
from geon_lab.trajectories.validation import checked_angles, checked_labels, refuse_false_degrees

STAGES = (
    *(NetworkCutout, Room, ThresholdCutout, FSTClassifier, Album),
    *(LightProofFeatures, HistogramFeatures, KLFeatures, PretrainedFeatures, Shrinking),
    *(GaussianNoise, HeavyTailedNoise, BestViewPlanner, RivalPlanner),
    *map(type, default_checks()),
)

Images = Iterable[np.ndarray]


class ViewRecognizer(ClassifierMixin, StagedEstimator):
    """Name an object on a turntable, tell its angle, and ask for another view when in doubt.

    Images are uint8, grey or RGB, of any size, and show one object.
    `geon_lab.trajectories.stages` has each stage's contract.

    Parameters
    ----------
    features : Features, default `LightProofFeatures`
        Any scikit-learn transformer. It receives the rows of `frame_objects`.
    likelihood : Likelihood, default `HeavyTailedNoise`
        Turns distances from the trajectories into probabilities.
    planner : Planner, default `RivalPlanner`
        Chooses the next view.
    min_confidence, max_uncertainty : float
        A belief is settled at this confidence and this expected error in degrees.
    max_looks : int
        No turn is proposed after this many views.
    checks : sequence of Check, default `default_checks`
        Our safeguards round the Bayes rule, applied in order; ``()`` leaves the rule alone.
    cutout : Cutout, default `NetworkCutout`
        Finds the object in each image, before the features are taken.

    Attributes
    ----------
    classes_ : ndarray
        The learned labels, sorted.
    fst_ : FSTClassifier
        Their trajectories.
    cutout_, features_, likelihood_, planner_, checks_
        The fitted stages.
    album_ : Album
        Small pictures of the learned views, for a `Belief` to show.
    residual_, spread_ : float
        A usual view's distance from its trajectory, and the squared distance by which a usual
        object's views vary.
    calibrated_ : bool
        Whether the noise was fitted by `calibrate`, rather than by leaving training views out.

    Examples
    --------
    A disc with a spot that circles it, learned every 30°:

    >>> import numpy as np
    >>> def photograph(angle):
    ...     y, x = np.mgrid[-1:1:64j, -1:1:64j]
    ...     spot = np.abs(x + 1j * y - 0.5 * np.exp(1j * np.radians(angle)))
    ...     return np.uint8((np.hypot(x, y) < 0.9) * (220 - 150 * np.exp(-10 * spot**2)))
    >>> angles = range(0, 360, 30)
    >>> recognizer = ViewRecognizer().fit(map(photograph, angles), ["dial"] * 12, angles)
    >>> belief = recognizer.observe(photograph(105))
    >>> belief.name, round(belief.angle / 5) * 5
    ('dial', 105)
    >>> round(recognizer.observe(photograph(150), after=belief, turn=45).angle)
    150
    """

    default_stages: ClassVar[Mapping[str, Callable[[], Any]]] = {
        "cutout": NetworkCutout,
        "features": LightProofFeatures,
        "likelihood": HeavyTailedNoise,
        "planner": RivalPlanner,
        "checks": default_checks,
    }

    def __init__(
        self,
        features: Features | None = None,
        likelihood: Likelihood | None = None,
        planner: Planner | None = None,
        min_confidence: float = 0.95,
        max_uncertainty: float = 3.5,
        max_looks: int = 6,
        checks: Sequence[Check] | None = None,
        cutout: Cutout | None = None,
    ) -> None:
        self.features = features
        self.likelihood = likelihood
        self.planner = planner
        self.min_confidence = min_confidence
        self.max_uncertainty = max_uncertainty
        self.max_looks = max_looks
        self.checks = checks
        self.cutout = cutout

    @classmethod
    def as_published(cls) -> Self:
        """Sipe and Casasent's method: a threshold, 80 KL features, white noise and best views.

        Returns
        -------
        ViewRecognizer
            Unfitted, and without checks: like the paper, it takes every view for a learned one.
        """
        return cls(
            KLFeatures(80), GaussianNoise(), BestViewPlanner(), checks=(), cutout=ThresholdCutout()
        )

    @classmethod
    def pretrained(cls, model: str | Path = DINOV2) -> Self:
        """Add DINOv2 to the default features.

        Parameters
        ----------
        model : str or Path
            Its name on the Hugging Face hub, or a folder that holds it.

        Returns
        -------
        ViewRecognizer
            Unfitted.
        """
        import_extra()
        return cls(
            PretrainedFeatures(str(model), histograms=LightProofFeatures(), shrinking=Shrinking())
        )

    def fit(self, images: Images, labels: ArrayLike, angles: ArrayLike | None = None) -> Self:
        """Learn objects from views, and the noise by leaving some of them out.

        Parameters
        ----------
        images : iterable of ndarray
            The views, in any order.
        labels : array-like
            Each view's label.
        angles : array-like, optional
            Each view's angle in degrees. Without them, each object's views are taken as one even
            turn, in the order given.

        Returns
        -------
        self
        """
        cutout, features = clone(self.stage("cutout")), clone(self.stage("features"))
        frames, labels = _framed(cutout, features, images, labels, angles)
        self.fit_features(features.fit_transform(frames, labels), labels, angles)
        self.cutout_, self.features_ = cutout, features
        self.album_ = _with_views(Album(), frames, labels, angles)
        return self

    def fit_features(self, X: ArrayLike, y: ArrayLike, angles: ArrayLike | None = None) -> Self:
        """Like `fit`, for features computed elsewhere; then use `observe_features`.

        Parameters
        ----------
        X : array-like, shape (n_views, n_features)
            The views' features.
        y, angles : array-like
            The labels and angles, as for `fit`.

        Returns
        -------
        self
        """
        fst = _trajectories(X, y, angles)
        self._calibrate(fst, calibration.left_out_views(fst), real=False)
        self.album_ = Album()
        return self

    def partial_fit(
        self, images: Images, labels: ArrayLike, angles: ArrayLike | None = None
    ) -> Self:
        """Learn more objects or more views, without the earlier images.

        `UpdatableFeatures`, such as the default, go on learning; others stay as first fitted.

        Parameters
        ----------
        images, labels, angles
            As for `fit`. More views of a learned object need their angles.

        Returns
        -------
        self
        """
        if not hasattr(self, "features_"):
            return self.fit(images, labels, angles)
        cutout = copy.deepcopy(self.cutout_)
        frames, labels = _framed(cutout, self.features_, images, labels, angles)
        if isinstance(labels[0], str) != isinstance(self.classes_[0], str):
            raise ValueError("the new labels and the learned ones must be all text or all numbers")
        if angles is None and (learned := np.intersect1d(labels, self.classes_)).size:
            raise ValueError(
                f"{learned[0]} is learned already, so more views of it need angles=; without "
                "angles, give an object's whole turn in one call"
            )
        features, old = copy.deepcopy(self.features_), self.fst_
        vertices = old.vertices_
        if isinstance(features, UpdatableFeatures):
            vertices = features.update(frames, vertices)
        new = _trajectories(features.transform(frames), labels, angles)
        fst = _trajectories(
            np.vstack([vertices, new.vertices_]),
            np.concatenate([old.classes_[old.owners_], new.classes_[new.owners_]]),
            np.concatenate([old.angles_, new.angles_]),
        )
        if self.calibrated_:  # the camera's noise is what it was
            checks = copy.deepcopy(self.checks_)
            for check in checks:
                check.fit(fst)
            self._adopt(fst, self.likelihood_, checks)
        else:
            self._calibrate(fst, calibration.left_out_views(fst), real=False)
        self.cutout_, self.features_ = cutout, features
        self.album_ = _with_views(self.album_, frames, labels, angles)
        return self

    def calibrate(self, images: Images, labels: ArrayLike, angles: ArrayLike) -> Self:
        """Refit the noise to further views, as when training used renders and testing a camera.

        Parameters
        ----------
        images, labels, angles
            Views of learned objects that were not used in training.

        Returns
        -------
        self
        """
        check_is_fitted(self, "features_")
        cutout = copy.deepcopy(self.cutout_)
        frames, labels = _framed(cutout, self.features_, images, labels, angles)
        X, fst = self.features_.transform(frames), self.fst_
        _trajectories(X, labels, angles)  # refuses what `fit` would
        views = zip(X, labels, on_circle(angles), strict=True)
        traced = ((fst.trace(x, N_CELLS), fst.class_index(c), angle) for x, c, angle in views)
        self._calibrate(fst, traced, real=True)
        self.cutout_ = cutout
        return self

    def describe(self, images: Images) -> np.ndarray:
        """Turn images into feature vectors.

        Parameters
        ----------
        images : iterable of ndarray

        Returns
        -------
        ndarray, shape (n_images, n_features)
        """
        frames = self._frames(images)
        return self.features_.transform(frames)

    def predict(self, images: Images) -> np.ndarray:
        """Name the most probable learned object in each image; `observe` also spots unknowns.

        Parameters
        ----------
        images : iterable of ndarray

        Returns
        -------
        ndarray, shape (n_images,)
            Members of ``classes_``.
        """
        rows = [self._believe(x).row for x in self.describe(images)]
        return self.classes_[rows]

    def predict_angle(self, images: Images) -> np.ndarray:
        """Tell the most probable angle of the object that `predict` names.

        Parameters
        ----------
        images : iterable of ndarray

        Returns
        -------
        ndarray, shape (n_images,)
            Degrees, in [0, 360).
        """
        return np.array([self._believe(x).angle for x in self.describe(images)])

    def predict_proba(self, images: Images) -> np.ndarray:
        """Give the probability of each learned object.

        Parameters
        ----------
        images : iterable of ndarray

        Returns
        -------
        ndarray, shape (n_images, n_classes)
            In the order of ``classes_``.
        """
        return np.array([self._believe(x).posterior.sum(axis=1) for x in self.describe(images)])

    def observe(
        self, image: np.ndarray, after: Belief | None = None, turn: float | None = None
    ) -> Belief:
        """Look once, or look again after a turn.

        Parameters
        ----------
        image : ndarray
            The new view.
        after : Belief, optional
            What the earlier views of this object gave.
        turn : float, optional
            The degrees by which the object's angle has risen since the last of them.

        Returns
        -------
        Belief
            From all the views so far, with the next turn if one is wanted.
        """
        frames = self._frames([image])
        belief = self.observe_features(self.features_.transform(frames)[0], after, turn)
        return dataclasses.replace(belief, cutout=cut_frames(frames)[0])

    def observe_features(
        self, x: np.ndarray, after: Belief | None = None, turn: float | None = None
    ) -> Belief:
        """Like `observe`, for a view that is already described.

        Parameters
        ----------
        x : ndarray, shape (n_features,)
            One row of `describe`.
        after, turn
            As for `observe`.

        Returns
        -------
        Belief
        """
        check_is_fitted(self, "fst_")
        if (after is None) != (turn is None) or not np.isfinite(turn or 0):
            raise ValueError(
                "a further view needs both after= and turn=, a finite number of degrees"
            )
        if after is not None and len(after.posterior) != len(self.classes_):
            raise ValueError("that belief is about other objects; start again without after=")
        belief = self._believe(x, after, turn or 0)
        for check in self.checks_:
            belief = check.review(belief)
        if belief.doubt is None and belief.uncertainty > self.max_uncertainty:  # a check widened it
            belief = dataclasses.replace(belief, doubt="angle")
        hopeless = any(check.gives_up(belief) for check in self.checks_)
        if belief.doubt is None or hopeless or belief.looks >= self.max_looks:
            return belief
        return dataclasses.replace(belief, next_turn=self.planner_.next_turn(self.fst_, belief))

    def save(self, path: str | Path) -> None:
        """Write the fitted recogniser, which may hold only this package's stages.

        Parameters
        ----------
        path : str or Path
            A ``.npz`` file.
        """
        check_is_fitted(self, "fst_")
        save_estimator(path, self._with_stages(), STAGES)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read what `save` wrote, in this release or an earlier one.

        Parameters
        ----------
        path : str or Path

        Returns
        -------
        ViewRecognizer
        """
        return load_estimator(path, cls, STAGES, MIGRATIONS)

    def _frames(self, images: Images) -> np.ndarray:
        check_is_fitted(self, "features_")
        return frame_pictures(named_pictures(images), _wants_uncut(self.features_), self.cutout_)

    def _calibrate(
        self, fst: FSTClassifier, views: Iterable[calibration.Traced], real: bool
    ) -> None:
        trials = calibration.gather_trials(views, len(fst.classes_), real)
        spread = calibration.view_spread(fst)
        residuals = trials.squared[:, 0].min(axis=1)
        typical = float(max(np.median(residuals), 1e-3 * spread)) if residuals.size else spread
        likelihood = clone(self.stage("likelihood")).fit(trials, typical, fst.n_features_in_)
        checks = clone(tuple(self.stage("checks")))
        for check in checks:
            check.fit(fst)
            check.calibrate(trials, typical, spread)
        self._adopt(fst, likelihood, checks)
        self.calibrated_, self.residual_, self.spread_ = real, typical**0.5, spread

    def _adopt(self, fst: FSTClassifier, likelihood: Likelihood, checks: Sequence[Check]) -> None:
        planner: Planner = clone(self.stage("planner")).fit(fst, likelihood.sigma_)
        # Nothing is stored until all has gone well, so an error leaves the recogniser as it was.
        self.fst_, self.classes_ = fst, fst.classes_
        self.likelihood_, self.planner_, self.checks_ = likelihood, planner, checks

    def _believe(self, x: np.ndarray, after: Belief | None = None, turn: float = 0) -> Belief:
        """Apply the Bayes rule to one more view, and the paper's two tests to its result."""
        turned = (0.0,) if after is None else (*after.turned, after.turned[-1] + float(turn))
        squared = self._distances(x, turned)
        if after is None:  # every object is equally likely, however little of the circle it covers
            log_prior = -np.log(np.isfinite(squared).sum(axis=1, keepdims=True), dtype=np.float32)
        else:
            log_prior = after.log_evidence
        found = bayes_rule(log_prior, self.likelihood_.log_density(squared))

        # One view is no trajectory: it does not show how the object changes as it turns.
        lone = np.count_nonzero(self.fst_.owners_ == found.row) == 1
        uncertainty = BLIND_GUESS if lone else found.uncertainty
        doubt: Doubt = None
        if found.confidence < self.min_confidence:
            doubt = "label"
        elif uncertainty > self.max_uncertainty:
            doubt = "angle"
        log_squared = np.log(squared + 1e-3 * self.residual_**2)
        return Belief(
            label=self.classes_[[found.row]].tolist()[0],  # a plain int or str
            confidence=found.confidence,
            angle=float(on_circle(found.angle + turned[-1])),
            uncertainty=uncertainty,
            doubt=doubt,
            turned=turned,
            posterior=found.posterior,
            row=found.row,
            labels=self.classes_,
            album=self.album_,
            log_evidence=found.log_evidence,
            log_squared=log_squared if after is None else log_squared + after.log_squared,
        )

    def _distances(self, x: np.ndarray, turned: tuple[float, ...]) -> np.ndarray:
        """Return ‖x − f_c(θ + turned)‖² by class c and by the angle θ in the first view."""
        if np.shape(x) != self.fst_.center_.shape or not np.isfinite(x).all():
            raise ValueError(f"a view's features must be {len(self.fst_.center_)} finite numbers")
        squared = self.fst_.trace(x, N_CELLS, turned[-1])
        for check in self.checks_:
            squared = check.adjust(squared)
        # A turn off the end of an open trajectory counts as a poor fit, not as an impossible one.
        if len(turned) > 1 and not (learned := np.isfinite(squared)).all():
            squared[~learned] = max(squared[learned].max(), self.spread_)
        return squared


def _trajectories(X: ArrayLike, y: ArrayLike, angles: ArrayLike | None) -> FSTClassifier:
    fst = FSTClassifier().fit(X, y, angles)
    for label in fst.classes_:
        own = fst.vertices_of(label)
        refuse_false_degrees(label, fst.angles_[own], fst.vertices_[own])
    return fst


def _with_views(
    album: Album, frames: np.ndarray, labels: np.ndarray, angles: ArrayLike | None
) -> Album:
    degrees = even_turns(labels) if angles is None else on_circle(angles)
    return album.with_views(cut_frames(frames), labels, degrees)


def _wants_uncut(features: Any) -> bool:
    steps = [features, *features.get_params().values()]  # a pipeline lists its steps there
    return any(getattr(step, "wants_uncut", False) for step in steps)


def _framed(
    cutout: Cutout, features: Features, images: Images, labels: ArrayLike, angles: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray]:
    """Let the cut-out learn from some views, and return their frames and their checked labels."""
    pictures, names = list(named_pictures(images)), np.asarray(checked_labels(labels))
    if names.shape != (len(pictures),):
        raise ValueError(
            f"there are {len(pictures)} images, but the labels have shape {names.shape}"
        )
    if angles is not None:
        checked_angles(angles, len(pictures))
    cutout.partial_fit([picture for _, picture in pictures], names)
    return frame_pictures(pictures, _wants_uncut(features), cutout), names
