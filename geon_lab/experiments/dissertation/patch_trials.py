"""Train the dissertation's pipeline, score held-out patches, and count its errors."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from geon_lab.experiments.cache import cached
from geon_lab.experiments.dissertation.patch_data import Example, PatchData
from geon_lab.primitives.patches import label_patches
from geon_lab.primitives.recognizer import PrimitiveRecognizer


class ScoredImage(NamedTuple):
    """An image's patches: their centres, their true classes, and a score for each of `classes`."""

    example: Example
    centers: np.ndarray
    truth: np.ndarray
    scores: np.ndarray
    classes: np.ndarray

    def smoothed(self, smoother: Any) -> Self:
        """The same patches with smoothed scores."""
        return self._replace(scores=smoother.smooth(self.centers, self.scores))

    def answers(self) -> np.ndarray:
        """The class with the highest score at each patch."""
        return self.classes[self.scores.argmax(axis=1)]


class Trial(NamedTuple):
    """One seed's fitted recogniser, and its raw scores on that seed's test images."""

    recognizer: PrimitiveRecognizer
    test: list[ScoredImage]


def training_patches(examples: Iterable[Example], stage: Any) -> np.ndarray:
    """Every training patch that a patch stage cuts from these images."""
    return np.concatenate(
        [stage.extract(image, stage.training_sample(image, ids)[0]) for image, ids, _ in examples]
    )


def fit_with_seed(
    recognizer: PrimitiveRecognizer, examples: Sequence[Example], seed: int
) -> PrimitiveRecognizer:
    """Fit a copy of a recogniser, after giving this seed to every stage that takes one."""
    seeds = {name: seed for name in recognizer.get_params() if name.endswith("random_state")}
    return clone(recognizer).set_params(**seeds).fit(*zip(*examples, strict=True))


def score_image(
    recognizer: PrimitiveRecognizer, example: Example, centers: np.ndarray | None = None
) -> ScoredImage:
    """Raw scores beside the truth by the 10% rule, by default at the recogniser's own centres."""
    if centers is None:
        centers = recognizer.patches.sample(example.image)
    ids = label_patches(example.part_map, centers, recognizer.patches.patch_size)
    present, position = np.unique(ids, return_inverse=True)
    truth = np.array([example.shapes[k] if k else "background" for k in present])[position]
    scores = recognizer.score_patches(example.image, centers)
    return ScoredImage(example, centers, truth, scores, recognizer.classes_)


def run_trial(data: PatchData, recognizer: PrimitiveRecognizer, seed: int) -> Trial:
    """Train and test with one seed. Changing only the smoother or the grouping retrains nothing."""
    # Captures can change on disk, so their contents join the cache's key.
    contents = (data.training(seed), data.test(seed)) if data.captures else None
    stages = recognizer.patches, recognizer.features, recognizer.classifier
    trial = _cached_trial(data, contents, stages, seed)
    trial.recognizer.set_params(smoother=recognizer.smoother, grouping=recognizer.grouping)
    return trial


@cached
def _cached_trial(data: PatchData, contents: object, stages: tuple, seed: int) -> Trial:
    fitted = fit_with_seed(PrimitiveRecognizer(*stages), data.training(seed), seed)
    return Trial(fitted, [score_image(fitted, example) for example in data.test(seed)])


def typical_images(images: Sequence[ScoredImage]) -> list[ScoredImage]:
    """For each shape, the image of median raw accuracy, so that a figure flatters nothing."""
    by_shapes = defaultdict(list)
    for image in images:
        by_shapes[tuple(sorted(image.example.shapes.values()))].append(image)
    return [
        sorted(group, key=lambda image: np.mean(image.answers() == image.truth))[len(group) // 2]
        for _, group in sorted(by_shapes.items())
    ]


def confusion_matrix(images: Sequence[ScoredImage]) -> pd.DataFrame:
    """Patch counts with outputs as rows and targets as columns, the background first."""
    names = {name for image in images for name in (*image.classes, *np.unique(image.truth))}
    classes = np.array(sorted(names))
    outputs = np.searchsorted(classes, np.concatenate([image.answers() for image in images]))
    targets = np.searchsorted(classes, np.concatenate([image.truth for image in images]))
    counts = np.bincount(outputs * len(classes) + targets, minlength=len(classes) ** 2)
    matrix = pd.DataFrame(counts.reshape(len(classes), -1), index=classes, columns=classes)
    order = sorted(classes.tolist(), key=lambda name: name != "background")
    return matrix.loc[order, order].rename_axis(index="output", columns="target")


def accuracies(matrix: pd.DataFrame) -> pd.Series:
    """Three summaries of a confusion matrix whose first class is the background, and its share."""
    right, totals = np.diag(matrix), matrix.sum(axis="index").to_numpy()
    return pd.Series(
        {
            "accuracy": right.sum() / totals.sum(),
            "accuracy on object patches": right[1:].sum() / totals[1:].sum(),
            "class-balanced accuracy": np.mean(right[totals > 0] / totals[totals > 0]),
            "share of background": totals[0] / totals.sum(),
        }
    )


def compare(by_seed: Sequence[pd.DataFrame], published: pd.DataFrame) -> pd.DataFrame:
    """The published accuracies beside ours, pooled over seeds, and our standard deviation."""
    return pd.DataFrame(
        {
            "published": accuracies(published),
            "ours": accuracies(pd.concat(by_seed).groupby(level=0, sort=False).sum()),
            "spread": pd.DataFrame([accuracies(matrix) for matrix in by_seed]).std().fillna(0),
        }
    )
