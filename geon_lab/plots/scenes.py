"""Pictures of a scene model: the surface, its parts on the image, and its solids in space."""

from collections import Counter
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
from mpl_toolkits.mplot3d.art3d import Line3DCollection, Poly3DCollection
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from geon_lab.geometry.range_image import RangeImage
from geon_lab.geometry.solids import SHAPES, Mesh
from geon_lab.plots.occlusion import back_to_front, is_visible
from geon_lab.plots.style import DEPTH_COLORMAP, shape_color
from geon_lab.primitives.scene_model import Part, SceneModel
from geon_lab.primitives.scene_view import FAR, SIDES, frame_view, shading

PANEL_PIXELS = 450  # a panel of the overview is about this wide, so more would only cost time
CREASE = np.radians(40)  # faces that meet more sharply than this have an edge between them
HIDDEN = 0.03  # metres behind the measured surface, from where an outline is drawn faintly
MOST_POINTS = 8000  # enough for the things that are not parts to be recognised
SKIN = 0.006  # metres: a noisy point this far inside a solid is still drawn on it
EYE_DISTANCE = 1000.0  # metres: far enough for the rays from an eye to be parallel
POINTS_LAYER = 10_000  # matplotlib's zorder: above the solids, which take a layer each


def overview(image: RangeImage, scene: SceneModel) -> Figure:
    """Show the whole surface, a close-up of the parts, and the solids upright, side by side.

    Parameters
    ----------
    image : RangeImage
    scene : SceneModel
        What was found in it.

    Returns
    -------
    matplotlib.figure.Figure
        The picture that ``geon-lab segment`` saves as ``overview.png``.
    """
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

    plot_solids(fig.add_axes((0.655, 0.15, 0.33, 0.8), projection="3d"), *close_up)
    title = "As the camera is held" if scene.up is None else "Upright on the support"
    fig.text(0.82, 0.945, title, ha="center", size="large")
    phrases = [f"{text} (×{n})" if n > 1 else text for text, n in Counter(scene.describe()).items()]
    text = "\n".join(_first(phrases or ["no parts"], 4))
    fig.text(0.82, 0.01, text, ha="center", va="bottom", size=8, parse_math=False)
    return fig


def plot_surface(ax: Axes, image: RangeImage) -> ScalarMappable:
    """Show a range image as a lit surface, tinted by depth, and white where nothing returned.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
    image : RangeImage

    Returns
    -------
    matplotlib.cm.ScalarMappable
        The scale of the tint, for ``colorbar``. A far background does not stretch it.
    """
    depths = image.depth[np.isfinite(image.depth)]
    near, middle, far = np.percentile(depths, [1, 50, 99]) if depths.size else (0, 1, 1)
    scale = Normalize(near, max(min(far, FAR * middle), near + 1e-3))
    colors = ScalarMappable(scale, DEPTH_COLORMAP)
    picture = (0.4 + 0.6 * colors.to_rgba(image.depth)[..., :3]) * shading(image)[..., None] * 1.1
    _show(ax, picture)
    return colors


def plot_parts(ax: Axes, image: RangeImage, scene: SceneModel, columns: int = 2) -> Axes:
    """Paint each part in its shape's colour on the lit surface, and outline its solid.

    An outline is faint where something nearer hides it.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
    image : RangeImage
    scene : SceneModel
        What was found in it.
    columns : int
        The columns of the key below the picture; 0 leaves out the key and the parts' numbers.

    Returns
    -------
    matplotlib.axes.Axes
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
    ax: Any, image: RangeImage, scene: SceneModel, turn: float = 25.0, tilt: float = 25.0
) -> Any:
    """Draw the solids among the points near them, in the frame of `SceneModel.upright`.

    A solid hides what lies behind it. A shape that has only a bounding box is drawn as its
    edges. Solids far behind the others are left out, so that the others fill the picture.

    Parameters
    ----------
    ax : mpl_toolkits.mplot3d.Axes3D
        Made with ``projection="3d"``.
    image : RangeImage
    scene : SceneModel
        What was found in it.
    turn, tilt : float
        The degrees by which the eye is to the right of the camera, and above the level.

    Returns
    -------
    mpl_toolkits.mplot3d.Axes3D
    """
    view = frame_view(scene, image, MOST_POINTS)
    ax.view_init(elev=tilt, azim=turn, vertical_axis="y")
    ax.set_proj_type("ortho")
    ax.computed_zorder = False  # matplotlib has no depth buffer, so we work out what is in front
    step = _draw_grid(ax, view.low, view.high)
    key = f"{view.note}\ngrid: {100 * step:g} cm"
    ax.text2D(1, 0, key, transform=ax.transAxes, ha="right", size=8)
    axes = _eye_axes(turn, tilt)
    hulls = _draw_solids(ax, view.meshes, axes)
    seen = is_visible(view.points @ axes.T, hulls, SKIN)
    colors, which = np.unique(view.colors, return_inverse=True)
    lit = to_rgba_array(colors)[which, :3] * view.light[:, None]
    area = min(4, MOST_POINTS / max(len(lit), 1))  # the fewer, the larger
    ax.scatter(
        *view.points[seen].T, c=lit[seen], s=area, lw=0, depthshade=False, zorder=POINTS_LAYER
    )
    xlim, ylim, zlim = zip(view.low, view.high, strict=True)
    ax.set(xlim=xlim, ylim=ylim, zlim=zlim)
    ax.set_box_aspect(view.high - view.low, zoom=1.35)
    ax.set_axis_off()
    for artist in ax.collections:
        artist.set_clip_on(False)  # 3-D axes are square, and a scene is usually wider
    return ax


def _eye_axes(turn: float, tilt: float) -> np.ndarray:
    """Return three unit rows: to the right in the picture, up in it, and towards the eye."""
    return Rotation.from_euler("xy", [-tilt, turn], degrees=True).as_matrix().T


def _draw_solids(ax: Any, meshes: list[tuple[Part, Mesh]], axes: np.ndarray) -> list[ConvexHull]:
    """Draw and number the solids, and return the opaque ones in the eye's `axes`."""
    # A mere bounding box would hide the shape inside it.
    opaque = {part: mesh for part, mesh in meshes if part.shape in SHAPES}
    hulls = {
        part: ConvexHull(m.vertices @ axes.T, qhull_options="QJ") for part, m in opaque.items()
    }
    for layer, k in enumerate(back_to_front(list(hulls.values())), start=1):
        part = list(opaque)[k]
        _draw_faces(ax, part, opaque[part], axes[2], layer)
        _draw_edges(ax, opaque[part], axes[2], layer + 0.5)
    for part, mesh in meshes:
        if part not in opaque:
            _draw_edges(ax, mesh, axes[2], POINTS_LAYER)
        # The number goes on the solid's middle or, if another hides that, on a piece that shows.
        middle = mesh.vertices.mean(axis=0)
        places = np.vstack([middle, (middle + 2 * mesh.vertices) / 3])
        others = [hull for other, hull in hulls.items() if other is not part]
        for place in places[is_visible(places @ axes.T, others)][:1]:
            _number(ax, place, part.id, POINTS_LAYER + 1)
    return list(hulls.values())


