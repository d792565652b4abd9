"""The pieces of a scene model: parts, relations and supports."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from geon_lab.geometry.solids import SOLIDS, Box, Solid

SIZES = ("radius", "height", "edge_1", "edge_2", "edge_3")


@dataclass(frozen=True, eq=False)
class Part:
    """One primitive that was found: an item of ``SceneModel.parts``.

    Parameters
    ----------
    id : int
        From 1. The part's pixels are those where the scene's ``part_map`` equals it.
    shape : str
        "box", "cone", "cylinder", "sphere", or a name that the recogniser was taught.
    confidence : float
        From 0 to 1.
    solid : Box, Cone, Cylinder, Sphere or None
        In the world's frame. It is an oriented bounding `Box` for a shape that was learned from
        examples alone, and None where the grouping stage fits no solids.
    guessed : tuple of str
        The sizes that no view shows, of "radius", "height", and a box's "edge_1",
        "edge_2" and "edge_3", longest first. The solid has a value for them: do not rely on it.
    limits : dict
        The least and the greatest that each size can be, in metres, under those names. They come
        from what was seen and what was seen through, and hold the truth about 95% of the time.

    Examples
    --------
    >>> import numpy as np
    >>> import geon_lab as gl
    >>> from geon_lab.simulation.scenes import simulate, wall
    >>> ball = gl.Sphere(center=np.array([0, 0, 0.8]), radius=0.07)
    >>> (part,) = gl.find_primitives(simulate([ball], [wall(1.1)], rng=0).image).parts
    >>> part.shape, round(part.solid.radius, 2), part.guessed
    ('sphere', 0.07, ())
    >>> least, greatest = part.limits["radius"]
    >>> 0.06 < least < 0.07 < greatest < 0.08
    True
    """

    id: int
    shape: str
    confidence: float
    solid: Solid | None = None
    guessed: tuple[str, ...] = ()
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)


class Support(NamedTuple):
    """A table, shelf or floor: a point on it, and the unit normal of the side that is seen."""

    point: np.ndarray
    normal: np.ndarray


class Relation(NamedTuple):
    """The ids of two parts that touch, read as a sentence: 2 is "on top of" 1, or "beside" it."""

    part: int
    kind: str
    other: int


def fields_of(part: Part) -> dict[str, Any]:
    """Return a part as ``parts.json`` holds it."""
    fields = {"id": part.id, "shape": part.shape, "confidence": part.confidence}
    fields |= asdict(part.solid) if part.solid else {}
    fields["guessed"] = part.guessed
    fields = {name: np.asarray(value).tolist() for name, value in fields.items()}
    return fields | {"limits": dict(part.limits)}


def part_from_fields(**fields: Any) -> Part:
    """Undo `fields_of`."""
    k, shape, confidence = (fields.pop(name) for name in ("id", "shape", "confidence"))
    guessed = tuple(fields.pop("guessed", ()))
    limits = {name: (float(a), float(b)) for name, (a, b) in dict(fields.pop("limits", {})).items()}
    if {*guessed, *limits} - set(SIZES):
        raise ValueError(f"a part's guessed sizes and limits are named {', '.join(SIZES)}")
    sizes: dict[str, Any] = {name: np.array(v, dtype=float)[()] for name, v in fields.items()}
    solid = SOLIDS.get(shape, Box)(**sizes) if sizes else None
    return Part(int(k), str(shape), float(confidence), solid, guessed, limits)
