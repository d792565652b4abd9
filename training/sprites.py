"""Painted objects for the cut-out's training: cups, fruit, boxes, animals, tools and jumbles."""

import functools
import string

import numpy as np
import trimesh
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation
from trimesh import Trimesh

from geon_lab.geometry.solids import Mesh
from geon_lab.simulation.raycast import RayCaster
from geon_lab.simulation.shading import look

SIDE = 160  # pixels; a sprite is rendered at this size and then cropped to its outline
DISTANCE = 1000  # to the camera: so far that there is no perspective
BALL = trimesh.creation.icosphere(3)


def random_color(rng: np.random.Generator) -> np.ndarray:
    """Return an RGB colour from 0 to 1. Whites, greys and blacks are as common as in a home."""
    kind = rng.choice(["white", "black", "grey", "warm", "any"], p=[0.17, 0.1, 0.1, 0.2, 0.43])
    if kind == "any":
        return rng.random(3) ** rng.uniform(0.5, 2)
    if kind == "warm":  # wood, fur, card and fruit
        return rng.uniform(0.3, 1) * np.cumprod([1, *rng.uniform(0.55, 0.95, 2)])
    level = rng.uniform(*{"white": (0.8, 1), "black": (0.02, 0.2), "grey": (0.2, 0.8)}[kind])
    return (level * rng.normal(1, 0.03, 3)).clip(0, 1)


def noise(rng: np.random.Generator, side: int, cells: tuple[float, float]) -> np.ndarray:
    """Return a smooth random square with about this many bumps across and down."""
    coarse = rng.standard_normal((int(cells[1]) + 1, int(cells[0]) + 1), np.float32)
    return np.asarray(Image.fromarray(coarse).resize((side, side), Image.Resampling.BICUBIC))


def painted_sprites(rng: np.random.Generator, count: int) -> list[Image.Image]:
    """Render one random object, and return it as RGBA pictures, painted in ``count`` ways."""
    makers = (_fruit, _vehicle, _tool, *2 * (_vessel, _box, _animal), *3 * (_jumble,))
    parts, normals, heights = _render(makers[rng.integers(len(makers))](rng), rng)
    sprites = []
    for _ in range(count):
        colors = _paint(parts, normals, heights, rng)
        alpha = (parts >= 0)[..., None]
        sprite = Image.fromarray(np.uint8(255 * np.dstack([colors.clip(0, 1), alpha])))
        sprites.append(sprite.crop(sprite.getbbox()))
    return sprites


# Each maker returns an object's parts, with z up.


def _ellipsoid(center: object, radii: object) -> Trimesh:
    return Trimesh(BALL.vertices * radii + center, BALL.faces, process=False)


def _rod(start: object, end: object, radius: float) -> Trimesh:
    return trimesh.creation.cylinder(radius, segment=[start, end], sections=12)


def _block(center: object, edges: object) -> Trimesh:
    return trimesh.creation.box(edges).apply_translation(center)


def _vessel(rng: np.random.Generator) -> list[Trimesh]:
    n_knots, height = rng.integers(2, 7), rng.uniform(0.6, 4)
    radii = rng.uniform(rng.choice([0.2, 0.6, 0.95]), 1, n_knots)
    z = np.linspace(0, height, 24)
    profile = np.c_[PchipInterpolator(np.linspace(0, height, n_knots), radii)(z), z]
    hollow = profile[:3:-1] * [0.9, 1] if rng.random() < 0.45 else profile[-1:]
    outline = np.vstack([[0, 0], profile, hollow, [0, hollow[-1, 1]]])
    parts = [trimesh.creation.revolve(outline, sections=48)]
    if rng.random() < 0.4:  # a handle
        handle = trimesh.creation.torus(rng.uniform(0.2, 0.36) * height, rng.uniform(0.05, 0.13))
        parts.append(Trimesh(handle.vertices[:, [0, 2, 1]] + [1, 0, height / 2], handle.faces))
    elif rng.random() < 0.4:  # a cap
        parts.append(_rod([0, 0, height], [0, 0, 1.2 * height], rng.uniform(0.3, 1) * radii[-1]))
    return parts