def _draw_faces(ax: Any, part: Part, mesh: Mesh, to_eye: np.ndarray, layer: int) -> None:
    """Draw the faces that an eye sees, pale so that points show on them."""
    normals = trimesh.Trimesh(*mesh, process=False).face_normals
    seen = normals @ to_eye > 0
    light = 0.8 + 0.12 * normals[seen] @ to_eye + 0.08 * normals[seen, 1]
    paints = np.outer(light, 0.55 + 0.45 * np.array(to_rgb(shape_color(part.shape))))
    faces = mesh.vertices[mesh.triangles[seen]]
    # Without antialiasing, nothing shows through the seams between triangles.
    look: dict[str, Any] = {"linewidths": 0, "antialiaseds": False, "zorder": layer}
    ax.add_collection3d(Poly3DCollection(faces, facecolors=paints, **look))


def _draw_edges(ax: Any, mesh: Mesh, to_eye: np.ndarray, layer: float) -> None:
    ends = _outline(mesh, EYE_DISTANCE * to_eye)
    ax.add_collection3d(Line3DCollection(ends, colors="0.1", linewidths=0.5, zorder=layer))


def _draw_grid(ax: Any, low: np.ndarray, high: np.ndarray) -> float:
    """Draw a level grid on the support, or else below everything, and return its spacing."""
    step = np.diff(MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(0, np.max(high - low)))[0]
    xs, zs = (np.arange(low[k], high[k] + step / 2, step) for k in (0, 2))
    y = 0 if np.all((low < 0) & (high > 0)) else low[1]  # the origin is on the support
    lines = [[(x, y, zs[0]), (x, y, zs[-1])] for x in xs]
    lines += [[(xs[0], y, z), (xs[-1], y, z)] for z in zs]
    ax.add_collection3d(Line3DCollection(lines, colors="0.75", linewidths=0.5, zorder=0))
    return step


def _number(ax: Any, place: Any, number: int, zorder: int = 3) -> None:
    label = ax.text(*place, str(number), c="w", size=8, ha="center", va="center", zorder=zorder)
    label.set_path_effects([withStroke(linewidth=1.5, foreground="black")])


def _outline(mesh: Mesh, eye: np.ndarray) -> np.ndarray:
    """The ends, (n, 2, 3), of the edges that an eye sees on a convex solid: its rim and creases."""
    solid = trimesh.Trimesh(*mesh, process=False)
    faces_eye = np.sum(solid.face_normals * (eye - solid.triangles[:, 0]), axis=1) > 0
    seen_faces = faces_eye[solid.face_adjacency].sum(axis=1)
    drawn = (seen_faces == 1) | ((seen_faces == 2) & (solid.face_adjacency_angles > CREASE))
    return mesh.vertices[solid.face_adjacency_edges[drawn]]


def _draw_outlines(ax: Axes, image: RangeImage, scene: SceneModel) -> None:
    seen = np.argwhere(np.isfinite(image.depth))
    seen = np.random.default_rng(0).choice(seen, min(len(seen), 1000), replace=False)
    # A range image does not keep its camera, but its own points and pixels give the lens back.
    lens = np.linalg.lstsq(_lens_terms(image.points[*seen.T]), seen)[0]
    for part in scene.parts:
        if part.solid is not None:
            ends = _outline(part.solid.mesh(SIDES), eye=np.zeros(3))
            steps = np.linspace(ends[:, 0], ends[:, 1], 9)  # a lens bends straight edges
            pieces = np.stack([steps[:-1], steps[1:]], axis=2).reshape(-1, 2, 3)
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
