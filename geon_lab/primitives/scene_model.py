"""What was found in a range image: parts, their solids, and how they are joined."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageColor
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial.transform import Rotation

from geon_lab.colors import shape_color
from geon_lab.errors import InputError
from geon_lab.files import write_together
from geon_lab.geometry.poses import checked_pose
from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.parts import SIZES, Part, Relation, Support, fields_of, part_from_fields
from geon_lab.primitives.scene_view import frame_view, turnable_view

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

FORMAT = 3
IMAGE_UP = np.array([0.0, -1.0, 0.0])  # stands in for up where nothing supports the parts
LEVEL = np.cos(np.radians(10))  # a support whose normal is within 10° of up can be stood on


@dataclass(frozen=True, eq=False, repr=False)
class SceneModel:
    """The parts seen in one or more range images, how they are joined, and what they stand on.

    `find_primitives` makes one. A notebook shows it as a table. Places and directions are in the
    world's frame, which is the first camera's unless that was given a pose.

    Parameters
    ----------
    part_map : ndarray of int, shape (H, W)
        The id of each pixel's part in the latest view; 0 is no part.
    parts : sequence of Part
        Each has an ``id``, a ``shape``, a ``confidence``, a ``solid``, its ``guessed`` sizes and
        their ``limits``.
    relations : sequence of Relation
        The pairs of parts that touch.
    up : ndarray of shape (3,), or None
        The unit vector that points up; None where nothing supports the parts.
    supports : sequence of Support
        The tables, shelves and floors that were found: a point and a normal each.
    image : RangeImage or None
        The latest view, for `show`. It is not saved.
    poses : sequence of ndarray, shape (4, 4)
        For each view, the matrix from its camera's frame to the world's, as refined.
    memory : object or None
        What the grouping stage keeps in order to add a view. It is not saved.

    Examples
    --------
    >>> import numpy as np
    >>> import geon_lab as gl
    >>> from geon_lab.primitives.parts import Part, Relation
    >>> can = Part(1, "cylinder", 0.9, gl.Cylinder(np.array([0, 0, 1]), 0.05, 0.1))
    >>> roof = Part(2, "cone", 0.8, gl.Cone(np.array([0, -0.1, 1]), 0.05, 0.1))
    >>> ball = Part(3, "sphere", 0.9, gl.Sphere(np.array([0.3, 0, 1]), 0.04))
    >>> part_map = np.array([[2, 0], [1, 3]])
    >>> scene = gl.SceneModel(part_map, [can, roof, ball], [Relation(2, "on top of", 1)])
    >>> scene.describe()
    ['a cone on top of a cylinder', 'a sphere']
    >>> scene.objects
    [[1, 2], [3]]
    >>> scene.to_frame()["radius"].tolist()
    [0.05, 0.05, 0.04]
    """

    part_map: np.ndarray
    parts: Sequence[Part]
    relations: Sequence[Relation] = ()
    up: np.ndarray | None = None
    supports: Sequence[Support] = ()
    image: RangeImage | None = None
    poses: Sequence[np.ndarray] = field(default_factory=lambda: [np.eye(4)])
    memory: Any = None

    def remembered(self) -> Any:
        """Return ``memory``, or say why no view can be added to this scene."""
        if self.memory is None:
            raise InputError(
                "this scene holds no depths, so it cannot take or choose another view; a saved "
                "scene keeps none, so find its parts again from the images"
            )
        return self.memory

    def next_view(self, poses: Sequence[ArrayLike]) -> int | None:
        """Choose the view that would settle the most.

        That is the one which sees most of the unseen space beside the parts, where another may
        hide, of the space between their limits, and of the far sides of doubtful shapes.

        Parameters
        ----------
        poses : sequence of array_like, shape (4, 4)
            Where the latest view's camera could go: from its frame to the world's.

        Returns
        -------
        int or None
            An index into ``poses``, or None if none of them is worth a look.
        """
        return self.remembered().next_view([checked_pose(pose) for pose in poses])

    @property
    def objects(self) -> list[list[int]]:
        """The ids of the parts that are joined, a sorted list for each object.

        Parts are joined if they touch, directly or through other parts; sharing a table does not
        join them. Every part is in one list. One image cannot tell glue from contact, so a mug
        with its handle is one object, and so are two cartons that are pushed together.
        """
        joined = DisjointSet(part.id for part in self.parts)
        for part, _, other in self.relations:
            joined.merge(part, other)
        return sorted(sorted(map(int, ids)) for ids in joined.subsets())

    def describe(self) -> list[str]:
        """Return Biederman's description: a phrase for each relation, then for each lone part."""
        names = {part.id: _with_article(part.shape) for part in self.parts}
        related = {k for part, _, other in self.relations for k in (part, other)}
        phrases = [f"{names[part]} {kind} {names[other]}" for part, kind, other in self.relations]
        return phrases + [name for k, name in names.items() if k not in related]

    def why_empty(self) -> str:
        """Return what to say of a scene that has no parts."""
        return f"no parts: {self.memory.why_empty()}" if self.memory else "no parts"

    def upright(self, points: np.ndarray) -> np.ndarray:
        """Move points from the world's frame to the upright frame of `show` and ``model.glb``.

        There y is up, z points level towards the first camera, and x is to its right. The origin is
        under the middle of the solids, on the support to which most of them are nearest. Without
        `up`, the image's up is taken; without a level support and a solid, the origin stays
        where it is.

        Parameters
        ----------
        points : ndarray, shape (..., 3)
            In metres.

        Returns
        -------
        ndarray, shape (..., 3)
        """
        rotation, origin = self._upright_pose
        return points @ rotation.T - origin

    @cached_property
    def _upright_pose(self) -> tuple[np.ndarray, np.ndarray]:
        right, down, forward = self.poses[0][:3, :3].T
        up = -down if self.up is None else self.up
        # Up is matched exactly, and then the line of sight. The camera's x decides the heading
        # only when the camera looks straight down.
        rotation = Rotation.align_vectors(
            [[0, 1, 0], [0, 0, -1], [1, 0, 0]], [up, forward, right], [np.inf, 1, 0.1]
        )[0].as_matrix()
        corners = [part.solid.mesh().vertices @ rotation.T for part in self.parts if part.solid]
        levels = [point @ up for point, normal in self.supports if normal @ up > LEVEL]
        origin = np.zeros(3)
        if corners and levels:
            origin = (np.vstack(corners).min(axis=0) + np.vstack(corners).max(axis=0)) / 2
            gaps = np.abs(np.subtract.outer([solid[:, 1].min() for solid in corners], levels))
            origin[1] = levels[np.bincount(gaps.argmin(axis=1)).argmax()]
        return rotation, origin

    def to_frame(self) -> "pd.DataFrame":
        """Return a table of the parts.

        Returns
        -------
        pandas.DataFrame
            A row for each part, by id: its ``shape``, ``confidence`` and ``pixels``; its centre
            ``x``, ``y``, ``z``; its ``radius`` and ``height``, or ``edge_1``
            to ``edge_3``, longest first; its ``relations``; its ``object``, an index into
            `objects`; and its ``guessed`` sizes. Lengths are metres.
        """
        import pandas as pd  # slow to load, and finding parts does not need it

        columns = ["id", "shape", "confidence", "pixels", "x", "y", "z", *SIZES]
        columns += ["relations", "object", "guessed"]
        object_of = {k: index for index, ids in enumerate(self.objects) for k in ids}
        rows = []
        for part in self.parts:
            row = fields_of(part)
            row.update(object=object_of[part.id], guessed=", ".join(part.guessed))
            row["pixels"] = np.count_nonzero(self.part_map == part.id)
            row.update(zip("xyz", row.get("center", ()), strict=False))
            edges = sorted(row.get("size", ()), reverse=True)
            row.update({f"edge_{k}": edge for k, edge in enumerate(edges, start=1)})
            row["relations"] = ", ".join(
                f"{kind} {other}" for k, kind, other in self.relations if k == part.id
            )
            rows.append(row)
        return pd.DataFrame(rows, columns=columns).set_index("id")

    def show(self) -> "Figure":
        """Return the points and the solids, upright, as a view to turn with the mouse.

        A notebook shows it, without a network, when it is a cell's last line or is passed to
        ``display``. In a script, ``scene.show().write_html("scene.html")`` makes a page of it.

        Returns
        -------
        plotly.graph_objects.Figure
            In the frame of `upright`. A loaded scene has no image, so it shows its solids alone.
        """
        return turnable_view(
            frame_view(self.parts, self.part_map, self.image, self.poses[-1], self.upright)
        )

    def __repr__(self) -> str:
        return f"SceneModel({'; '.join(self.describe()) or self.why_empty()})"

    def _repr_html_(self) -> str:
        table = self.to_frame().dropna(axis="columns", how="all")
        html = table.to_html(float_format="{:.3f}".format, na_rep="")
        notes = ["Up is unknown." if self.up is None else f"Up is {_rounded(self.up)}."]
        for point, normal in self.supports:
            notes.append(f"A support at {_rounded(point)} m faces {_rounded(normal)}.")
        empty = f"<p>{self.why_empty().capitalize()}.</p>"
        return f"{html if self.parts else empty}<p>{'<br>'.join(notes)}</p>"

    def to_json(self) -> str:
        """Return the text of ``parts.json``."""
        content = {
            "format": FORMAT,
            "parts": [fields_of(part) for part in self.parts],
            "relations": [relation._asdict() for relation in self.relations],
            "objects": self.objects,
            "up": self.up,
            "supports": [support._asdict() for support in self.supports],
            "poses": self.poses,
        }
        return json.dumps(content, indent=2, allow_nan=False, default=lambda a: a.tolist()) + "\n"

    def to_glb(self) -> bytes:
        """Return ``model.glb``: a mesh for each solid, in metres, in the frame of `upright`."""
        import trimesh  # slow to load, and finding parts does not need it

        scene = trimesh.Scene()
        for part in self.parts:
            if part.solid:
                name, (vertices, triangles) = f"{part.shape}_{part.id}", part.solid.mesh()
                mesh = trimesh.Trimesh(self.upright(vertices), triangles, process=False)
                # glTF's colours are linear, and its surfaces are metal unless it is told otherwise.
                srgb = np.divide(ImageColor.getrgb(shape_color(part.shape)), 255)
                color = trimesh.visual.color.srgb_to_linear(srgb)
                paint = trimesh.visual.material.PBRMaterial(baseColorFactor=color, metallicFactor=0)
                mesh.visual = trimesh.visual.TextureVisuals(material=paint)
                scene.add_geometry(mesh, node_name=name, geom_name=name)
        return trimesh.exchange.gltf.export_glb(scene)

    def to_files(self) -> dict[str, bytes]:
        """Return the content of each file that `save` writes, by its name."""
        if self.part_map.max(initial=0) >= 2**16:
            raise ValueError("a 16-bit part map cannot hold part ids above 65,535")
        picture = io.BytesIO()
        Image.fromarray(self.part_map.astype(np.uint16)).save(picture, "png")
        return {
            "parts.json": self.to_json().encode(),
            "part_map.png": picture.getvalue(),
            "model.glb": self.to_glb(),
        }

    def save(self, folder: str | Path) -> None:
        """Write ``parts.json``, ``part_map.png`` and ``model.glb``, all three or none.

        Parameters
        ----------
        folder : str or Path
            It is made if it is missing. Files of those names in it are replaced.
        """
        files = self.to_files()
        Path(folder).mkdir(parents=True, exist_ok=True)
        write_together({Path(folder) / name: content for name, content in files.items()})

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Read what `save` wrote, in this release or an earlier one.

        Parameters
        ----------
        folder : str or Path
            It holds ``parts.json`` and ``part_map.png``.

        Returns
        -------
        SceneModel
            Without its ``image``. Formats 1 and 2 recorded no limits, and 1 no up, supports or
            guessed sizes.
        """
        path = Path(folder) / "parts.json"
        try:
            content = json.loads(path.read_bytes())  # from bytes, json finds the encoding
            if content["format"] not in range(1, FORMAT + 1):
                raise ValueError(
                    f"it has format {content['format']!r}; this release reads up to {FORMAT}"
                )
            json.dumps(content, allow_nan=False)  # refuses NaN and infinity
            parts = [part_from_fields(**fields) for fields in content["parts"]]
            relations = [Relation(**fields) for fields in content["relations"]]
            if {k for r in relations for k in (r.part, r.other)} - {part.id for part in parts}:
                raise ValueError("a relation names a part that is not there")
            if {relation.kind for relation in relations} - {"on top of", "beside"}:
                raise ValueError('the kind of a relation is "on top of" or "beside"')
            up = None if content.get("up") is None else _vector(content["up"])
            supports = [
                Support(_vector(fields["point"]), _vector(fields["normal"]))
                for fields in content.get("supports", [])
            ]
            poses = [checked_pose(pose) for pose in content.get("poses") or [np.eye(4)]]
        except KeyError as error:
            raise ValueError(f"cannot read {path}: it lacks the field {error}") from error
        except (TypeError, ValueError) as error:
            raise ValueError(f"cannot read {path}: {error}") from error
        with Image.open(path.with_name("part_map.png")) as picture:
            part_map = np.asarray(picture).astype(np.int32)
        return cls(part_map, parts, relations, up, supports, poses=poses)


def _vector(values: Any) -> np.ndarray:
    if np.shape(values) != (3,):
        raise ValueError(f"a point or a direction is three numbers, not {values!r}")
    return np.array(values, dtype=float)


def _rounded(vector: np.ndarray) -> str:
    return "({:z.2f}, {:z.2f}, {:z.2f})".format(*vector)


def _with_article(shape: str) -> str:
    return f"{'an' if shape[:1].lower() in 'aeiou' else 'a'} {shape}"
