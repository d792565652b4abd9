"""What each stage of a `PrimitiveRecognizer` must be able to do.

    range image → patches → features → classifier → smoother → grouping → scene model

A stage inherits nothing from here. Make it a scikit-learn ``BaseEstimator``, so that it can be
copied and tuned, and give it the methods of its contract. Centres are always
(n, 2) integer rows and columns.
"""

from typing import Protocol, Self

import numpy as np

from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.scene_model import SceneModel


class Patches(Protocol):
    """Chooses where to look, and describes the surface there. It learns nothing."""

    def sample(self, image: RangeImage) -> np.ndarray:
        """Return the centres at which to look in a new image."""

    def training_sample(
        self, image: RangeImage, part_map: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the centres to learn from, and the part id of each, (n,); 0 is background."""

    def extract(self, image: RangeImage, centers: np.ndarray) -> np.ndarray:
        """Return a finite row for each centre, (n, d), also at a border or in a hole."""


class Features(Protocol):
    """Recodes patches, as any scikit-learn transformer does.

    The dissertation's autoencoders rebuild a square of ``patch_size ** 2`` values from 0 to 1, and
    refuse other rows. For those, put them last in a pipeline that resizes and scales.
    """

    def fit(self, patches: np.ndarray, labels: np.ndarray, /) -> Self:
        """Learn from patches, (n, d). Their labels, (n,), may be ignored."""

    def transform(self, patches: np.ndarray, /) -> np.ndarray:
        """Return a code for each patch, (n, k)."""


class Classifier(Protocol):
    """Names patches, as any scikit-learn classifier with probabilities does."""

    def fit(self, codes: np.ndarray, labels: np.ndarray, /) -> Self:
        """Learn from codes, (n, k), and their labels, and list the labels in ``classes_``."""

    def predict_proba(self, codes: np.ndarray, /) -> np.ndarray:
        """Return a score from 0 to 1 for each class, ``(n, len(classes_))``."""


class Smoother(Protocol):
    """Lets neighbouring patches correct each other. It learns nothing."""

    def smooth(self, centers: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Return new scores in place of those at the centres, (n, classes)."""


class Scorer(Protocol):
    """All that a grouping stage may ask of the stages before it."""

    classes_: np.ndarray

    def sample(self, image: RangeImage) -> np.ndarray:
        """Return the centres at which the patch stage would look, (n, 2) rows and columns."""

    def scores(self, image: RangeImage, centers: np.ndarray) -> np.ndarray:
        """Return the smoothed score of each class at any pixels, ``(n, len(classes_))``."""


class Grouping(Protocol):
    """Turns the scores of patches into parts. Fitting the recogniser leaves it unchanged."""

    def group(self, image: RangeImage, scorer: Scorer) -> SceneModel:
        """Return the parts of an image, asking the scorer about whichever pixels it likes."""