def _fruit(rng: np.random.Generator) -> list[Trimesh]:
    height = rng.uniform(0.7, 1.5)
    body = _ellipsoid(0, [1, rng.uniform(0.8, 1), height])
    body.vertices[:, :2] *= 1 - rng.uniform(-0.1, 0.4) * body.vertices[:, 2:] / height
    tips = rng.normal([0, 0, height + 0.2], 0.15, (rng.integers(4), 3))
    return [body, *(_rod([0, 0, 0.8 * height], tip, rng.uniform(0.02, 0.06)) for tip in tips)]


def _box(rng: np.random.Generator) -> list[Trimesh]:
    return [_block([0, 0, 0], rng.uniform(0.25, 1, 3))]


def _animal(rng: np.random.Generator) -> list[Trimesh]:
    girth, legs, slim = rng.uniform(0.3, 0.6), rng.uniform(0.6, 1.5), rng.uniform(0.05, 0.16)
    head = rng.normal([1.2, 0, 0.6], 0.2)
    hips = [np.array([x, y * girth / 2, 0]) for x in (-0.65, 0.65) for y in (-1, 1)]
    return [
        _ellipsoid(0, [1, 0.8 * girth, girth]),
        _ellipsoid(head, rng.uniform(0.15, 0.45, 3)),
        _rod([0.6, 0, 0], head, girth / 2),
        _rod(head, head + rng.normal([0, 0, 0.4], 0.1), 0.06),
        _rod([-0.9, 0, 0.1], rng.normal([-1.3, 0, -0.3], 0.3), slim * 0.7),
        *(_rod(hip, hip + np.array([rng.normal(0, 0.2), 0, -legs]), slim) for hip in hips),
    ]


def _vehicle(rng: np.random.Generator) -> list[Trimesh]:
    length, height, wheel = rng.uniform(1.6, 2.8), rng.uniform(0.25, 0.6), rng.uniform(0.15, 0.3)
    axles = [(x * length / 3, y) for x in (-1, 1) for y in (-1, 1)]
    return [
        _block([0, 0, 0], [length, 1, height]),
        _ellipsoid(
            [rng.normal(0, 0.2), 0, height / 2], rng.uniform([0.5, 0.4, 0.2], [1, 0.5, 0.5])
        ),
        *(_rod([x, y * 0.3, -height / 2], [x, y * 0.55, -height / 2], wheel) for x, y in axles),
    ]


def _tool(rng: np.random.Generator) -> list[Trimesh]:
    """A pen, a key, a hammer or a ring, lying at any angle."""
    length, turn = rng.uniform(0.1, 5), Rotation.random(rng=rng)
    heads = [
        trimesh.creation.annulus(
            rng.uniform(0.2, 0.8), 1, rng.uniform(0.1, 1), rng.choice([6, 32])
        ),
        _block([0, 0, 0], rng.uniform(0.2, 2, 3)),
    ]
    parts = [heads[rng.integers(2)], _rod([0.8, 0, 0], [0.9 + length, 0, 0], rng.uniform(0.1, 0.3))]
    return [Trimesh(turn.apply(np.array(part.vertices)), part.faces) for part in parts]


def _jumble(rng: np.random.Generator) -> list[Trimesh]:
    parts, place = [], np.zeros(3)
    for _ in range(rng.integers(1, 10)):
        size, step = rng.uniform(0.25, 1, 3), rng.normal([0, 0, 0.3], 0.3)
        match rng.integers(5):
            case 0 | 1:
                parts.append(_block(place, 1.5 * size))
            case 2:
                parts.append(_rod(place - step, place + 2 * step, size[0] / 2))
            case _:
                parts.append(_ellipsoid(place, size))
        place = place + step
    return parts


