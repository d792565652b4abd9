"""Active recognition: photographs in; object, angle and the next turn out."""

import copy
import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from geon_lab.staged import StagedEstimator
from geon_lab.storage import load_estimator, save_estimator
from geon_lab.trajectories import calibration
from geon_lab.trajectories.album import Album
from geon_lab.trajectories.angles import on_circle
from geon_lab.trajectories.bayes import BLIND_GUESS, N_CELLS, bayes_rule
from geon_lab.trajectories.belief import Belief, Doubt
from geon_lab.trajectories.checks import SecondLook, default_checks
from geon_lab.trajectories.cutout import NetworkCutout, count_objects
from geon_lab.trajectories.cutout.rooms import Room
from geon_lab.trajectories.eigenspace import KLFeatures
from geon_lab.trajectories.framing import cut_frames, frame_pictures, named_pictures, object_pixels
from geon_lab.trajectories.fst import FSTClassifier
from geon_lab.trajectories.light_proof import LightProofFeatures
from geon_lab.trajectories.light_proof.histograms import HistogramFeatures
from geon_lab.trajectories.light_proof.pretrained import DINOV2, PretrainedFeatures, import_extra
from geon_lab.trajectories.light_proof.shape import ShapeFeatures
from geon_lab.trajectories.light_proof.shrinking import Shrinking
from geon_lab.trajectories.likelihood import GaussianNoise, HeavyTailedNoise
from geon_lab.trajectories.migrations import migrations
from geon_lab.trajectories.planning import BestViewPlanner, RivalPlanner
from geon_lab.trajectories.positions import NOTES, Trajectories, Views, views_of
from geon_lab.trajectories.stages import (
    Check,
    Cutout,
    Features,
    Likelihood,
    Planner,
    UpdatableFeatures,
)
from geon_lab.trajectories.thresholding import ThresholdCutout

STAGES = (
    *(NetworkCutout, Room, ThresholdCutout, FSTClassifier, Trajectories, Album, ShapeFeatures),
    *(LightProofFeatures, HistogramFeatures, KLFeatures, PretrainedFeatures, Shrinking),
    *(GaussianNoise, HeavyTailedNoise, BestViewPlanner, RivalPlanner),
    *(SecondLook, *map(type, default_checks())),
)

