"""The default cut-out: a small network, told where to look by what a fixed camera has seen."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from PIL import Image
from scipy import ndimage
from sklearn.base import BaseEstimator

from geon_lab.trajectories.cutout.network import SIDE, object_odds
from geon_lab.trajectories.cutout.rooms import SAME_ROOM, Room, moving_window, sketch
from geon_lab.trajectories.cutout.windows import (
    WHOLE,
    pixels_of,
    seen_through,
    square_around,
    window_of,
)
from geon_lab.trajectories.thresholding import EMPTY, SMALLEST_OBJECT

VIEWS_STUDIED = 9  # of each object; more would only take longer
SMALL = 0.6  # of the window's side: the outline of a smaller object is worth a closer look
CLOSER, WIDER = 1.4, 2.2  # the next window's side, over that of a whole object and of a cut one
MOST_GLANCES = 3
SURE = 3.0  # log odds, or 95%
CLEAR = 0.7  # the least `Glance.clarity` of a usual learned view
SPECK = 0.15  # of the largest region's area
APART = 2  # pixels of a frame: a narrower gap is a flaw in one object's mask
TRANSPARENT = 0.05  # of the picture; less is a rounded corner, and no mask


class Glance(NamedTuple):
    """The network's answer for one window."""

    window: np.ndarray
    odds: np.ndarray  # log odds of "object", SIDE × SIDE

    @property
    def clarity(self) -> float:
        """The object's area, over itself and the area in doubt; an outline is always in doubt."""
        found = self.odds > 0
        outline = ndimage.morphological_gradient(found.view(np.uint8), size=5)
        in_doubt = np.count_nonzero((np.abs(self.odds) < SURE) & (outline == 0))
        return float(found.sum() / (found.sum() + in_doubt + 1))


class NetworkCutout(BaseEstimator):
    """Find the object among shadows, edges, fingers and turntables, with a shipped network.

    A picture's own transparency, if it has any, is taken as the mask instead.

    Attributes
    ----------
    rooms_ : list of Room
        The cluttered scenes that a fixed camera showed in the learned views. Each is kept as a
        few colours on a coarse grid, which shows nothing legible.
    """

    def partial_fit(self, pictures: Sequence[np.ndarray], labels: np.ndarray) -> Self:
        """Learn the rooms that these views show, and make sure that each object can be found."""
        turns = {}
        for label in np.unique(labels):
            own = [pictures[k] for k in np.flatnonzero(labels == label).tolist()]
            opaque = [picture[..., :3] for picture in own if not _is_masked(picture)]
            if opaque:
                turns[label] = opaque[:: -(-len(opaque) // VIEWS_STUDIED)]
        earlier = [room.illegible() for room in getattr(self, "rooms_", ())]
        self.rooms_ = earlier + _rooms(list(turns.values()))
        for label, turn in turns.items():
            # A picture with nothing in it is refused later, by its name.
            glances = [g for g in map(self._find, turn[::2]) if (g.odds > 0).any()]
            if glances and np.median([glance.clarity for glance in glances]) < CLEAR:
                raise ValueError(
                    f"no object stands out clearly in the pictures of {label}: photograph it "
                    "before a plainer background that contrasts with it, or keep the camera still"
                )
        return self

    def mask(self, picture: np.ndarray) -> np.ndarray:
        """Mark the object's pixels."""
        mask = picture[..., 3] > 127 if _is_masked(picture) else self._outline(picture[..., :3])
        if np.count_nonzero(mask) < SMALLEST_OBJECT:
            raise ValueError(EMPTY)
        return mask

    def _outline(self, picture: np.ndarray) -> np.ndarray:
        """Enlarge the network's answer to the picture's own pixels."""
        window, odds = self._find(picture)
        mask = np.zeros(picture.shape[:2], bool)
        inside = mask[pixels_of(window, mask.shape)]  # a view
        enlarged = Image.fromarray(odds).resize(inside.shape[::-1], Image.Resampling.BILINEAR)
        inside[:] = np.asarray(enlarged) > 0
        return mask

    def _find(self, picture: np.ndarray) -> Glance:
        """Look at the whole picture or a room's window, and again if the object fits it badly."""
        room = self._room_of(picture)
        glance = _glance(picture, room.window_, room) if room else _glance(picture, WHOLE)
        if room and not (glance.odds > 0).any():  # it may have been put down elsewhere
            glance = _glance(picture, WHOLE, room)
        for _ in range(MOST_GLANCES - 1):
            if not (found := glance.odds > 0).any():
                break
            box, window = window_of(found, glance.window), glance.window
            is_cut = (np.isclose(box, window) & (window != WHOLE)).any()
            is_small = ((box[2:] - box[:2]) < SMALL * (window[2:] - window[:2])).all()
            if not (is_cut or is_small):
                break
            next_window = square_around(box, picture.shape, WIDER if is_cut else CLOSER)
            glance = _glance(picture, next_window, room)
        return glance

    def _room_of(self, picture: np.ndarray) -> Room | None:
        if not (rooms := getattr(self, "rooms_", None)):
            return None
        likeness = np.array([room.sketch_ for room in rooms]) @ sketch(picture)
        return rooms[likeness.argmax()] if likeness.max() > SAME_ROOM else None


def count_objects(mask: np.ndarray) -> int:
    """Count the regions of a mask that stand apart, and are too large to be specks."""
    regions, _ = ndimage.label(ndimage.binary_dilation(mask, iterations=APART // 2))
    areas = np.bincount(regions[mask])
    return int(np.count_nonzero(areas >= SPECK * areas.max()))


def _is_masked(picture: np.ndarray) -> bool:
    return picture.shape[2] == 4 and float(np.mean(picture[..., 3] <= 127)) > TRANSPARENT


def _glance(picture: np.ndarray, window: np.ndarray, room: Room | None = None) -> Glance:
    pixels = seen_through(picture, window, SIDE)
    odds = object_odds(pixels, *(room.behind(pixels, window) if room else ()))
    regions, count = ndimage.label(odds > 0, np.ones((3, 3)))
    if count > 1:
        areas = np.bincount(regions.ravel())
        odds[(areas < SPECK * areas[1:].max())[regions] & (regions > 0)] = -1
    return Glance(window, odds)


def _rooms(turns: list[list[np.ndarray]]) -> list[Room]:
    """Gather the objects that were photographed in the same clutter."""
    groups: list[tuple[np.ndarray, list, list]] = []
    for turn in turns:
        beside = ~ndimage.binary_dilation(_glance(turn[0], WHOLE).odds > 0, iterations=3)
        if (moving := moving_window(turn, beside)) is None:
            continue
        scene = sketch(turn[0])
        group = next((group for group in groups if group[0] @ scene > SAME_ROOM), None)
        if group is None:
            groups.append(group := (scene, [], []))
        group[1].append(turn)
        group[2].append(moving)
    return [Room().fit(*group[1:]) for group in groups]
