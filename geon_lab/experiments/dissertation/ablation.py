"""Change one thing in a pipeline, and measure what that did over several seeds."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from geon_lab.experiments.dissertation.patch_data import Example, PatchData
from geon_lab.experiments.dissertation.patch_trials import (
    ScoredImage,
    accuracies,
    confusion_matrix,
    score_image,
    side_by_side,
    training_patches,
)
from geon_lab.experiments.verdicts import mean_and_spread
from geon_lab.networks.classifier import PatchClassifier
from geon_lab.primitives.recognizer import PrimitiveRecognizer

Labelled = tuple[np.ndarray, np.ndarray]  # patches or their codes, and their classes

CHECK_EVERY = 10  # steps; a check costs about as much as a step
PATIENCE = 5  # checks without a better validation accuracy, after which training stops
MOST_STEPS = 2000  # a safeguard, beyond what any row of lesson 10 needs


def scores(raw: list[ScoredImage], smoothed: list[ScoredImage]) -> dict[str, float]:
    """Accuracy "raw" and "smoothed", and the latter on "objects" and "balanced" over classes."""
    before, after = (accuracies(confusion_matrix(images)) for images in (raw, smoothed))
    names = ["raw", "smoothed", "objects", "balanced"]
    return dict(zip(names, [before["accuracy"], *after.iloc[:3]], strict=True))


class Study:
    """Variations on a `baseline` recogniser, all trained and tested on each seed's same images.

    `training`, `validation` and `test` hold each seed's images. By row name, `fitted` holds each
    seed's recogniser, and `results` a line for each seed: the `summary` of its test images.
    """

    def __init__(
        self,
        baseline: PrimitiveRecognizer,
        data: PatchData,
        seeds: Iterable[int],
        summary: Callable[..., dict[str, float]] = scores,
    ) -> None:
        self.baseline, self.seeds, self.summary = baseline, list(seeds), summary
        self.training = side_by_side(data.training, self.seeds)
        # Captures are too few to spare a validation set, so their classifier keeps its `max_iter`.
        self.validation = [] if data.captures else side_by_side(data.validation, self.seeds)
        self.test = side_by_side(data.test, self.seeds)
        self.fitted: dict[str, list[PrimitiveRecognizer]] = {}
        self.results: dict[str, pd.DataFrame] = {}

    def add(
        self, name: str, features_of: str = "", per_class: int | None = None, **changes: Any
    ) -> None:
        """Train and test a row: the baseline with `changes`, given as for ``set_params``.

        It takes over the trained feature stage of the row `features_of`, if one is named.
        With `per_class`, its classifier gets equally many patches of each class, and at most that.
        """

        def fit(k: int) -> PrimitiveRecognizer:
            row, seed = clone(self.baseline).set_params(**clone(changes, safe=False)), self.seeds[k]
            row.set_params(**{p: seed for p in row.get_params() if p.endswith("random_state")})
            splits = [labelled_patches(s[k], row) for s in (self.training, self.validation) if s]
            if features_of:
                row.features_ = self.fitted[features_of][k].features_
            else:
                row.features_ = None if row.features is None else row.features.fit(*splits[0])
            if per_class is not None:
                splits = [_balanced(x, y, per_class, seed) for x, y in splits]
            if row.features_ is not None:
                splits = [(row.features_.transform(x), y) for x, y in splits]
            row.classifier_ = fit_while_it_helps(row.stage("classifier"), *splits)
            row.classes_ = row.classifier_.classes_
            return row

        self.fitted[name] = side_by_side(fit, range(len(self.seeds)), name)
        self.results[name] = self.measure(name, self.test)

    def measure(self, name: str, images_by_seed: Sequence[Sequence[Example]]) -> pd.DataFrame:
        """Test a row on any images, and return a line for each seed."""

        def line(k: int) -> dict[str, float]:
            recognizer = self.fitted[name][k]
            raw = [score_image(recognizer, example) for example in images_by_seed[k]]
            smoothed = [image.smoothed(recognizer.smoother) for image in raw]
            return self.summary(raw, smoothed)

        return pd.DataFrame(side_by_side(line, range(len(self.seeds))), self.seeds)

    def table(self, *names: str) -> pd.DataFrame:
        """Mean ± standard deviation over seeds, in percent, of the named rows or of all."""
        rows = {name: 100 * self.results[name] for name in names or self.results}
        return pd.DataFrame({name: row.apply(mean_and_spread) for name, row in rows.items()}).T


def fit_while_it_helps(classifier: Any, training: Labelled, held: Labelled | None = None) -> Any:
    """Train a `PatchClassifier` until its accuracy on `held` stops rising, and keep its best step.

    Any other classifier is fitted in its own way.
    """
    if held is None or not isinstance(classifier, PatchClassifier):
        return classifier.fit(*training)
    steps, checks = count(1), []

    def check(parameters: np.ndarray) -> None:
        if next(steps) % CHECK_EVERY == 0:
            classifier.parameters_ = parameters.copy()
            checks.append((classifier.score(*held), classifier.parameters_))
            if np.argmax([accuracy for accuracy, _ in checks]) < len(checks) - PATIENCE:
                raise StopIteration

    classifier.set_params(max_iter=MOST_STEPS).fit(*training, after_step=check)
    checks.append((classifier.score(*held), classifier.parameters_))
    classifier.parameters_ = max(checks, key=lambda checked: checked[0])[1]
    return classifier


def labelled_patches(images: Sequence[Example], recognizer: PrimitiveRecognizer) -> Labelled:
    """The patches on a recogniser's training grid, and the class of each."""
    stage = recognizer.stage("patches")
    labels = [
        shapes[part] if part else "background"
        for image, part_map, shapes in images
        for part in stage.training_sample(image, part_map)[1]
    ]
    return training_patches(images, stage), np.array(labels)


def _balanced(x: np.ndarray, y: np.ndarray, per_class: int, seed: int) -> Labelled:
    if per_class < 1:
        raise ValueError(f"per_class must be at least 1, not {per_class}")
    classes, counts = np.unique(y, return_counts=True)
    rng, n = np.random.default_rng(seed), min(per_class, int(counts.min()))
    kept = np.concatenate([rng.choice(np.flatnonzero(y == c), n, replace=False) for c in classes])
    return x[kept], y[kept]
