"""Our own grouping stage. `SolidGrouping.explain` and `group` hold its steps, in order."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from geon_lab.errors import InputError
from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.scene_model import SceneModel
from geon_lab.primitives.solid_fitting.fitting import stood_up
from geon_lab.primitives.solid_fitting.frame import Frame
from geon_lab.primitives.solid_fitting.joining import Trial, join_pieces, split_segments
from geon_lab.primitives.solid_fitting.judges import Judges, shipped_judges
from geon_lab.primitives.solid_fitting.memory import Memory
from geon_lab.primitives.solid_fitting.naming import Candidate, Namer
from geon_lab.primitives.solid_fitting.surface import working_step
from geon_lab.primitives.stages import Scorer

NARROWEST_IMAGE = 16  # working pixels; a narrower one cannot hold a part


class Explanation(NamedTuple):
    """One image's named regions with the working, from which the judges learn."""

    frame: Frame
    candidates: list[Candidate]  # every region that was named, sure or not, largest first
    trials: list[Trial]  # every pair of regions that might have been one thing


class SolidGrouping(BaseEstimator):
    """Cut the image into things, name each with the scorer's help, and fit it with a solid.

    Parameters
    ----------
    first_look, second_look : int
        Patches scored in every region, and in one whose first patches disagree.
    max_pixels : int
        Larger images are averaged down to this many pixels. The segmenter was trained on images
        of 176×144 to 320×240.
    least_confidence : float
        Less confident parts are left out.
    judges : Judges or None
        Who decides what is kept and joined; None for those that ship with the package.
    """

    def __init__(
        self,
        first_look: int = 8,
        second_look: int = 24,
        max_pixels: int = 110_000,
        least_confidence: float = 0.3,
        judges: Judges | None = None,
    ) -> None:
        self.first_look = first_look
        self.second_look = second_look
        self.max_pixels = max_pixels
        self.least_confidence = least_confidence
        self.judges = judges

    def group(
        self,
        image: RangeImage,
        scorer: Scorer,
        pose: np.ndarray | None = None,
        after: SceneModel | None = None,
    ) -> SceneModel:
        """Return the parts, as `find_primitives` does, of the shapes that the scorer knows."""
        if min(image.shape) < NARROWEST_IMAGE * working_step(image, self.max_pixels):
            if pose is None and after is None:
                return SceneModel(np.zeros(image.shape, np.int32), [])
            raise InputError(
                f"an image of shape {image.shape} is too narrow to be one of the views"
            )
        memory = Memory() if after is None else after.remembered()
        frame, candidates, _ = self.explain(image, scorer)
        # 4. Locate the view among the earlier ones.
        pose = memory.locate(frame, candidates, pose)
        # 5. Fuse its regions with their bodies, measure those, and infer the hidden sides.
        memory = memory.with_view(frame, candidates, pose, self.least_confidence)
        # 6. Relate: what the parts stand on, and which touch.
        return memory.scene(frame, image)

    def explain(self, image: RangeImage, scorer: Scorer) -> Explanation:
        """Name the regions of one image, and return them with the working."""
        # 1. Cut: which pixels are things, which belong together, and where the tables are.
        frame = Frame(image, self.max_pixels)
        # 2. Name: fit the shapes that the networks suggest, and judge each fit.
        judges = self.judges or shipped_judges()
        namer = Namer(frame, scorer, judges, self.first_look, self.second_look)
        candidates = [namer.name([number]) for number in namer.worth_naming()]
        # 3. Split what is two things, and join the pieces of one.
        candidates, cuts = split_segments(namer, candidates)
        candidates, joins = join_pieces(namer, candidates)
        candidates = [
            replace(c, fit=stood_up(frame.views, c.region, c.fit))
            if c.fit and c.confidence >= self.least_confidence
            else c
            for c in sorted(candidates, key=lambda c: -len(c.region.pixels))
        ]
        return Explanation(frame, candidates, cuts + joins)
