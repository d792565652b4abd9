"""All that the fitter remembers of a scene from view to view. One view is the simplest case."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from geon_lab.geometry.planes import Plane
from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.parts import Part, Support
from geon_lab.primitives.scene_model import IMAGE_UP, SceneModel
from geon_lab.primitives.solid_fitting.aligning import refined_pose, scan_of
from geon_lab.primitives.solid_fitting.bodies import Body, body_of, sighting_of
from geon_lab.primitives.solid_fitting.fitting import LARGEST
from geon_lab.primitives.solid_fitting.frame import Frame
from geon_lab.primitives.solid_fitting.fusing import Names, fused, least_needed
from geon_lab.primitives.solid_fitting.measuring import limits, measured
from geon_lab.primitives.solid_fitting.naming import Candidate
from geon_lab.primitives.solid_fitting.planning import WORTH_A_LOOK, worth_of
from geon_lab.primitives.solid_fitting.registering import registered_pose
from geon_lab.primitives.solid_fitting.relations import find_supports, is_same_plane, relate
from geon_lab.primitives.solid_fitting.shapes import FITTED
from geon_lab.primitives.solid_fitting.views import View

MOST_VIEWS = 8  # whose depths are kept, about a megabyte each; the one most like another goes
MOST_PLANES = 12
LANDMARK = 0.3  # the confidence from which a solid helps to place a view
SMALLEST = 0.03  # metres: a part's longest size. It is 4 cm, less what a camera rounds off.


@dataclass(frozen=True, eq=False)
class Memory:
    """Every view's pose, a few of the views, and the planes and bodies in the world's frame.

    The ``parts`` are measured. ``doubtful`` bodies have too little confidence now, but later
    views may bring them back.
    """

    poses: Sequence[np.ndarray] = ()
    views: Sequence[View] = ()
    names: Sequence[Names] = ()
    planes: Sequence[Plane] = ()
    parts: Sequence[Body] = ()
    doubtful: Sequence[Body] = ()
    last_id: int = 0

    def locate(
        self, frame: Frame, candidates: Sequence[Candidate], given: np.ndarray | None
    ) -> np.ndarray:
        """Return a new view's pose. The first view's fixes the world, and stays as it is given."""
        if not self.views:
            return np.eye(4) if given is None else given
        scan, solids = scan_of(frame, candidates), [part for part in self.parts if part.fit]
        if given is not None:
            return refined_pose(scan, given, self.views, solids)
        sure = [c for c in candidates if c.fit and c.confidence > LANDMARK]
        sighted = [body_of(sighting_of(frame, c, len(self.poses))) for c in sure]
        own, supports = find_supports(frame.planes, sighted, IMAGE_UP), self.supports()
        ups = (own[0].normal, supports[0].normal) if own and supports else None
        return registered_pose(scan, sighted, self.views, solids, ups)

    def with_view(
        self, frame: Frame, candidates: Sequence[Candidate], pose: np.ndarray, least: float
    ) -> "Memory":
        """Return what is known after another view. Parts have at least the confidence ``least``."""
        named = {
            number: (candidate.shape, candidate.confidence)
            for candidate in candidates
            for number in candidate.region.is_own.nonzero()[0].tolist()
        }
        views = [*self.views, frame.views[0]._replace(pose=pose)]
        names = [*self.names, Names(frame.segments, named)]
        if len(views) > MOST_VIEWS:
            k = least_needed(np.array([view.pose[:3, 2:].ravel() for view in views]))
            del views[k], names[k]
        earlier = [*self.parts, *self.doubtful]
        # A doubtful region founds no body, but it may show more of one.
        useful = [c for c in candidates if earlier or (c.shape and c.confidence >= least)]
        sighted = [body_of(sighting_of(frame, c, len(self.poses)).moved(pose)) for c in useful]
        parts, doubtful, last_id = [], [], self.last_id
        for body in fused(earlier, sighted, views, names, least):
            if body.confidence < least or body.model.lengths.max() < SMALLEST:
                doubtful.append(body)
            else:
                parts.append(body if body.id else replace(body, id=(last_id := last_id + 1)))
        parts = measured(sorted(parts, key=lambda part: part.id), views)
        planes = [plane.moved(pose) for plane in frame.planes]
        planes = [p for p in planes if not any(is_same_plane(old, p) for old in self.planes)]
        planes = [*self.planes, *planes][:MOST_PLANES]
        return Memory([*self.poses, pose], views, names, planes, parts, doubtful, last_id)

    def next_view(self, poses: Sequence[np.ndarray]) -> int | None:
        """Return the index of the pose that would settle the most, if any is worth a look."""
        worth = worth_of(poses, self.views, self.poses, self.parts, self.doubtful)
        return int(worth.argmax()) if worth.max(initial=0) > WORTH_A_LOOK else None

    def why_empty(self) -> str:
        """Say why nothing in the latest view is a part."""
        sizes = f"4 cm to {LARGEST:g} m"
        if self.names[-1].segments.any():
            return f"the things in view fit no known shape of {sizes} well enough"
        return f"nothing of {sizes} stands out, and anything larger is taken for furniture"

    @property
    def image_up(self) -> np.ndarray:
        """The first image's up, in the world."""
        return self.poses[0][:3, :3] @ IMAGE_UP

    def supports(self) -> list[Support]:
        """Return the plane that most parts rest on, and then those parallel to it."""
        return find_supports(self.planes, self.parts, self.image_up)

    def scene(self, frame: Frame, image: RangeImage) -> SceneModel:
        """Return the scene model, with the part map of the latest view, whose frame this is."""
        parts, part_of_segment = [], np.zeros(len(frame.agreement), np.int32)
        for body in self.parts:
            shape = FITTED.get(str(body.shape), FITTED["box"])  # a taught one gets a bounding box
            sizes, guessed = limits(body)
            solid = shape.solid(body.model)
            parts.append(Part(body.id, str(body.shape), body.confidence, solid, guessed, sizes))
            for sighting in body.sightings:
                if sighting.view == len(self.poses) - 1:
                    part_of_segment[sighting.is_own] = body.id
        supports = self.supports()
        up = supports[0].normal if supports else None
        models = {body.id: body.model for body in self.parts}
        relations = relate(models, self.image_up if up is None else up)
        part_map = frame.surface.enlarge(part_of_segment[frame.segments], image)
        poses = [pose.copy() for pose in self.poses]
        return SceneModel(part_map, parts, relations, up, supports, image, poses, self)
