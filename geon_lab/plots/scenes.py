"""Pictures of a scene model: the surface, its parts on the image, and its solids in space."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import trimesh
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize, to_rgb, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from PIL import Image, ImageDraw
from scipy.spatial.transform import Rotation

from geon_lab.geometry.poses import transformed
from geon_lab.geometry.range_image import RangeImage
from geon_lab.geometry.solids import SHAPES, Mesh
from geon_lab.plots.style import DEPTH_COLORMAP, shape_color
from geon_lab.primitives.scene_model import SceneModel
from geon_lab.primitives.scene_view import FAR, SIDES, Framed, frame_view, shading

PANEL_PIXELS = 450  # a panel of the overview is about this wide, so more would only cost time
CREASE = np.radians(40)  # faces that meet more sharply than this have an edge between them
HIDDEN = 0.03  # metres behind the measured surface, from where an outline is drawn faintly
SKIN = 0.006  # metres: a noisy point this far inside a solid is still drawn on it
PIECE = 0.005  # metres: the longest stretch of an edge that is drawn or hidden as one
EYE_DISTANCE = 1000.0  # metres: far enough for the rays from an eye to be parallel
DOTS_AREA = 8000  # square points, shared among the dots: the fewer, the larger
VIEW_PIXELS = 600  # along the longer side of a view of the solids


def overview(image: RangeImage, scene: SceneModel) -> Figure:
    """Return the picture of ``geon-lab segment``: the surface, the parts, the solids upright."""
    fig = Figure(figsize=(13, 4.3), dpi=110, layout="constrained")
    fig.set_layout_engine("none")  # placed by hand, which is quicker, under any style
    left, middle = (fig.add_axes((x, 0.2, 0.315, 0.73)) for x in (0.005, 0.33))
    whole = _thinned(slice(0, image.shape[0]), slice(0, image.shape[1]))
    colors = plot_surface(left, image.crop(*whole))
    bar = fig.add_axes((0.05, 0.14, 0.225, 0.025))
    fig.colorbar(colors, bar, orientation="horizontal", label="depth (m)", extend="both")
    left.set_title("Range image")

    rows, columns = window = _thinned(*_window(scene))
    if window != whole:
        x, y = np.divide([columns.start, rows.start], whole[0].step) - 0.5
        size = np.divide([columns.stop - columns.start, rows.stop - rows.start], whole[0].step)
        left.add_patch(Rectangle((x, y), *size, ec="C3", fill=False))
    close_up = image.crop(*window), replace(scene, part_map=scene.part_map[window])
    plot_parts(middle, *close_up, columns=3).set_title("Parts, their confidence and their solids")

    plot_solids(fig.add_axes((0.665, 0.2, 0.325, 0.73)), *close_up)
    title = "As the camera is held" if scene.up is None else "Upright on the support"
    fig.text(0.82, 0.945, title, ha="center", size="large")
    phrases = [f"{text} (×{n})" if n > 1 else text for text, n in Counter(scene.describe()).items()]
    text = "\n".join(_first(phrases or ["no parts"], 4))
    fig.text(0.82, 0.01, text, ha="center", va="bottom", size=8, parse_math=False)
    return fig


def plot_surface(ax: Axes, image: RangeImage) -> ScalarMappable:
    """Show a range image lit, and tinted by depth. Return the tint's scale, for ``colorbar``."""
    depths = image.depth[np.isfinite(image.depth)]
    near, middle, far = np.percentile(depths, [1, 50, 99]) if depths.size else (0, 1, 1)
    scale = Normalize(near, max(min(far, FAR * middle), near + 1e-3))
    colors = ScalarMappable(scale, DEPTH_COLORMAP)
    picture = (0.4 + 0.6 * colors.to_rgba(image.depth)[..., :3]) * shading(image)[..., None] * 1.1
    _show(ax, picture)
    return colors


def plot_parts(ax: Axes, image: RangeImage, scene: SceneModel, columns: int = 2) -> Axes:
    """Paint each part on the lit surface, and outline its solid, faintly where that is hidden.

    The key below has ``columns`` columns; 0 leaves out the key and the parts' numbers.
    """
    paint = np.full((*image.shape, 3), 0.9)
    for part in scene.parts:
        mask = scene.part_map == part.id
        paint[mask] = 0.35 + 0.8 * np.array(to_rgb(shape_color(part.shape)))
        if columns and mask.any():
            pixels = np.argwhere(mask)
            middle = pixels[np.abs(pixels - pixels.mean(axis=0)).sum(axis=1).argmin()]
            _number(ax, middle[::-1], part.id)
    ids = scene.part_map
    paint[1:, 1:][(ids[1:, 1:] != ids[:-1, 1:]) | (ids[1:, 1:] != ids[1:, :-1])] *= 0.75
    _show(ax, paint * shading(image)[..., None])
    _draw_outlines(ax, image, scene)
    if columns and scene.parts:
        names = _first([f"{p.id} {p.shape} {p.confidence:.2f}" for p in scene.parts], 4 * columns)
        swatches = [Patch(color=shape_color(part.shape)) for part in scene.parts[: len(names)]]
        swatches[-1].set_visible(len(names) == len(scene.parts))  # "and 9 more" has no colour
        below: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0)}
        tight: dict[str, Any] = {"handlelength": 0.8, "handletextpad": 0.4, "columnspacing": 0.8}
        key = ax.legend(swatches, names, ncols=columns, fontsize=8, frameon=False, **below, **tight)
        for name in key.get_texts():
            name.set_parse_math(False)
    return ax