Images = Iterable[np.ndarray]
Pictures = list[tuple[str, np.ndarray]]  # each with its name for messages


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
    render_features : Features or "same", default `ShapeFeatures`
        Takes the place of ``features`` for the trajectories that are learned from renders.

    Attributes
    ----------
    classes_ : ndarray
        The learned labels, sorted.
    fst_ : FSTClassifier
        Their trajectories, one for each position.
    cutout_, features_, render_features_, likelihood_, planner_, checks_
        The fitted stages; features that no learned view has needed are None.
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
        "render_features": ShapeFeatures,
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
        render_features: Features | Literal["same"] | None = None,
    ) -> None:
        self.features = features
        self.likelihood = likelihood
        self.planner = planner
        self.min_confidence = min_confidence
        self.max_uncertainty = max_uncertainty
        self.max_looks = max_looks
        self.checks = checks
        self.cutout = cutout
        self.render_features = render_features

    @classmethod
    def as_published(cls) -> Self:
        """Sipe and Casasent's method: a threshold, 80 KL features, white noise and best views.

        Returns
        -------
        ViewRecognizer
            Unfitted, and without checks: like the paper, it takes every view for a learned one.
        """
        stages = KLFeatures(80), GaussianNoise(), BestViewPlanner()
        return cls(*stages, checks=(), cutout=ThresholdCutout(), render_features="same")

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

    def fit(
        self,
        images: Images,
        labels: ArrayLike,
        angles: ArrayLike | None = None,
        positions: ArrayLike | None = None,
        rendered: ArrayLike | None = None,
    ) -> Self:
        """Learn objects from views, and the noise by leaving some of them out.

        Parameters
        ----------
        images : iterable of ndarray
            The views, in any order. Those from `read_photographs` bring their own position, and
            the doubt about their angle, which is added to every uncertainty.
        labels : array-like
            Each view's label.
        angles : array-like, optional
            Each view's angle in degrees. Without them, the views of each position are taken as one
            even turn, in the order given.
        positions : array-like of str, optional
            Each view's resting side, camera height or light. Each is a trajectory of its own.
        rendered : bool or array-like of bool, optional
            Which views are renders of a mesh, whose colour and light mean nothing.

        Returns
        -------
        self
        """
        return self._learn(*_read(images, labels, angles, positions, rendered), afresh=True)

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
        views = views_of([NOTES] * len(np.atleast_1d(np.asarray(X))), y, angles)
        return self.fit_trajectories(Trajectories().fit_views(X, views))

    def fit_trajectories(self, fst: Trajectories) -> Self:
        """Like `fit_features`, for views that are joined already, in any positions."""
        self._calibrate(fst, calibration.left_out_views(fst), real=False)
        self.album_ = Album()
        return self

    def partial_fit(
        self,
        images: Images,
        labels: ArrayLike,
        angles: ArrayLike | None = None,
        positions: ArrayLike | None = None,
        rendered: ArrayLike | None = None,
    ) -> Self:
        """Learn more objects, positions or views, without the earlier images.

        Features with an ``update``, such as the default, go on learning; others stay as they are.

        Parameters
        ----------
        images, labels, angles, positions, rendered
            As for `fit`. More views of a learned position need their angles.

        Returns
        -------
        self
        """
        if not hasattr(self, "cutout_"):
            return self.fit(images, labels, angles, positions, rendered)
        pictures, views = _read(images, labels, angles, positions, rendered)
        if isinstance(views.labels[0], str) != isinstance(self.classes_[0], str):
            raise ValueError("the new labels and the learned ones must be all text or all numbers")
        if angles is None and (again := np.intersect1d(views.names, self.fst_.views.names)).size:
            raise ValueError(
                f"{again[0]} is learned already, so more views of it need angles=, or a new name "
                "in positions=; without angles, give a whole turn in one call"
            )
        return self._learn(pictures, views, afresh=False)

    def calibrate(self, images: Images, labels: ArrayLike, angles: ArrayLike | None = None) -> Self:
        """Refit the noise to further views, as when training used renders and testing a camera.

        Parameters
        ----------
        images, labels : as for `fit`
            Views of learned objects, in any position, that were not used in training.
        angles : array-like, optional
            Their angles in degrees. Without them, each view is taken to show the one that it fits.

        Returns
        -------
        self
        """
        check_is_fitted(self, "cutout_")
        pictures, views = _read(images, labels, angles)
        if (strange := views.labels[~np.isin(views.labels, self.classes_)]).size:
            raise ValueError(f"no object is labelled {strange.tolist()[0]!r}")
        cutout = copy.deepcopy(self.cutout_)
        X = self._features(_framed(cutout, self.features_, pictures, views))
        Trajectories().fit_views(X, views)  # refuses the angles that `fit` would
        traces = (self.fst_.trace(x, N_CELLS) for x in X)
        rows = np.searchsorted(self.classes_, views.labels)
        degrees = [None] * len(X) if angles is None else views.angles
        self._calibrate(self.fst_, zip(traces, rows, degrees, strict=True), real=True)
        self.cutout_: Cutout = cutout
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
        return self._features(self._frames(images))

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
        belief = self.observe_features(self._features(frames)[0], after, turn)
        cutout = cut_frames(frames)[0]
        n_objects = 1 if belief.known else count_objects(object_pixels(cutout))
        return dataclasses.replace(belief, cutout=cutout, n_objects=n_objects)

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
        if after is not None and len(after.objects) != len(self.fst_.objects_):
            raise ValueError("that belief is about other objects; start again without after=")
        belief = self._believe(x, after, turn or 0)
        if hasattr(features := self.stage("features"), "color_share"):
            expected = self.fst_.point_at(self.fst_.classes_[belief.trajectory], belief.seen_angles)
            share = features.color_share(
                (belief.features - expected)[:, : self.fst_.split_ or None]
            )
            belief = dataclasses.replace(belief, color_share=share)
        for check in self.checks_:
            belief = check.review(belief)
        belief = self._widened(belief, 0)  # a check may have raised the uncertainty
        hopeless = any(check.gives_up(belief) for check in self.checks_)
        if belief.doubt and not hopeless and belief.looks < self.max_looks:
            turn = self.planner_.next_turn(self.fst_, belief)
            belief = dataclasses.replace(belief, next_turn=turn)
        # No further view can mend the learned angles, so their error asks for no turn.
        return self._widened(belief, self.fst_.angle_doubts_[belief.trajectory])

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
        return load_estimator(path, cls, STAGES, migrations(cls))

    def _frames(self, images: Images) -> np.ndarray:
        check_is_fitted(self, "cutout_")
        return frame_pictures(named_pictures(images), _wants_uncut(self.features_), self.cutout_)

    def _features(self, frames: np.ndarray) -> np.ndarray:
        stages = (self.features_, self.render_features_)
        return np.hstack([stage.transform(frames) for stage in stages if stage is not None])

    def _learn(self, pictures: Pictures, views: Views, afresh: bool) -> Self:
        """Add views to the stages, or to new ones, and join them to the earlier vertices."""
        cutout = clone(self.stage("cutout")) if afresh else copy.deepcopy(self.cutout_)
        frames = _framed(cutout, self.stage("features"), pictures, views)
        earlier = views.only(np.arange(0)) if afresh else self.fst_.views
        vertices = np.zeros((0, 0)) if afresh else self.fst_.vertices_
        split, apart = 0 if afresh else self.fst_.split_, self.render_features != "same"
        stages, blocks, joined = {}, [], []
        for name, of_renders in (("features", False), ("render_features", True)):
            old, new = ((v.rendered & apart) == of_renders for v in (earlier, views))
            stage: Any = None if afresh else copy.deepcopy(getattr(self, f"{name}_"))
            rows = vertices[old, split:] if of_renders else vertices[old, : split or None]
            if new.any() and stage is None:
                stage = clone(self.stage(name))
                rows = stage.fit_transform(frames[new], views.labels[new])
            elif new.any():
                if isinstance(stage, UpdatableFeatures):
                    rows = stage.update(frames[new], rows)
                rows = np.vstack([rows, added := stage.transform(frames[new])])
                Trajectories().fit_views(added, views.only(new))  # refuses false angles
            stages[f"{name}_"] = stage
            if len(rows):
                blocks.append(rows)
                joined.append(earlier.only(old).followed_by(views.only(new)))
        fst = Trajectories().fit_views(
            block_diag(*blocks),
            functools.reduce(Views.followed_by, joined),
            split=blocks[0].shape[1] if len(blocks) == 2 else 0,
        )
        if not afresh and self.calibrated_:  # the camera's noise is what it was
            checks = copy.deepcopy(self.checks_)
            for check in checks:
                check.fit(fst)
            self._adopt(fst, self.likelihood_, checks)
        else:
            self._calibrate(fst, calibration.left_out_views(fst), real=False)
        album = Album() if afresh else self.album_
        self.album_ = album.with_views(cut_frames(frames), views)
        self.cutout_ = cutout
        self.features_: Any = stages["features_"]
        self.render_features_: Any = stages["render_features_"]
        return self

    def _calibrate(
        self, fst: Trajectories, views: Iterable[calibration.Traced], real: bool
    ) -> None:
        trials = calibration.gather_trials(views, fst.objects_, real)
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

    def _adopt(self, fst: Trajectories, likelihood: Likelihood, checks: Sequence[Check]) -> None:
        planner: Planner = clone(self.stage("planner")).fit(fst, likelihood.sigma_)
        # Nothing is stored until all has gone well, so an error leaves the recogniser as it was.
        self.fst_, self.classes_ = fst, fst.labels_
        self.likelihood_, self.planner_, self.checks_ = likelihood, planner, checks

    def _believe(self, x: np.ndarray, after: Belief | None = None, turn: float = 0) -> Belief:
        """Apply the Bayes rule to one more view, and the paper's two tests to its result."""
        turned = (0.0,) if after is None else (*after.turned, after.turned[-1] + float(turn))
        squared, objects = self._distances(x, turned), self.fst_.objects_
        if after is None:  # every object is equally likely, however many angles it is learned at
            n_cells = np.bincount(objects, np.isfinite(squared).sum(axis=1))
            log_prior = -np.log(n_cells[objects, None], dtype=np.float32)
        else:
            log_prior = after.log_evidence
        log_evidence = log_prior + self.likelihood_.log_density(squared)
        found = bayes_rule(log_evidence, objects)

        # One view is no trajectory: it does not show how the object changes as it turns.
        lone = np.count_nonzero(self.fst_.owners_ == found.trajectory) == 1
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
            trajectory=found.trajectory,
            objects=objects,
            positions=self.fst_.positions_,
            labels=self.classes_,
            features=np.vstack([x] if after is None else [after.features, x]),
            album=self.album_,
            log_evidence=log_evidence,
            log_squared=log_squared if after is None else log_squared + after.log_squared,
        )

    def _widened(self, belief: Belief, degrees: float) -> Belief:
        """Add an independent error to the uncertainty, and doubt an angle that is too uncertain."""
        uncertainty = math.hypot(belief.uncertainty, degrees)
        doubt = belief.doubt or ("angle" if uncertainty > self.max_uncertainty else None)
        return dataclasses.replace(belief, uncertainty=uncertainty, doubt=doubt)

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


def _read(images: Images, *told: Any) -> tuple[Pictures, Views]:
    """Shrink the images one by one, and check what `fit` was ``told`` about them."""
    notes = []

    def noted(image: np.ndarray) -> np.ndarray:
        notes.append({name: getattr(image, name, usual) for name, usual in NOTES.items()})
        return image

    return list(named_pictures(map(noted, images))), views_of(notes, *told)


def _wants_uncut(features: Any) -> bool:
    # A pipeline lists its steps among its parameters.
    steps = [] if features is None else [features, *features.get_params().values()]
    return any(getattr(step, "wants_uncut", False) for step in steps)


def _framed(cutout: Cutout, features: Any, pictures: Pictures, views: Views) -> np.ndarray:
    """Let the cut-out learn from some views, and return their frames."""
    cutout.partial_fit([picture for _, picture in pictures], views.names)
    return frame_pictures(pictures, _wants_uncut(features), cutout)
