"""What a 3-D view of a scene model shows, and the view that `SceneModel.show` returns."""

import html
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import ndimage

from geon_lab.colors import shape_color
from geon_lab.geometry.poses import transformed
from geon_lab.geometry.range_image import RangeImage
from geon_lab.geometry.solids import Mesh
from geon_lab.primitives.parts import Part

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

LAMP = np.array([-0.48, -0.6, -0.64])  # towards it: above the camera and to its left
FAR = 1.6  # times the middle part's depth: what lies beyond would shrink the rest to a smudge
MARGIN = 0.08  # round the solids, as a share of their longest extent
SIDES = 32  # enough for a circle to look round
LIGHTING = {"ambient": 0.6, "diffuse": 0.7}  # enough contrast to tell a box's faces apart
MOST_POINTS = 12_000  # keeps a view near 250 kB in a saved notebook


class Framed(NamedTuple):
    """What is in view, in the upright frame: solids, points with their light, and the bounds."""

    meshes: list[tuple[Part, Mesh]]
    points: np.ndarray
    light: np.ndarray
    colors: np.ndarray  # of each point's shape, as "#RRGGBB"
    low: np.ndarray
    high: np.ndarray
    note: str  # says what was left out, if anything


def shading(image: RangeImage) -> np.ndarray:
    """Return how brightly a lamp would light each pixel, from 0 to 1; NaN without a return."""
    seen = np.isfinite(image.depth)
    points = np.pad(image.points, ((1, 1), (1, 1), (0, 0)), mode="edge")
    normals = np.cross(points[2:, 1:-1] - points[:-2, 1:-1], points[1:-1, 2:] - points[1:-1, :-2])
    # One pixel's normal is mostly noise, so average them over a few pixels.
    areas = np.linalg.norm(normals, axis=-1, keepdims=True)
    normals = np.nan_to_num(normals / np.maximum(areas, 1e-30))
    normals = ndimage.gaussian_filter(normals, 1.0, axes=(0, 1))
    normals *= -np.sign(np.sum(normals * image.points, axis=-1, keepdims=True))
    facing = normals @ LAMP / np.maximum(np.linalg.norm(normals, axis=-1), 1e-30)
    return np.where(seen, 0.55 + 0.45 * facing, np.nan)


def _main_parts(parts: Sequence[Part], part_map: np.ndarray, pose: np.ndarray) -> list[Part]:
    """Leave out the solids that are far behind most of the others."""
    depths = {part: (part.solid.center - pose[:3, 3]) @ pose[:3, 2] for part in parts if part.solid}
    if not depths:
        return list(parts)
    # Weighted, since clutter in the background gives many small and doubtful parts.
    weights = [1 + part.confidence * np.count_nonzero(part_map == part.id) for part in depths]
    middle = np.quantile(list(depths.values()), 0.5, weights=weights, method="inverted_cdf")
    return [part for part in parts if depths.get(part, 0) <= FAR * abs(middle)]


def frame_view(
    parts: Sequence[Part],
    part_map: np.ndarray,
    image: RangeImage | None,
    pose: np.ndarray,
    upright: Callable,
) -> Framed:
    """Frame the main solids or, if there are none, the parts' points or the nearer points."""
    kept = _main_parts(parts, part_map, pose)
    meshes = [(part, part.solid.mesh(SIDES)) for part in kept if part.solid]
    meshes = [(part, Mesh(upright(mesh.vertices), mesh.triangles)) for part, mesh in meshes]
    points, light, ids = np.empty((0, 3)), np.empty(0), np.empty(0, int)
    subject = np.vstack([points, *(mesh.vertices for _, mesh in meshes)])
    if image is not None and (seen := np.isfinite(image.depth)).any():
        points, light = upright(transformed(image.points[seen], pose)), shading(image)[seen]
        depth, ids = image.depth[seen], part_map[seen]
        if not meshes:
            chosen = ids > 0 if ids.any() else depth <= FAR * np.median(depth)
            subject = np.percentile(points[chosen], [1, 99], axis=0)
    low, high = (subject.min(axis=0), subject.max(axis=0)) if len(subject) else np.zeros((2, 3))
    margin = 0.01 + MARGIN * np.max(high - low)
    low, high = low - margin, high + margin
    inside = np.flatnonzero(np.all((points > low) & (points < high), axis=1))
    shown = np.random.default_rng(0).choice(inside, min(MOST_POINTS, len(inside)), replace=False)
    shapes = {part.id: part.shape for part in parts}
    colors = np.array([shape_color(shapes.get(k, "background")) for k in ids[shown].tolist()])
    far = len(parts) - len(kept)
    note = f"{far} far away, left out" if far else ""
    return Framed(meshes, points[shown], light[shown], colors, low, high, note)


def turnable_view(view: Framed) -> "Figure":
    """Draw a scene with plotly."""
    import plotly.graph_objects as go  # slow to load, and finding parts does not need it

    figure = go.Figure()
    # plotly keeps its third axis upright as the view turns, so it gets ours as z, x, y.
    order = [2, 0, 1]
    for n, color in enumerate(np.unique(view.colors).tolist()):
        x, y, z = view.points[view.colors == color].T[order].astype(np.float32)
        light = (255 * view.light[view.colors == color]).astype(np.uint8)
        dots = {"size": 1, "color": light, "colorscale": ["#000", color], "cmin": 0, "cmax": 255}
        key = {"name": "points", "legendgroup": "points", "showlegend": n == 0, "hoverinfo": "skip"}
        figure.add_scatter3d(x=x, y=y, z=z, mode="markers", marker=dots, **key)
    for part, mesh in view.meshes:
        (x, y, z), (i, j, k) = mesh.vertices.T[order].astype(np.float32), mesh.triangles.T
        name = f"{part.id} {html.escape(part.shape)} {part.confidence:.2f}"
        hover = f"{name}<br>guessed: {', '.join(part.guessed)}" if part.guessed else name
        # Opaque, since plotly does not sort the faces of solids that let light through.
        look = {"color": shape_color(part.shape), "flatshading": True, "lighting": LIGHTING}
        labels = {"name": name, "showlegend": True, "hovertext": hover, "hoverinfo": "text"}
        figure.add_mesh3d(x=x, y=y, z=z, i=i, j=j, k=k, **look, **labels)
    bounds = np.transpose([view.low, view.high])[order]
    axes = {
        f"{theirs}axis": {"title": f"{ours} (m)", "range": limits, "nticks": 5}
        for theirs, ours, limits in zip("xyz", "zxy", bounds, strict=True)
    }
    extent = np.ptp(bounds, axis=1)
    shape = dict(zip("xyz", 2 * extent / np.linalg.norm(extent), strict=True))
    camera = {"eye": {"x": 2.2, "y": 0.9, "z": 1.1}, "center": {"z": -0.1}}
    return figure.update_layout(
        scene={**axes, "aspectratio": shape, "camera": camera},
        template="none",  # a theme would be stored with every view
        modebar={"remove": ["sendChartToCloud"]},  # this button would upload the scene
        height=480,
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        showlegend=True,
        legend={"orientation": "h", "y": 0, "itemsizing": "constant", "title": view.note},
    )