def _render(parts: list[Trimesh], rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Return each pixel's part (−1 for none), its normal, and its height on the object."""
    view = Rotation.from_euler("zx", [rng.uniform(0, 360), rng.triangular(0, 5, 55) - 90], True)
    turned = [view.apply(np.array(part.vertices)) for part in parts]
    low, high = np.vstack(turned).min(axis=0), np.vstack(turned).max(axis=0)
    caster = RayCaster([Mesh(v, np.array(p.faces)) for v, p in zip(turned, parts, strict=True)])
    steps = np.linspace(-0.5, 0.5, SIDE) * (high - low)[:2].max()
    eye = (low + high) / 2 + [0, 0, DISTANCE]
    surface = look(caster, eye, np.diag([1, 1, -1]), steps / DISTANCE, steps / DISTANCE)
    points = np.dstack(np.meshgrid(steps, -steps, 0)) + (low + high) / 2
    normals, seen = np.zeros(points.shape, np.float32), surface.ids > 0
    points[seen], normals[seen] = surface.points, surface.normals
    heights = np.float32(points @ view.apply([0, 0, 1]) / np.ptp(steps))
    return surface.ids - 1, ndimage.gaussian_filter(normals, (1, 1, 0)), heights


def _paint(
    parts: np.ndarray, normals: np.ndarray, heights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    base = random_color(rng)
    palette = [base if rng.random() < 0.6 else random_color(rng) for _ in range(parts.max() + 1)]
    colors = np.float32(palette)[parts]
    for _ in range(rng.choice([0, 0, 1, 1, 2, 3, 5])):
        ink = _pattern(normals, heights, rng)[..., None]
        colors += ink * (np.float32(random_color(rng)) - colors)
    grain = noise(rng, SIDE, rng.uniform(5, 80, 2)) * rng.choice([0, 0.02, 0.05, 0.12])
    light = np.float32(rng.normal([0, 0.4, 0.9], 0.5))
    facing = (normals @ (light / np.linalg.norm(light))).clip(0)
    ambient = rng.uniform(0.1, 0.95)
    shade = (ambient + (1.05 - ambient) * facing) * (1 + grain)
    gloss = rng.choice([0, 0.2, 0.8]) * np.exp(rng.uniform(15, 100) * (facing - 1))
    return colors * shade[..., None] + np.float32(gloss)[..., None]


def _pattern(normals: np.ndarray, heights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return how much of another colour covers each pixel."""
    match rng.integers(6):
        case 0:  # patches, or a blush
            field = noise(rng, SIDE, rng.uniform(2, 14) * np.ones(2))
            return ((field - rng.uniform(0, 1)) * rng.choice([0.7, 10])).clip(0, 1)
        case 1:  # a band, a lid or a foot
            middle = rng.uniform(heights.min(), heights.max())
            return np.float32(np.abs(heights - middle) < rng.uniform(0.01, 0.25))
        case 2:  # one face
            return np.float32(normals @ rng.normal(size=3) > 0.5)
        case _:
            printed = _printed_sheet(int(rng.integers(300)))
            return np.roll(printed, rng.integers(SIDE, size=2), (0, 1))


@functools.cache
def _printed_sheet(seed: int) -> np.ndarray:
    """Return lettering, labels or a grid."""
    rng, sheet = np.random.default_rng(seed), Image.new("L", (SIDE, SIDE))
    pen, kind, size = ImageDraw.Draw(sheet), rng.integers(4), int(rng.integers(8, 45))
    for x, y in rng.integers(SIDE - 30, size=(rng.integers(1, 9), 2)):
        if kind < 2:
            word = "".join(rng.choice(list(string.ascii_letters), 9))
            pen.text((x - 40, y), word, 255, ImageFont.load_default(size), stroke_width=size // 25)
        elif kind == 2:
            shape = pen.rectangle if rng.random() < 0.7 else pen.ellipse
            shape([x, y, x + rng.integers(8, 70), y + rng.integers(8, 70)], 255)
    for place in range(0, SIDE, size + 8) if kind == 3 else ():
        pen.line([place, 0, place, SIDE, 0, SIDE, 0, place, SIDE, place], 255, 1 + size // 8)
    return np.asarray(sheet.rotate(rng.normal(0, 15), Image.Resampling.BILINEAR), np.float32) / 255
