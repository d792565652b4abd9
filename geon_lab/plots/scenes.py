"""Pictures of a scene model: its parts on the image, and its solids among the points."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from geon_lab.geometry.range_image import RangeImage
from geon_lab.geometry.solids import Box
from geon_lab.plots.style import DEPTH_COLORMAP, PALETTE, SHAPE_COLORS
from geon_lab.primitives.scene_model import SceneModel

_CENTERED: dict[str, Any] = {"ha": "center", "va": "center"}


def overview(image: RangeImage, scene: SceneModel) -> Figure:
    """Return the depth, the named parts and the fitted solids, side by side."""
    fig = Figure(figsize=(12, 3.8), dpi=110)
    left, middle = fig.add_axes((0.01, 0.22, 0.31, 0.7)), fig.add_axes((0.34, 0.22, 0.31, 0.7))
    low, high = _depth_range(image)
    shown = left.imshow(image.depth, DEPTH_COLORMAP, vmin=low, vmax=high, interpolation="nearest")
    bar = fig.add_axes((0.05, 0.15, 0.23, 0.03))
    fig.colorbar(shown, bar, orientation="horizontal", label="depth (m)")
    left.set(title="Range image", xticks=[], yticks=[])
    plot_parts(middle, image, scene, columns=3).set_title("Parts and their confidence")
    plot_solids(fig.add_axes((0.66, 0.22, 0.31, 0.78), projection="3d"), image, scene)
    text = "\n".join(_first(scene.describe() or ["no parts"], 4))
    fig.text(0.82, 0.16, text, ha="center", va="top", size=8, parse_math=False)
    return fig


def plot_parts(ax: Axes, image: RangeImage, scene: SceneModel, columns: int = 2) -> Axes:
    """Paint each part in its shape's colour and number it, with a key of ``columns`` below."""
    low, high = _depth_range(image)
    light = np.nan_to_num(0.85 - 0.45 * np.clip((image.depth - low) / (high - low), 0, 1), nan=1)
    picture = np.repeat(light[..., None], 3, axis=-1)
    for part in scene.parts:
        mask = scene.part_map == part.id
        picture[mask] = (0.3 + 0.8 * light[mask, None]) * to_rgb(_color(part.shape))
        if columns and mask.any():
            pixels = np.argwhere(mask)
            row, column = pixels[np.abs(pixels - pixels.mean(axis=0)).sum(axis=1).argmin()]
            halo = [withStroke(linewidth=1.5, foreground="black")]
            ax.text(column, row, str(part.id), color="w", size=8, path_effects=halo, **_CENTERED)
    if columns and scene.parts:
        names = _first([f"{p.id} {p.shape} {p.confidence:.2f}" for p in scene.parts], 4 * columns)
        swatches = [Patch(color=_color(part.shape)) for part in scene.parts[: len(names)]]
        below: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0)}
        tight: dict[str, Any] = {"handlelength": 0.8, "handletextpad": 0.4, "columnspacing": 0.8}
        key = ax.legend(swatches, names, ncols=columns, fontsize=8, frameon=False, **below, **tight)
        for name in key.get_texts():
            name.set_parse_math(False)
    ids = scene.part_map
    picture[1:, 1:][(ids[1:, 1:] != ids[:-1, 1:]) | (ids[1:, 1:] != ids[1:, :-1])] = 0.1
    ax.imshow(picture.clip(0, 1), interpolation="antialiased")
    ax.set(xticks=[], yticks=[])
    return ax


def plot_solids(
    ax: Any, image: RangeImage, scene: SceneModel, turn: float = 25.0, tilt: float = 10.0
) -> Any:
    """Draw the solids among the points near them, on axes made with ``projection="3d"``.

    ``turn`` and ``tilt`` move the eye to the right of the camera and above it, in degrees.
    """
    upright = [0, 2, 1]  # matplotlib's vertical axis is its third, and ours is y
    meshes = [
        (part.shape, part.solid.mesh() if isinstance(part.solid, Box) else part.solid.mesh(20))
        for part in scene.parts
        if part.solid is not None
    ]
    points = image.points[np.isfinite(image.depth)][:, upright]
    bounds = np.vstack([mesh.vertices[:, upright] for _, mesh in meshes] or [points])
    low, high = (bounds.min(axis=0), bounds.max(axis=0)) if len(bounds) else np.zeros((2, 3))
    margin = 0.01 + 0.15 * np.max(high - low)
    low, high = low - margin, high + margin
    points = points[np.all((points > low) & (points < high), axis=1)]
    points = points[np.random.default_rng(0).permutation(len(points))[:3000]]
    ax.computed_zorder = False  # or all the points would go before or behind all the solids
    ax.plot(*points.T, ".", color="0.2", markersize=0.7, alpha=0.6)
    if meshes:
        faces = np.vstack([mesh.vertices[:, upright][mesh.triangles] for _, mesh in meshes])
        colors = [_color(shape) for shape, mesh in meshes for _ in mesh.triangles]
        solids = Poly3DCollection(faces, facecolors=colors, shade=True, alpha=0.55, linewidths=0)
        ax.add_collection3d(solids)
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), zlim=(high[2], low[2]))
    ax.set(xlabel="x (m)", ylabel="z (m)", zlabel="y (m)")
    ax.set_box_aspect(high - low, zoom=0.9)
    ax.locator_params(nbins=3)
    ax.tick_params(labelsize=8, pad=0)
    ax.view_init(elev=tilt, azim=turn - 90)
    return ax


def _first(lines: list[str], most: int) -> list[str]:
    return (
        lines if len(lines) <= most else [*lines[: most - 1], f"and {len(lines) - most + 1} more"]
    )


def _color(shape: str) -> str:
    return SHAPE_COLORS.get(shape, PALETTE[5])


def _depth_range(image: RangeImage) -> tuple[float, float]:
    """The depths between which nearly all pixels lie, so that a stray few do not set the scale."""
    measured = image.depth[np.isfinite(image.depth)]
    low, high = np.percentile(measured, [1, 99]) if measured.size else (0.0, 1.0)
    return float(low), float(max(high, low + 1e-3))
