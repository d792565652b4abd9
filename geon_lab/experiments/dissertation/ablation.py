"""Change one thing in a pipeline, and measure what that did over several seeds."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import clone
from tqdm import tqdm

from geon_lab.experiments.dissertation.patch_data import Example, PatchData
from geon_lab.experiments.dissertation.patch_trials import (
    accuracies,
    confusion_matrix,
    fit_with_seed,
    score_image,
)
from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.recognizer import PrimitiveRecognizer
from geon_lab.primitives.smoothing import KernelSmoother

BOOSTS = (1.0, 1.8, 2.8)
SMOOTHERS = (KernelSmoother(0.15, 7), KernelSmoother(0.35, 7), KernelSmoother(0.2, 2))
N_VALIDATION_SCENES = 45


class Study:
    """Variations on one recogniser, all trained and tested on the same images of each seed.

    A boost and a smoother that suit one row would handicap another, so each row takes the pair
    that does best on validation scenes with its first seed, unless its changes name them.

    Attributes
    ----------
    training, test : list of list of Example
        Each seed's images.
    fitted : dict
        By row name, each seed's fitted recogniser.
    results : dict
        By row name, a table of accuracies with a row for each seed.
    """

    def __init__(
        self, baseline: PrimitiveRecognizer, data: PatchData, seeds: Iterable[int]
    ) -> None:
        self.baseline, self.seeds = baseline, list(seeds)
        self.training = [data.training(seed) for seed in self.seeds]
        self.test = [data.test(seed) for seed in self.seeds]
        n_validation = min(data.n_test_scenes, N_VALIDATION_SCENES)
        self._validation = replace(data, n_test_scenes=n_validation).validation(self.seeds[0])
        self.fitted: dict[str, list[PrimitiveRecognizer]] = {}
        self.results: dict[str, pd.DataFrame] = {}

    def add(self, name: str, **changes: Any) -> None:
        """Add a row: the baseline after ``set_params(**changes)``, trained afresh."""
        recognizer = clone(self.baseline).set_params(**changes)
        runs = tqdm(list(zip(self.training, self.seeds, strict=True)), name, leave=False)
        self.fitted[name] = [fit_with_seed(recognizer, images, seed) for images, seed in runs]
        if not {"classifier", "smoother"} & changes.keys():
            boosts = [changes["classifier__boost"]] if "classifier__boost" in changes else BOOSTS
            self._tune(self.fitted[name], boosts)
        self.results[name] = self.measure(name, self.test)

    def add_smoother(self, name: str, row: str, smoother: Any) -> None:
        """Add a row: an earlier row's networks with another smoother."""
        self.fitted[name] = [deepcopy(r).set_params(smoother=smoother) for r in self.fitted[row]]
        self.results[name] = self.measure(name, self.test)

    def measure(self, name: str, images_by_seed: Sequence[Sequence[Example]]) -> pd.DataFrame:
        """A row's accuracies on any images, a seed to a line."""
        lines = []
        for recognizer, images in zip(self.fitted[name], images_by_seed, strict=True):
            raw = [score_image(recognizer, example) for example in images]
            smoothed = accuracies(confusion_matrix([s.smoothed(recognizer.smoother) for s in raw]))
            lines.append([accuracies(confusion_matrix(raw))["accuracy"], *smoothed.iloc[:3]])
        return pd.DataFrame(lines, self.seeds, ["raw", "smoothed", "objects", "balanced"])

    def table(self, *names: str) -> pd.DataFrame:
        """Mean ± standard deviation over seeds, in percent, of the named rows or of all."""
        rows = {name: 100 * self.results[name] for name in names or self.results}
        return pd.DataFrame({name: row.apply(mean_and_spread) for name, row in rows.items()}).T

    def choices(self) -> pd.DataFrame:
        """Each row's boost, and its smoother's τ and σ."""
        chosen = {
            name: [
                getattr(first.classifier_, "boost", None),
                first.smoother.tau,
                first.smoother.sigma,
            ]
            for name, (first, *_) in self.fitted.items()
        }
        return pd.DataFrame(chosen, index=["boost", "τ", "σ"]).T

    def _tune(self, fitted: list[PrimitiveRecognizer], boosts: Iterable[float | None]) -> None:
        candidates = []
        for boost in boosts:
            fitted[0].classifier_.set_params(boost=boost)
            raw = [score_image(fitted[0], example) for example in self._validation]
            for smoother in SMOOTHERS:
                matrix = confusion_matrix([image.smoothed(smoother) for image in raw])
                candidates.append((accuracies(matrix)["accuracy"], boost, smoother))
        _, boost, smoother = max(candidates, key=lambda candidate: candidate[0])
        for recognizer in fitted:
            recognizer.set_params(classifier__boost=boost, smoother=clone(smoother))
            recognizer.classifier_.set_params(boost=boost)


def mean_and_spread(values: pd.Series, decimals: int = 1) -> str:
    """The mean and, given two values or more, their standard deviation, as text."""
    spread = f" ± {values.std():.{decimals}f}" if len(values) > 1 else ""
    return f"{values.mean():.{decimals}f}{spread}"


def paired_gain(better: pd.Series, worse: pd.Series) -> tuple[float, float]:
    """The mean of seed-by-seed differences, and the half-width of its 95% confidence interval."""
    gains = better - worse
    if len(gains) < 2:
        return gains.mean(), np.inf
    return gains.mean(), stats.t.ppf(0.975, len(gains) - 1) * gains.sem()


def cut_off(example: Example, share: float) -> Example:
    """The image with `share` of its parts' pixels beyond the left edge of the frame."""
    column = _column_with(example, share)
    image = RangeImage(example.image.points[:, column:])
    return Example(image, example.part_map[:, column:], example.shapes)


def occlude(example: Example, share: float, gap: float = 0.05) -> Example:
    """The image with a board, `gap` metres before the parts, that hides `share` of them."""
    column = _column_with(example, share)
    points, part_map = example.image.points.copy(), example.part_map.copy()
    board_depth = np.nanmin(example.image.depth) - gap
    points[:, :column] *= board_depth / points[:, :column, 2:]
    part_map[:, :column] = 0
    return Example(RangeImage(points), part_map, example.shapes)


def _column_with(example: Example, share: float) -> int:
    """The column that has `share` of the parts' pixels to its left."""
    return int(np.quantile(np.nonzero(example.part_map)[1], share))