def plot_solids(
    ax: Axes, image: RangeImage, scene: SceneModel, turn: float = 25.0, tilt: float = 25.0
) -> Axes:
    """Draw the solids upright among their points, on ordinary axes, along parallel rays.

    The eye is ``turn`` degrees to the right of the camera, and ``tilt`` degrees above the level.
    """
    if ax.name == "3d":
        raise ValueError('plot_solids draws on ordinary axes: leave out projection="3d"')
    view = frame_view(scene.parts, scene.part_map, image, scene.poses[-1], scene.upright)
    # points @ axes are to the right in the picture, up in it, and towards the eye.
    axes = Rotation.from_euler("xy", [-tilt, turn], degrees=True).as_matrix()
    grid, step = _grid(view.low, view.high)
    ax.add_collection(LineCollection(list(grid @ axes[:, :2]), colors="0.75", lw=0.5, zorder=-1))
    everything = np.vstack([*grid, view.points, *(mesh.vertices for _, mesh in view.meshes)])
    is_visible = _paint_solids(ax, view, axes, everything @ axes[:, :2])
    for part, mesh in view.meshes:
        pieces = _pieces(_outline(mesh, EYE_DISTANCE * axes[:, 2])) @ axes
        edges = pieces[is_visible(pieces[:, 0]), :, :2]
        ax.add_collection(LineCollection(list(edges), colors="0.1", linewidths=0.5))
        if len(edges):
            _number(ax, edges.mean(axis=(0, 1)), part.id)
    colors, which = np.unique(view.colors, return_inverse=True)
    lit, points = to_rgba_array(colors)[which, :3] * view.light[:, None], view.points @ axes
    seen, area = is_visible(points), min(4, DOTS_AREA / max(len(points), 1))
    ax.scatter(points[seen, 0], points[seen, 1], c=lit[seen], s=area, lw=0)
    ax.text(
        1, 0, f"{view.note}\ngrid: {100 * step:g} cm", transform=ax.transAxes, ha="right", size=8
    )
    ax.set_axis_off()
    return ax


