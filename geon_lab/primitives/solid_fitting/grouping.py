"""Our own grouping stage. `SolidGrouping.explain` holds its steps, in order."""

from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.parts import Part
from geon_lab.primitives.scene_model import SceneModel
from geon_lab.primitives.solid_fitting.frame import Frame
from geon_lab.primitives.solid_fitting.joining import Trial, join_pieces, split_segments
from geon_lab.primitives.solid_fitting.judges import Evidence, Judges, shipped_judges
from geon_lab.primitives.solid_fitting.measuring import (
    guessed_sizes,
    measure_parts,
    size_evidence,
    stood_up,
)
from geon_lab.primitives.solid_fitting.naming import Candidate, Namer
from geon_lab.primitives.solid_fitting.relations import find_supports, relate
from geon_lab.primitives.solid_fitting.shapes import FITTED
from geon_lab.primitives.solid_fitting.surface import working_step
from geon_lab.primitives.stages import Scorer

NARROWEST_IMAGE = 16  # working pixels; a narrower one cannot hold a part
SMALLEST = 0.03  # metres: a part's longest size. It is 4 cm, less what a camera rounds off.


class Explanation(NamedTuple):
    """A scene model with its working, from which the judges learn."""

    scene: SceneModel
    candidates: list[Candidate]  # every region that was named, kept or not
    trials: list[Trial]  # every pair of regions that might have been one thing
    sizes: list[dict[str, Evidence]]  # for each part, on each of its sizes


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
        Who decides what is kept, joined and measured; None for those that ship with the package.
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

    def group(self, image: RangeImage, scorer: Scorer) -> SceneModel:
        """Return the parts, largest first. Only shapes that the scorer knows are looked for."""
        if min(image.shape) < NARROWEST_IMAGE * working_step(image, self.max_pixels):
            return SceneModel(np.zeros(image.shape, np.int32), [])
        return self.explain(image, scorer).scene

    def explain(self, image: RangeImage, scorer: Scorer) -> Explanation:
        """Find the parts as `group` does, and return them with the working."""
        judges = self.judges or shipped_judges()
        # 1. Cut: which pixels are things, which belong together, and where the tables are.
        frame = Frame(image, self.max_pixels)
        # 2. Name: fit the shapes that the networks suggest, and judge each fit.
        namer = Namer(frame, scorer, judges, self.first_look, self.second_look)
        candidates = [namer.name([number]) for number in namer.worth_naming()]
        # 3. Split what is two things, and join the pieces of one.
        candidates, cuts = split_segments(namer, candidates)
        candidates, joins = join_pieces(namer, candidates)
        # 4. Keep the likely ones.
        kept = sorted(filter(self._is_kept, candidates), key=lambda c: -len(c.region.pixels))
        # 5. Measure, infer the hidden sides, and say which sizes are guesses.
        kept = [stood_up(frame, part) for part in kept]
        measured = measure_parts(frame, kept)
        parts, sizes, part_of_segment = [], [], np.zeros(len(frame.agreement), np.int32)
        for k, (part, both) in enumerate(zip(kept, measured, strict=True), start=1):
            sizes.append(size_evidence(frame, part, both))
            shape = FITTED.get(str(part.shape), FITTED["box"])  # a taught one gets a bounding box
            solid, names = shape.solid(both.model), tuple(shape.sizes(both.model))
            guessed = guessed_sizes(judges, sizes[-1]) if part.fit else names
            parts.append(Part(k, str(part.shape), part.confidence, solid, guessed))
            part_of_segment[part.region.is_own] = k
        # 6. Relate: what they stand on, and which touch.
        models = [both.model for both in measured]
        supports = find_supports(frame.planes, [part.region.ground for part in kept], models)
        up = supports[0].normal if supports else None
        part_map = frame.surface.enlarge(part_of_segment[frame.segments], image)
        scene = SceneModel(part_map, parts, relate(models, up), up, supports)
        return Explanation(scene, candidates, cuts + joins, sizes)

    def _is_kept(self, candidate: Candidate) -> bool:
        is_tiny = candidate.fit is not None and candidate.fit.model.lengths.max() < SMALLEST
        return (
            bool(candidate.shape) and candidate.confidence >= self.least_confidence and not is_tiny
        )
