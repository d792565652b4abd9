"""The pipeline from a range image to its parts, built from five stages."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import zip_longest
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from geon_lab.errors import InputError
from geon_lab.geometry.poses import checked_pose
from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives import migrations
from geon_lab.primitives.published import published_stages
from geon_lab.primitives.scene_model import SceneModel
from geon_lab.primitives.solid_fitting.context_patches import ContextPatches
from geon_lab.primitives.solid_fitting.grouping import SolidGrouping
from geon_lab.primitives.solid_fitting.judges import Judges
from geon_lab.primitives.solid_fitting.patch_network import PatchNetwork
from geon_lab.primitives.stages import Classifier, Features, Grouping, Patches, Smoother
from geon_lab.staged import StagedEstimator
from geon_lab.storage import load_estimator, save_estimator

SHIPPED = Path(__file__).with_name("shipped_recognizer.npz")


class PrimitiveRecognizer(StagedEstimator):
    """Learn shapes from labelled range images, and find them in new ones.

    Each parameter is a stage, whose contract is in `geon_lab.primitives.stages`. The defaults are
    all our own, and `load` gives them trained, as `find_primitives` uses them. The dissertation's
    method shares none of them: it is `as_published`.

    Parameters
    ----------
    patches : Patches, optional
        Chooses and cuts out patches. The default is `ContextPatches`.
    features : Features, optional
        Any scikit-learn transformer. By default the patches are classified as they are.
    classifier : Classifier, optional
        Any scikit-learn classifier with ``predict_proba``. The default is `PatchNetwork`.
    smoother : Smoother, optional
        Shares scores between neighbours. By default they stay raw.
    grouping : Grouping, optional
        Turns the scores into a `SceneModel`. The default is `SolidGrouping`.

    Attributes
    ----------
    features_ : Features or None
        A fitted copy of ``features``.
    classifier_ : Classifier
        A fitted copy of ``classifier``.
    classes_ : ndarray of str
        The shapes and "background": the columns of `scores`.

    Examples
    --------
    Teach it one shape from four simulated images, and find that shape in a fifth.

    >>> import geon_lab as gl
    >>> from geon_lab.simulation.scenes import suspended_scene
    >>> *examples, unseen = [suspended_scene("sphere", seed) for seed in range(5)]
    >>> recognizer = gl.PrimitiveRecognizer().set_params(grouping__least_confidence=0.5)
    >>> recognizer = recognizer.fit(
    ...     images=[example.image for example in examples],
    ...     part_maps=[example.part_map for example in examples],
    ...     shapes=[{1: "sphere"}] * 4,
    ... )
    >>> recognizer.classes_.tolist()
    ['background', 'sphere']
    >>> recognizer.find(unseen.image)
    SceneModel(a sphere)
    """

    default_stages: ClassVar = {
        "patches": ContextPatches,
        "classifier": PatchNetwork,
        "grouping": SolidGrouping,
    }

    def __init__(
        self,
        patches: Patches | None = None,
        features: Features | None = None,
        classifier: Classifier | None = None,
        smoother: Smoother | None = None,
        grouping: Grouping | None = None,
    ) -> None:
        self.patches: Any = patches
        self.features: Any = features
        self.classifier: Any = classifier
        self.smoother: Any = smoother
        self.grouping: Any = grouping

    @classmethod
    def as_published(cls) -> Self:
        """Return the dissertation's recogniser, unfitted. It names regions, and fits no solids."""
        return cls(**published_stages())

    def fit(
        self,
        images: Iterable[RangeImage],
        part_maps: Iterable[np.ndarray],
        shapes: Iterable[Mapping[int, str] | Sequence[str]],
    ) -> Self:
        """Learn, from nothing, the shapes of the parts of some images.

        The three arguments may be generators: one image is held at a time.

        Parameters
        ----------
        images : iterable of RangeImage
        part_maps : iterable of ndarray of int, shape (H, W)
            The id of each pixel's part; 0 is the background.
        shapes : iterable of dict
            Part k of image i has the shape ``shapes[i][k]``, as in ``[{1: "box", 2: "cone"}]``.
            A list in place of a dict is indexed in the same way, so its entry 0 is not used.

        Returns
        -------
        self
        """
        stage, patches, labels = self.stage("patches"), [], []
        for i, (image, part_map, names) in enumerate(zip_longest(images, part_maps, shapes)):
            if image is None or part_map is None or names is None:
                raise ValueError("each image needs one part map and one entry in shapes")
            part_map = _checked_part_map(part_map, _checked(image), i)
            centers, ids = stage.training_sample(image, part_map)
            labels += _labels(ids, names, i)
            patches.append(stage.extract(image, centers))
        if len(set(labels)) < 2:
            raise ValueError("training needs patches of two shapes, or of a shape and background")
        x, y = np.concatenate(patches), np.array(labels)
        del patches
        self.features_ = None if self.features is None else clone(self.features).fit(x, y)
        self.classifier_ = clone(self.stage("classifier")).fit(self._encode(x), y)
        self.classes_ = self.classifier_.classes_
        return self

    def find(
        self, image: RangeImage, pose: ArrayLike | None = None, after: SceneModel | None = None
    ) -> SceneModel:
        """Find the parts of a range image, or add a view to a scene.

        Parameters
        ----------
        image : RangeImage
        pose : array_like, shape (4, 4), optional
        after : SceneModel, optional
            Both as in `find_primitives`. They need `SolidGrouping`, which fits solids.

        Returns
        -------
        SceneModel
        """
        check_is_fitted(self)
        grouping = self.stage("grouping")
        if pose is None and after is None:
            return replace(grouping.group(_checked(image), self), image=image)
        if not isinstance(grouping, SolidGrouping):
            raise InputError("only SolidGrouping takes a pose or adds a view: views share solids")
        if not isinstance(after, SceneModel | None):
            raise InputError(f"`after` is a SceneModel, not a {type(after).__name__}")
        pose = None if pose is None else checked_pose(pose)
        return grouping.group(_checked(image), self, pose, after)

    def sample(self, image: RangeImage) -> np.ndarray:
        """Return the centres at which the patch stage would look: (n, 2) rows and columns."""
        return self.stage("patches").sample(image)

    def score_patches(self, image: RangeImage, centers: np.ndarray) -> np.ndarray:
        """Return the raw score of each of ``classes_`` for the patch at each (row, column)."""
        if len(centers) == 0:
            return np.empty((0, len(self.classes_)))
        patches = self.stage("patches").extract(image, centers)
        return self.classifier_.predict_proba(self._encode(patches))

    def scores(self, image: RangeImage, centers: np.ndarray) -> np.ndarray:
        """Return `score_patches`, smoothed if there is a smoother."""
        raw = self.score_patches(image, centers)
        return raw if self.smoother is None else self.smoother.smooth(centers, raw)

    def save(self, path: str | Path) -> None:
        """Write the fitted recogniser, whose stages must be the package's own.

        Parameters
        ----------
        path : str or Path
            An ``.npz`` file of plain arrays, with no pickle in it.
        """
        check_is_fitted(self)
        save_estimator(path, self._with_stages(), _stages())

    @classmethod
    def load(cls, path: str | Path = SHIPPED) -> Self:
        """Read a recogniser that this release or an earlier one saved.

        Parameters
        ----------
        path : str or Path, optional
            Without it, the recogniser that ships with the package.

        Returns
        -------
        PrimitiveRecognizer
        """
        return load_estimator(path, cls, _stages(), {1: migrations.FROM_FORMAT_1})

    def _encode(self, patches: np.ndarray) -> np.ndarray:
        return patches if self.features_ is None else self.features_.transform(patches)


