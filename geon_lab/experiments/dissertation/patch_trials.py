"""Train the dissertation's pipeline, score held-out patches, and count its errors."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn import metrics
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from geon_lab.experiments.cache import cached
from geon_lab.experiments.dissertation.patch_data import Example, PatchData
from geon_lab.networks.training import progress
from geon_lab.primitives.patches import label_patches
from geon_lab.primitives.recognizer import PrimitiveRecognizer

Result = TypeVar("Result")


class ScoredImage(NamedTuple):
    """An image's patches, with the truth and a classifier's scores."""

    example: Example
    centers: np.ndarray  # (n, 2)
    truth: np.ndarray  # (n,) names
    scores: np.ndarray  # (n, classes)
    classes: np.ndarray

    def smoothed(self, smoother: Any) -> Self:
        """The same patches with smoothed scores; a smoother of None leaves them raw."""
        if smoother is None:
            return self
        return self._replace(scores=smoother.smooth(self.centers, self.scores))

    def answers(self) -> np.ndarray:
        """The class with the highest score at each patch."""
        return self.classes[self.scores.argmax(axis=1)]


class Trial(NamedTuple):
    """One seed's fitted recogniser, and its raw scores on that seed's test images."""

    recognizer: PrimitiveRecognizer
    test: list[ScoredImage]


def side_by_side(work: Callable[[Any], Result], items: Sequence, label: str = "") -> list[Result]:
    """Work through independent items, such as seeds, on all the cores.

    Each item gets one thread, so the results do not depend on how many cores there are.
    """
    results = []
    with threadpool_limits(1), progress(label, len(items)) as advance:
        pool = Parallel(n_jobs=-1, prefer="threads", return_as="generator")
        for result in pool(map(delayed(work), items)):
            results.append(result)
            advance()
    return results


def training_patches(examples: Iterable[Example], stage: Any) -> np.ndarray:
    """Every training patch that a patch stage cuts from these images, (patches, pixels)."""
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
    """Put an image's raw scores beside its truth, by default where the recogniser would look.

    The truth follows the 10% rule. For a patch stage without a ``patch_size``, such as
    `ContextPatches`, it is the centre pixel's own class.
    """
    if centers is None:
        centers = recognizer.sample(example.image)
    patch_size = getattr(recognizer.stage("patches"), "patch_size", 1)
    ids = label_patches(example.part_map, centers, patch_size)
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
    """Count patches as the dissertation does: outputs by targets, the background first."""
    answers = np.concatenate([image.answers() for image in images])
    truth = np.concatenate([image.truth for image in images])
    names = np.unique(np.concatenate([truth, *(image.classes for image in images)]))
    # Numbers are counted far faster than names.
    targets, outputs = np.searchsorted(names, truth), np.searchsorted(names, answers)
    counts = metrics.confusion_matrix(targets, outputs, labels=range(len(names)))
    order = sorted(names.tolist(), key=lambda name: name != "background")
    matrix = pd.DataFrame(counts.T, names, names).loc[order, order]
    return matrix.rename_axis(index="output", columns="target")


def accuracies(matrix: pd.DataFrame) -> pd.Series:
    """Summarise a confusion matrix whose first class is the background."""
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
