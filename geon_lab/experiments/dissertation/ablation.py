"""Change one thing in a pipeline, and measure what that did over several seeds."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.preprocessing import FunctionTransformer

from geon_lab.experiments.dissertation.patch_data import Example, PatchData
from geon_lab.experiments.dissertation.patch_trials import (
    accuracies,
    confusion_matrix,
    fit_with_seed,
    score_image,
    side_by_side,
)
from geon_lab.experiments.verdicts import mean_and_spread, paired_gain  # noqa: F401
from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.recognizer import PrimitiveRecognizer


class Study:
    """Variations on one recogniser, all trained and tested on the same images of each seed.

    A row differs from the baseline in what it names, and in nothing else. Any stage will do.

    Parameters
    ----------
    baseline : PrimitiveRecognizer
    data : PatchData
    seeds : iterable of int
        Each draws its own images and initial weights. They run side by side.

    Attributes
    ----------
    training, test : list of list of Example
        Each seed's images.
    fitted : dict
        By row name, each seed's fitted recogniser.
    results : dict
        By row name, what `measure` gives on the test images.
    """

    def __init__(
        self, baseline: PrimitiveRecognizer, data: PatchData, seeds: Iterable[int]
    ) -> None:
        self.baseline, self.seeds = baseline, list(seeds)
        self.training = side_by_side(data.training, self.seeds)
        self.test = side_by_side(data.test, self.seeds)
        self.fitted: dict[str, list[PrimitiveRecognizer]] = {}
        self.results: dict[str, pd.DataFrame] = {}

    def add(self, name: str, features_of: str | None = None, **changes: Any) -> None:
        """Add a row, trained afresh.

        Parameters
        ----------
        name : str
        features_of : str, optional
            An earlier row whose trained feature stage this one takes over, to save time.
        **changes
            What to change in the baseline, as for ``set_params``.
        """

        def fit(k: int) -> PrimitiveRecognizer:
            recognizer = clone(self.baseline).set_params(**changes)
            if features_of is not None:
                trained = self.fitted[features_of][k].features_
                recognizer.features = FunctionTransformer(getattr(trained, "transform", None))
            return fit_with_seed(recognizer, self.training[k], self.seeds[k])

        self.fitted[name] = side_by_side(fit, range(len(self.seeds)), name)
        self.results[name] = self.measure(name, self.test)

    def add_smoother(self, name: str, row: str, smoother: Any) -> None:
        """Add a row that has the networks of an earlier `row`, and another `smoother`."""
        self.fitted[name] = [copy(r).set_params(smoother=smoother) for r in self.fitted[row]]
        self.results[name] = self.measure(name, self.test)

    def measure(self, name: str, images_by_seed: Sequence[Sequence[Example]]) -> pd.DataFrame:
        """Test a row on any images.

        Parameters
        ----------
        name : str
        images_by_seed : sequence of sequence of Example

        Returns
        -------
        DataFrame
            A line for each seed: accuracy "raw" and "smoothed", and the latter on "objects" alone
            and "balanced" over the classes.
        """

        def line(run: tuple[PrimitiveRecognizer, Sequence[Example]]) -> list[float]:
            recognizer, images = run
            raw = [score_image(recognizer, example) for example in images]
            smoothed = accuracies(confusion_matrix([s.smoothed(recognizer.smoother) for s in raw]))
            return [accuracies(confusion_matrix(raw))["accuracy"], *smoothed.iloc[:3]]

        lines = side_by_side(line, list(zip(self.fitted[name], images_by_seed, strict=True)))
        return pd.DataFrame(lines, self.seeds, ["raw", "smoothed", "objects", "balanced"])

    def table(self, *names: str) -> pd.DataFrame:
        """Mean ± standard deviation over seeds, in percent, of the named rows or of all."""
        rows = {name: 100 * self.results[name] for name in names or self.results}
        return pd.DataFrame({name: row.apply(mean_and_spread) for name, row in rows.items()}).T


def cut_off(example: Example, share: float) -> Example:
    """The image with `share` of its parts' pixels beyond the left edge of the frame.

    Parameters
    ----------
    example : Example
    share : float

    Returns
    -------
    Example
    """
    column = _column_with(example, share)
    image = RangeImage(example.image.points[:, column:])
    return Example(image, example.part_map[:, column:], example.shapes)


def occlude(example: Example, share: float, gap: float = 0.0) -> Example:
    """Put a flat board, which counts as background, before some of the parts.

    Parameters
    ----------
    example : Example
    share : float
        How much of the parts to hide, from the left.
    gap : float
        Metres from the nearest pixel to the board. With more than 0 the board becomes the zero of
        the depth scale, which changes every patch, hidden or not.

    Returns
    -------
    Example
    """
    column = _column_with(example, share)
    points, part_map = example.image.points.copy(), example.part_map.copy()
    board_depth = np.nanmin(example.image.depth) - gap
    points[:, :column] *= board_depth / points[:, :column, 2:]
    part_map[:, :column] = 0
    return Example(RangeImage(points), part_map, example.shapes)


def _column_with(example: Example, share: float) -> int:
    """The column that has `share` of the parts' pixels to its left."""
    return int(np.quantile(np.nonzero(example.part_map)[1], share))
