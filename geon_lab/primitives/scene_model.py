"""What was found in a range image: parts, their solids, and how they are joined."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from PIL import Image

from geon_lab.geometry.solids import SOLIDS, Box, Solid

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Part:
    """One primitive. Its pixels are those where the scene's ``part_map`` equals ``id``.

    ``solid`` is an oriented bounding `Box` for a shape that was learned from examples alone, and
    None where the grouping stage fits no solids.
    """

    id: int
    shape: str
    confidence: float
    solid: Solid | None = None
    guessed: tuple[str, ...] = ()


class Support(NamedTuple):
    """A table, shelf or floor: a point on it, and its unit normal on the side that is seen."""

    point: np.ndarray
    normal: np.ndarray


class Relation(NamedTuple):
    """Two parts that touch: ``part`` is ``kind`` ("on top of" or "beside") ``other``."""

    part: int
    kind: str
    other: int


@dataclass(frozen=True, eq=False, repr=False)
class SceneModel:
    """The parts of a range image. ``part_map`` is (H, W) part ids, and 0 is no part."""

    part_map: np.ndarray
    parts: Sequence[Part]
    relations: Sequence[Relation] = ()
    up: np.ndarray | None = None
    supports: Sequence[Support] = ()

    def describe(self) -> list[str]:
        """Return Biederman's description, a phrase for each relation and each lone part."""
        names = {part.id: _with_article(part.shape) for part in self.parts}
        related = {k for part, _, other in self.relations for k in (part, other)}
        phrases = [f"{names[part]} {kind} {names[other]}" for part, kind, other in self.relations]
        return phrases + [name for k, name in names.items() if k not in related]

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each part; lengths are metres, and a box's edges come longest first."""
        import pandas as pd  # slow to load, and finding parts does not need it

        columns = ["id", "shape", "confidence", "pixels", "x", "y", "z", "radius", "height"]
        columns += ["edge_1", "edge_2", "edge_3", "relations"]
        rows = []
        for part in self.parts:
            row = _fields(part)
            row["pixels"] = np.count_nonzero(self.part_map == part.id)
            row.update(zip("xyz", row.get("center", ()), strict=False))
            edges = sorted(row.get("size", ()), reverse=True)
            row.update({f"edge_{k}": edge for k, edge in enumerate(edges, start=1)})
            row["relations"] = ", ".join(
                f"{kind} {other}" for k, kind, other in self.relations if k == part.id
            )
            rows.append(row)
        return pd.DataFrame(rows, columns=columns).set_index("id")

    def __repr__(self) -> str:
        return f"SceneModel({'; '.join(self.describe()) or 'no parts'})"

    def _repr_html_(self) -> str:
        if not self.parts:
            return "<p>No parts.</p>"
        table = self.to_frame().dropna(axis="columns", how="all")
        return table.to_html(float_format="{:.3f}".format, na_rep="")

    def to_json(self) -> str:
        """Return the text of ``parts.json``."""
        content = {
            "format": FORMAT,
            "parts": [_fields(part) for part in self.parts],
            "relations": [relation._asdict() for relation in self.relations],
        }
        return json.dumps(content, indent=2, allow_nan=False) + "\n"

    def to_glb(self) -> bytes:
        """Return the solids as binary glTF: one named mesh a part, in the camera frame."""
        import trimesh  # slow to load, and finding parts does not need it

        scene = trimesh.Scene()
        for part in self.parts:
            if part.solid is not None:
                name = f"{part.shape}_{part.id}"
                mesh = trimesh.Trimesh(*part.solid.mesh(), process=False)
                scene.add_geometry(mesh, node_name=name, geom_name=name)
        return trimesh.exchange.gltf.export_glb(scene)

    def save(self, folder: str | Path) -> None:
        """Write ``parts.json``, ``part_map.png`` (16-bit ids) and ``model.glb`` into a folder."""
        if self.part_map.max(initial=0) >= 2**16:
            raise ValueError("a 16-bit part map cannot hold part ids above 65,535")
        text, model = self.to_json(), self.to_glb()
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "parts.json").write_text(text, encoding="utf-8")
        Image.fromarray(self.part_map.astype(np.uint16)).save(folder / "part_map.png")
        (folder / "model.glb").write_bytes(model)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Read what `save` wrote."""
        path = Path(folder) / "parts.json"
        try:
            content = json.loads(path.read_bytes())  # from bytes, json finds the encoding
            if content["format"] != FORMAT:
                raise ValueError(
                    f"it has format {content['format']!r}; this release reads {FORMAT}"
                )
            json.dumps(content, allow_nan=False)  # refuses NaN and infinity
            parts = [_part(fields) for fields in content["parts"]]
            relations = [Relation(**fields) for fields in content["relations"]]
            if {k for r in relations for k in (r.part, r.other)} - {part.id for part in parts}:
                raise ValueError("a relation names a part that is not there")
            if {relation.kind for relation in relations} - {"on top of", "beside"}:
                raise ValueError('the kind of a relation is "on top of" or "beside"')
        except KeyError as error:
            raise ValueError(f"cannot read {path}: it lacks the field {error}") from error
        except (TypeError, ValueError) as error:
            raise ValueError(f"cannot read {path}: {error}") from error
        with Image.open(path.with_name("part_map.png")) as picture:
            return cls(np.asarray(picture).astype(np.int32), parts, relations)


def _fields(part: Part) -> dict[str, Any]:
    fields = {"id": part.id, "shape": part.shape, "confidence": part.confidence}
    fields |= asdict(part.solid) if part.solid else {}
    return {name: np.asarray(value).tolist() for name, value in fields.items()}


def _part(fields: dict[str, Any]) -> Part:
    sizes = dict(fields)
    k, shape, confidence = (sizes.pop(name) for name in ("id", "shape", "confidence"))
    sizes = {name: np.array(value, dtype=float)[()] for name, value in sizes.items()}
    solid = SOLIDS.get(shape, Box)(**sizes) if sizes else None
    return Part(int(k), str(shape), float(confidence), solid)


def _with_article(shape: str) -> str:
    return f"{'an' if shape[:1].lower() in 'aeiou' else 'a'} {shape}"
