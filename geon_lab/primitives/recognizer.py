"""The pipeline from a range image to its parts, built from five stages."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives import migrations
from geon_lab.primitives.published import published_stages
from geon_lab.primitives.scene_model import SceneModel
from geon_lab.primitives.solid_fitting import migrations as solid_migrations
from geon_lab.primitives.solid_fitting.context_patches import ContextPatches
from geon_lab.primitives.solid_fitting.grouping import SolidGrouping
from geon_lab.primitives.solid_fitting.patch_network import PatchNetwork
from geon_lab.storage import load_estimator, save_estimator

SHIPPED = Path(__file__).with_name("shipped_recognizer.npz")


class PrimitiveRecognizer(BaseEstimator):
    """Learn shapes from labelled range images, and find them in new ones.

    The default stages are `ContextPatches`, `PatchNetwork` and `SolidGrouping`.

    Parameters
    ----------
    patches
        Chooses and cuts out patches: ``sample(image)``, ``training_sample(image, part_map)`` and
        ``extract(image, centers)``. Centres are (n, 2) integer rows and columns.
    features
        Any scikit-learn transformer, or None to classify the patches as they are.
    classifier
        Any scikit-learn classifier with ``predict_proba``.
    smoother
        ``smooth(centers, scores)`` shares scores between neighbours; None leaves them raw.
    grouping
        ``group(image, scorer)`` turns the scores into a `SceneModel`.

    Attributes
    ----------
    features_, classifier_
        Fitted copies of those two stages.
    classes_
        The shapes and "background": the columns of `score_patches`.
    """

    def __init__(
        self,
        patches: Any = None,
        features: Any = None,
        classifier: Any = None,
        smoother: Any = None,
        grouping: Any = None,
    ) -> None:
        self.patches = ContextPatches() if patches is None else patches
        self.features = features
        self.classifier = PatchNetwork() if classifier is None else classifier
        self.smoother = smoother
        self.grouping = SolidGrouping() if grouping is None else grouping

    @classmethod
    def as_published(cls) -> Self:
        """Return an unfitted recogniser with the dissertation's stages."""
        return cls(**published_stages())

    def fit(
        self,
        images: Iterable[RangeImage],
        part_maps: Iterable[np.ndarray],
        shapes: Iterable[Mapping[int, str] | Sequence[str]],
    ) -> Self:
        """Learn from images in which part k of image i has the shape ``shapes[i][k]``.

        Part 0 is the background. The three may be generators: one image is held at a time.
        """
        patches, labels = [], []
        for i, (image, part_map, names) in enumerate(zip_longest(images, part_maps, shapes)):
            if image is None or part_map is None or names is None:
                raise ValueError("each image needs one part map and one entry in shapes")
            if np.shape(part_map) != _checked(image).shape:
                raise ValueError(
                    f"image {i} has shape {image.shape}, but its part map {np.shape(part_map)}"
                )
            centers, ids = self.patches.training_sample(image, np.asarray(part_map))
            try:
                labels += [names[k] if k else "background" for k in ids.astype(int).tolist()]
            except LookupError as error:
                raise ValueError(f"shapes[{i}] does not name every part of image {i}") from error
            patches.append(self.patches.extract(image, centers))
        if len(set(labels)) < 2:
            raise ValueError("training needs patches of two shapes, or of a shape and background")
        x, y = np.concatenate(patches), np.array(labels)
        del patches
        self.features_ = None if self.features is None else clone(self.features).fit(x, y)
        self.classifier_ = clone(self.classifier).fit(self._encode(x), y)
        self.classes_ = self.classifier_.classes_
        return self

    def score_patches(self, image: RangeImage, centers: np.ndarray) -> np.ndarray:
        """Return the raw score of each class at each centre, ``(n, len(classes_))``."""
        if len(centers) == 0:
            return np.empty((0, len(self.classes_)))
        return self.classifier_.predict_proba(self._encode(self.patches.extract(image, centers)))

    def sample(self, image: RangeImage) -> np.ndarray:
        """Return the centres at which the patch stage would look."""
        return self.patches.sample(image)

    def scores(self, image: RangeImage, centers: np.ndarray) -> np.ndarray:
        """Return the scores of `score_patches` after the smoother, if there is one."""
        raw = self.score_patches(image, centers)
        return raw if self.smoother is None else self.smoother.smooth(centers, raw)

    def find(self, image: RangeImage) -> SceneModel:
        """Return the parts of a range image."""
        check_is_fitted(self)
        return self.grouping.group(_checked(image), self)

    def save(self, path: str | Path) -> None:
        """Write the fitted recogniser as an ``.npz`` file."""
        check_is_fitted(self)
        save_estimator(path, self, _stages())

    @classmethod
    def load(cls, path: str | Path = SHIPPED) -> Self:
        """Read a saved recogniser; without a path, the one that ships with the package."""
        return load_estimator(
            path, cls, _stages(), migrations.FROM_FORMAT_1 | solid_migrations.FROM_FORMAT_1
        )

    def _encode(self, patches: np.ndarray) -> np.ndarray:
        return patches if self.features_ is None else self.features_.transform(patches)


def find_primitives(image: RangeImage) -> SceneModel:
    """Find the boxes, cones, cylinders and spheres in an image, with the shipped recogniser."""
    return _shipped().find(image)


@cache
def _shipped() -> PrimitiveRecognizer:
    return PrimitiveRecognizer.load()


def _stages() -> list[type]:
    """List the stages that a saved file may name."""
    published = [type(stage) for stage in published_stages().values()]
    return [ContextPatches, PatchNetwork, SolidGrouping, *published]


def _checked(image: RangeImage) -> RangeImage:
    if not isinstance(image, RangeImage):
        raise ValueError(
            f"expected a RangeImage, not a {type(image).__name__}: make one with "
            "read_range_image(path) or RangeImage.from_depth(depth, camera)"
        )
    return image