def find_primitives(
    image: RangeImage, pose: ArrayLike | None = None, after: SceneModel | None = None
) -> SceneModel:
    """Find the boxes, cones, cylinders and spheres in an image, with the shipped recogniser.

    Parameters
    ----------
    image : RangeImage
        From `read_range_image` or `RangeImage.from_depth`.
    pose : array_like, shape (4, 4), optional
        The matrix from the camera's frame to the world's, in metres. A later view's may be a
        centimetre out, and is refined. Without one, the first camera's frame is the world's, and
        a later view is registered.
    after : SceneModel, optional
        The result for earlier views of the same still scene. It is left as it was, and its
        parts keep their ids.

    Returns
    -------
    SceneModel
        The parts with their solids, which of them are joined, and what they stand on.

    Raises
    ------
    InputError
        If a later view has no pose and fits nowhere or in several places, or if it contradicts
        the earlier ones at the pose that is given.

    Examples
    --------
    >>> import numpy as np
    >>> import geon_lab as gl
    >>> from geon_lab.simulation.scenes import simulate, wall
    >>> ball = gl.Sphere(center=np.array([0, 0, 0.8]), radius=0.07)
    >>> scene = gl.find_primitives(simulate([ball], [wall(1.1)], rng=0).image)
    >>> scene.describe()
    ['a sphere']
    >>> print(f"{scene.parts[0].solid.radius:.2f} m")
    0.07 m
    """
    return _shipped().find(image, pose, after)


@cache
def _shipped() -> PrimitiveRecognizer:
    return PrimitiveRecognizer.load()


def _stages() -> list[type]:
    """List the stages that a saved file may name."""
    published = [type(stage) for stage in published_stages().values()]
    return [ContextPatches, PatchNetwork, SolidGrouping, Judges, *published]


def _checked(image: RangeImage) -> RangeImage:
    if not isinstance(image, RangeImage):
        raise ValueError(
            f"expected a RangeImage, not a {type(image).__name__}: make one with "
            "read_range_image(path) or RangeImage.from_depth(depth, camera)"
        )
    return image


def _checked_part_map(part_map: np.ndarray, image: RangeImage, i: int) -> np.ndarray:
    part_map = np.asarray(part_map)
    if part_map.shape != image.shape:
        raise ValueError(f"image {i} has shape {image.shape}, but its part map {part_map.shape}")
    if part_map.dtype.kind not in "biuf" or not np.all(part_map == np.floor(part_map)):
        raise ValueError(f"part map {i} must hold whole numbers, with 0 for the background")
    return part_map.astype(int)


def _labels(ids: np.ndarray, names: Any, i: int) -> list[str]:
    """Look up the shape of each patch's part among those of image i."""
    if isinstance(names, str | bytes) or not isinstance(names, Iterable):
        raise ValueError(
            f"shapes[{i}] is {names!r}, but it must name each part of image {i} by its id, "
            'as in {1: "cylinder"}'
        )
    by_id: Any = names if hasattr(names, "keys") else dict(enumerate(names))
    shapes = {0: "background"}
    for k in np.unique(ids[ids != 0]).tolist():
        shapes[k] = by_id.get(k)
        # A gap in a table arrives as None, NaN or "", and must not become a class.
        if not isinstance(shapes[k], str | Integral) or not str(shapes[k]).strip():
            raise ValueError(f"shapes[{i}] has no name for part {k} of image {i}: {names!r}")
    return [shapes[k] for k in ids.tolist()]