def _paint_solids(
    ax: Axes, view: Framed, axes: np.ndarray, places: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """Paint the nearest face at each pixel, and return a test of which points no solid hides."""
    pitch = np.ptp(places, axis=0).max() / VIEW_PIXELS
    low = places.min(axis=0) - 2 * pitch
    width, height = (np.ptp(places, axis=0) / pitch + 5).astype(int).tolist()
    front, picture = np.full((height, width), -np.inf), np.zeros((height, width, 4))
    for part, (vertices, triangles) in view.meshes:
        if part.shape not in SHAPES:  # a mere bounding box would hide the shape inside it
            continue
        solid = trimesh.Trimesh(vertices @ axes, triangles, process=False)
        pen = ImageDraw.Draw(numbers := Image.new("I", (width, height)))
        for k in np.flatnonzero(solid.face_normals[:, 2] > 0).tolist():  # convex, so none overlap
            pen.polygon(((solid.triangles[k, :, :2] - low) / pitch).ravel().tolist(), k + 1)
        rows, columns = np.nonzero(np.asarray(numbers))
        faces = np.asarray(numbers)[rows, columns] - 1
        normals, ends = solid.face_normals[faces], solid.triangles[faces]
        # On a face, n · (p − corner) = 0.
        offsets = low + pitch * (np.column_stack([columns, rows]) + 0.5) - ends[:, 0, :2]
        z = ends[:, 0, 2] - np.sum(normals[:, :2] * offsets, axis=1) / normals[:, 2]
        z = np.minimum(z, ends[..., 2].max(axis=1))  # a face that is edge on has any depth
        nearer = z > front[rows, columns]
        pixels, light = (rows[nearer], columns[nearer]), 0.8 + normals[nearer] @ [0, 0.08, 0.12]
        pale = 0.55 + 0.45 * np.array(to_rgb(shape_color(part.shape)))  # so that points show
        front[pixels], picture[pixels] = z[nearer], to_rgba_array(np.outer(light, pale))
    left, bottom = low
    ax.imshow(
        picture,
        origin="lower",
        extent=(left, left + pitch * width, bottom, bottom + pitch * height),
    )

    def is_visible(points: np.ndarray) -> np.ndarray:
        columns, rows = ((points[:, :2] - low) / pitch).astype(int).T
        return points[:, 2] > front[rows, columns] - SKIN

    return is_visible


def _grid(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the lines of a level grid on the support, or below everything, and their spacing."""
    step = np.diff(MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(0, np.max(high - low)))[0]
    xs, zs = (np.arange(low[k], high[k] + step / 2, step) for k in (0, 2))
    y = 0 if np.all((low < 0) & (high > 0)) else low[1]  # the origin is on the support
    lines = [[(x, y, zs[0]), (x, y, zs[-1])] for x in xs]
    return np.array(lines + [[(xs[0], y, z), (xs[-1], y, z)] for z in zs]), step


def _number(ax: Axes, place: np.ndarray, number: int) -> None:
    label = ax.text(place[0], place[1], str(number), c="w", size=8, ha="center", va="center")
    label.set_path_effects([withStroke(linewidth=1.5, foreground="black")])


def _outline(mesh: Mesh, eye: np.ndarray) -> np.ndarray:
    """The ends, (n, 2, 3), of the edges that an eye sees on a convex solid: its rim and creases."""
    solid = trimesh.Trimesh(*mesh, process=False)
    faces_eye = np.sum(solid.face_normals * (eye - solid.triangles[:, 0]), axis=1) > 0
    seen_faces = faces_eye[solid.face_adjacency].sum(axis=1)
    drawn = (seen_faces == 1) | ((seen_faces == 2) & (solid.face_adjacency_angles > CREASE))
    return mesh.vertices[solid.face_adjacency_edges[drawn]]


def _pieces(edges: np.ndarray) -> np.ndarray:
    """Cut edges short, so that a lens can bend them and something nearer can hide a stretch."""
    counts = 1 + (np.linalg.norm(edges[:, 1] - edges[:, 0], axis=1) / PIECE).astype(int)
    shares = np.array([(k / n, (k + 1) / n) for n in counts for k in range(n)]).reshape(-1, 2)
    ends = edges.repeat(counts, axis=0)
    return ends[:, :1] + shares[..., None] * (ends[:, 1:] - ends[:, :1])


def _draw_outlines(ax: Axes, image: RangeImage, scene: SceneModel) -> None:
    seen = np.argwhere(np.isfinite(image.depth))
    seen = np.random.default_rng(0).choice(seen, min(len(seen), 1000), replace=False)
    # A range image does not keep its camera, but its own points and pixels give the lens back.
    lens, pose = np.linalg.lstsq(_lens_terms(image.points[*seen.T]), seen)[0], scene.poses[-1]
    for part in scene.parts:
        if part.solid is not None:
            pieces = _pieces(_outline(part.solid.mesh(SIDES), eye=pose[:3, 3]))
            pieces = transformed(pieces, np.linalg.inv(pose))
            pieces = pieces[np.all(pieces[..., 2] > 0, axis=1)]
            pixels = _lens_terms(pieces) @ lens
            under = np.clip(pixels[:, 0], 0, np.subtract(image.shape, 1)).astype(int)
            hidden = image.depth[*under.T] < pieces[:, 0, 2] - HIDDEN
            dark = 0.45 * np.array(to_rgb(shape_color(part.shape)))
            colors = [(*dark, 0.3 if behind else 1) for behind in hidden]
            lines = LineCollection(list(pixels[..., ::-1]), colors=colors, linewidths=0.9)
            ax.add_collection(lines, autolim=False)


def _lens_terms(points: np.ndarray) -> np.ndarray:
    """A pixel is linear in these: (row, column) = centre + focal × ray × (1 + k1 r² + k2 r⁴)."""
    ray = points[..., :2] / points[..., 2:].astype(float)
    r2 = np.sum(ray**2, axis=-1, keepdims=True)
    return np.concatenate([np.ones_like(r2), ray, ray * r2, ray * r2**2], axis=-1)


def _window(scene: SceneModel) -> tuple[slice, slice]:
    """The rows and columns round the parts, with a margin, in the image's own proportions."""
    shape = np.array(scene.part_map.shape)
    pixels = np.argwhere(scene.part_map)
    low, high = (pixels.min(axis=0), pixels.max(axis=0)) if len(pixels) else (0 * shape, shape)
    size = np.ceil(shape * np.clip(1.25 * np.max((high - low) / shape), 0.25, 1)).astype(int)
    start = np.clip((low + high - size) // 2, 0, shape - size)
    return slice(start[0], start[0] + size[0]), slice(start[1], start[1] + size[1])


def _thinned(rows: slice, columns: slice) -> tuple[slice, slice]:
    step = max(1, round(max(rows.stop - rows.start, columns.stop - columns.start) / PANEL_PIXELS))
    return slice(rows.start, rows.stop, step), slice(columns.start, columns.stop, step)


def _show(ax: Axes, picture: np.ndarray) -> None:
    ax.imshow(np.nan_to_num(picture, nan=1).clip(0, 1), interpolation="antialiased")
    ax.set(xticks=[], yticks=[])


def _first(lines: list[str], most: int) -> list[str]:
    more = len(lines) - most + 1
    return lines if more <= 1 else [*lines[: most - 1], f"and {more} more"]
