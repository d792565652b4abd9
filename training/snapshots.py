"""Simulated snapshots for the cut-out's training: a sprite among all that a room adds to it."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from sprites import noise, random_color

from geon_lab.trajectories.cutout.network import SIDE

Y, X = np.float32(np.mgrid[:SIDE, :SIDE])
BILINEAR = Image.Resampling.BILINEAR
FIXED_CAMERA_SHARE, EMPTY_SHARE = 0.22, 0.03


class Snapshot(NamedTuple):
    """A picture, its true mask, and for a fixed camera the usual picture and its variation."""

    pixels: np.ndarray
    mask: np.ndarray
    usual: np.ndarray | None
    variation: np.ndarray | None


def random_snapshot(sprites: list[Image.Image], rng: np.random.Generator) -> Snapshot:
    """Compose one snapshot. Colours are held as three planes, from 0 to 1, until the camera."""
    sprite = sprites[rng.integers(len(sprites))]
    fixed, is_tight = rng.random() < FIXED_CAMERA_SHARE, rng.random() < 0.28
    size = rng.uniform(0.12, 0.4) if rng.random() < 0.15 else rng.uniform(0.4, 0.92)
    size = rng.uniform(0.94, 1.03) if is_tight and not fixed else size
    colors, alpha, box = _placed(sprite, size, rng.normal(0.5, abs(1 - size) / 6, 2), rng)
    backdrop = _backdrop(box, rng.random() < (0.55 if is_tight else 0.18), rng)
    if rng.random() < 0.12:  # an object of nearly the backdrop's colour, such as white on white
        match = backdrop[:, SIDE // 2, SIDE // 2, None, None] * np.float32(rng.uniform(0.75, 1.1))
        colors = match * (0.6 + 0.4 * colors.mean(axis=0) / max(colors.max(), 0.05))
    if rng.random() < (0.75 if fixed else 0.03 if is_tight else 0.17):
        backdrop = _cluttered(backdrop, sprites, rng, everywhere=fixed and rng.random() < 0.6)
    if rng.random() < EMPTY_SHARE:
        alpha = 0 * alpha
    scene = _over(_shadowed(backdrop, colors, alpha, box, rng), colors, alpha)
    if rng.random() < 0.15:
        skin, finger = _finger(rng)
        scene, alpha = _over(scene, skin, finger), alpha * (1 - finger)
    light = _light(rng)
    pixels = _camera(scene * light, rng)
    if not fixed:
        return Snapshot(pixels, alpha, None, None)
    usual, variation = _usual_picture(backdrop, colors, alpha, rng)
    return Snapshot(pixels, alpha, _camera(usual * light, rng), variation)


def _over(under: np.ndarray, colors: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return under + alpha * (colors - under)


def _ink(color: np.ndarray) -> np.ndarray:
    return np.float32(color)[:, None, None]


def _blurred(alpha: np.ndarray, radius: float) -> np.ndarray:
    picture = Image.fromarray(np.uint8(255 * alpha)).filter(ImageFilter.GaussianBlur(radius))
    return np.asarray(picture, np.float32) / 255


def _placed(
    sprite: Image.Image, size: float, center: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, tuple[int, ...]]:
    """Return the sprite's colours and opacity in the picture, and its box."""
    if rng.random() < 0.2:
        sprite = sprite.rotate(rng.normal(0, 10), BILINEAR, expand=True)
        sprite = sprite.crop(sprite.getbbox())
    shape = np.array(sprite.size) * np.exp(rng.normal(0, 0.15, 2))
    width, height = np.maximum(shape / shape.max() * size * SIDE, 6).astype(int).tolist()
    left, top = int(center[0] * SIDE - width / 2), int(center[1] * SIDE - height / 2)
    canvas = Image.new("RGBA", (SIDE, SIDE))
    canvas.paste(sprite.resize((width, height), BILINEAR), (left, top))
    planes = np.ascontiguousarray(np.moveaxis(np.asarray(canvas), 2, 0), np.float32) / 255
    return planes[:3], planes[3], (left, top, left + width, top + height)


def _surface(color: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return paper, cloth with folds, a rough surface or wood."""
    if rng.random() < 0.45:
        return _ink(color) + 0 * X
    cells = [rng.uniform(2, 9, 2), rng.uniform(20, 100, 2), rng.uniform([1, 15], [6, 70])]
    field = noise(rng, SIDE, cells[rng.integers(3)][:: rng.choice([1, 1, -1])])
    if rng.random() < 0.4:
        slant = (1, rng.normal(0, 0.2), 0, rng.normal(0, 0.5), 1, 0)
        slanted = Image.fromarray(np.pad(field, (0, SIDE), "reflect"))
        field = np.asarray(slanted.transform((SIDE, SIDE), Image.AFFINE, slant, BILINEAR))
    return _ink(color) * (1 + _ink(rng.uniform(0.7, 1.3, 3) * rng.exponential(0.05)) * field)


def _ellipse(x: float, y: float, across: float, down: float) -> np.ndarray:
    radius = np.hypot((X - float(x)) / float(across), (Y - float(y)) / float(down))
    return ((1 - radius) * float(min(across, down)) + 0.5).clip(0, 1)


def _backdrop(box: tuple[int, ...], is_seamless: bool, rng: np.random.Generator) -> np.ndarray:
    left, top, right, bottom = box
    base = rng.uniform(0, 0.15) * rng.normal(1, 0.04, 3)  # a black cloth
    if rng.random() > (0.45 if is_seamless else 0.15):
        base = random_color(rng)
    if is_seamless:
        return _ink(base) + 0 * X

    def another() -> np.ndarray:
        alike = (base * rng.uniform(0.55, 1.5) * rng.normal(1, 0.05, 3)).clip(0, 1)
        return _surface(alike if rng.random() < 0.55 else random_color(rng), rng)

    picture = _surface(base, rng)
    for share, tilt in ((0.12, np.pi / 2), (0.55, 0), (0.15, 0)):  # a wall's corner; tables' edges
        if rng.random() < share:
            angle = tilt + rng.normal(0, rng.choice([0.01, 0.08, 0.5]))
            across, down = X - SIDE / 2, Y - SIDE / 2
            beyond = float(np.cos(angle)) * down + float(np.sin(angle)) * across
            beyond = beyond - rng.uniform(-35, 58) - rng.choice([0, 0.002]).item() * across**2
            picture = _over(
                picture, another(), (beyond / rng.choice([1, 1, 3, 12]).item()).clip(0, 1)
            )
            if rng.random() < 0.25:
                picture *= 1 - rng.uniform(-0.3, 0.7) * (np.abs(beyond) < rng.uniform(0.6, 4))
    if rng.random() < 0.3:  # a turntable, with its shadow and its rim
        across = max(right - left, 0.6 * (bottom - top)) * rng.uniform(0.65, 2.3)
        down, rim = across * rng.uniform(0.08, 0.6), rng.uniform(1, 10)
        x, y = (left + right) / 2 + rng.normal(0, 3), bottom - rng.uniform(0, 0.5) * down
        picture *= 1 - rng.uniform(0, 0.6) * _blurred(_ellipse(x, y + 2 * rim, across, down), 2)
        face = another()
        picture = _over(picture, face * rng.uniform(0.2, 1), _ellipse(x, y + rim, across, down))
        picture = _over(picture, face, _ellipse(x, y, across, down))
    elif rng.random() < 0.1:  # a sheet behind the object, or the margin of a turned picture
        sheet, grow = Image.new("L", (SIDE, SIDE)), rng.uniform(0, 25, 4) * [-1, -1, 1, 1]
        ImageDraw.Draw(sheet).rectangle((box + grow).tolist(), 255)
        inside = np.asarray(sheet.rotate(rng.normal(0, 5), BILINEAR), np.float32) / 255
        picture *= 1 - (1 - inside) * rng.uniform(0, 1 if base.max() < 0.2 else 0.2)
    if rng.random() < 0.15:  # dark patches that come in from the edge
        for x in rng.uniform(0, SIDE, rng.integers(1, 3)):
            patch = _ellipse(x, SIDE, rng.uniform(10, 45), rng.uniform(5, 22))
            picture *= 1 - rng.uniform(0.2, 0.7) * _blurred(patch, rng.uniform(1, 5))
    return picture


def _cluttered(
    picture: np.ndarray, sprites: list[Image.Image], rng: np.random.Generator, everywhere: bool
) -> np.ndarray:
    """Add other things and furniture, at the edges of the picture or all over it."""
    canvas = Image.new("RGBA", (SIDE, SIDE))
    for _ in range(rng.integers(8, 40) if everywhere else rng.integers(1, 8)):
        place, size = rng.uniform(0, SIDE, 2), rng.uniform(8, 60, 2)
        if not everywhere:
            place[rng.integers(2)] = rng.choice([0, 0, SIDE]) + rng.normal(0, 5)
        if rng.random() < 0.5:
            thing = sprites[rng.integers(len(sprites))].resize(size.astype(int).tolist(), BILINEAR)
            canvas.alpha_composite(thing, (place - size / 2).astype(int).tolist())
        else:
            corners = place + size * [[-1, -1], [1, -1], [1, 1], [-1, 1]] * rng.uniform(0.05, 1, 2)
            corners[:, 1] += rng.normal(0, 0.3) * (corners[:, 0] - place[0])
            color = tuple(np.uint8(255 * random_color(rng)).tolist())
            ImageDraw.Draw(canvas).polygon(corners.ravel().tolist(), color)
    planes = np.moveaxis(np.asarray(canvas), 2, 0).astype(np.float32) / 255
    return _over(picture, planes[:3], planes[3])


def _shadowed(
    picture: np.ndarray,
    colors: np.ndarray,
    alpha: np.ndarray,
    box: tuple[int, ...],
    rng: np.random.Generator,
) -> np.ndarray:
    """Add the object's shadows on the wall, along the table and under it, and its reflection."""
    left, top, right, bottom = box
    size, outline = max(right - left, bottom - top), Image.fromarray(alpha)
    foot = bottom - rng.uniform(0, 0.12) * size
    shear, squash = rng.normal(0, 2), rng.choice([-1, 1, 1]) * rng.uniform(1.5, 6)
    shifts = rng.normal([0, -0.04], 0.08) * size
    on_wall = (1, 0, shifts[0], 0, 1, shifts[1])
    on_table = (1, shear, -shear * foot, 0, squash, foot * (1 - squash))
    shadows = [
        np.asarray(outline.transform(outline.size, Image.AFFINE, mapping, BILINEAR))
        for mapping in (on_wall, on_table)
        if rng.random() < 0.33
    ]
    if rng.random() < 0.35 and alpha.any():
        x = (left + right) / 2 + rng.normal(0, 0.1) * size
        across = (right - left) * rng.uniform(0.35, 0.8)
        shadows.append(_ellipse(x, foot, across, size * rng.uniform(0.03, 0.15)))
    for shadow in shadows:
        depth = _ink(rng.uniform(0.1, 0.65) * rng.normal(1, 0.06, 3))
        picture = picture * (1 - depth * _blurred(shadow, rng.uniform(0.5, 2.5) ** 2))
    if rng.random() < 0.1:
        mirrored = np.clip(2 * int(foot) - np.arange(SIDE), 0, SIDE - 1)
        fading = rng.uniform(0.05, 0.3) * np.exp(-np.abs(Y - foot) / 25) * (foot < Y)
        picture = _over(picture, colors[:, mirrored], alpha[mirrored] * fading)
    return picture


def _finger(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return the colours and opacity of a fingertip that reaches in from an edge."""
    radius, reach = rng.uniform(5, 17), rng.uniform(10, 48)
    across = Y - rng.uniform(10, SIDE - 10) - rng.normal(0, 0.3) * X
    tip = radius * rng.uniform(1, 2.5) if rng.random() < 0.9 else 0.5
    off_axis = np.hypot(across / radius, np.maximum(X - reach + tip, 0) / tip)
    alpha = ((1 - off_axis) * radius / rng.choice([1, 1, 2, 5]).item()).clip(0, 1)
    skin = rng.uniform(0.4, 0.97) * np.cumprod(
        [1, rng.uniform(0.66, 0.84), rng.uniform(0.75, 0.92)]
    )
    colors = _ink(skin) * (1 - rng.choice([0, 0.2, 0.45]).item() * np.minimum(off_axis, 1) ** 2)
    quarters = rng.integers(4)
    return np.rot90(colors, quarters, (1, 2)), np.rot90(alpha, quarters)


def _light(rng: np.random.Generator) -> np.ndarray:
    """Return each pixel's gain: exposure, white balance, a slope and a vignette."""
    x, y = X / SIDE - 0.5, Y / SIDE - 0.5
    slopes = (rng.normal(0, 0.45, 2) * (rng.random() < 0.5)).tolist()
    vignette = rng.uniform(0, 1.3) * (rng.random() < 0.3) * (x**2 + y**2)
    gains = np.exp(rng.normal(0, 0.12) + rng.normal(0, 0.1) * np.array([1, 0, -1.3]))
    return _ink(gains) * np.exp(slopes[0] * x + slopes[1] * y) * (1 - vignette)


def _camera(scene: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.08:
        scene = scene.mean(axis=0) + 0 * scene
    grain = rng.standard_normal((rng.choice([1, 3]), SIDE, SIDE), np.float32)
    scene = (255 * scene + rng.choice([0, 0.5, 1, 2, 5]).item() * grain).clip(0, 255)
    picture = Image.merge("RGB", [Image.fromarray(plane) for plane in np.uint8(scene)])
    if rng.random() < 0.35:
        picture = picture.filter(ImageFilter.GaussianBlur(rng.uniform(0.4, 1.6)))
    if rng.random() < 0.2:
        picture = picture.filter(ImageFilter.UnsharpMask(rng.uniform(1, 2), 80, 0))
    if rng.random() < 0.4:
        picture.save(file := io.BytesIO(), "JPEG", quality=int(rng.integers(12, 95)))
        picture = Image.open(file)
    return np.asarray(picture)


def _usual_picture(
    backdrop: np.ndarray, colors: np.ndarray, alpha: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Imitate the median of a fixed camera's views, and how far they usually lie from it."""
    mirrored = np.roll(alpha[:, ::-1], 2 * int((alpha * X).sum() / (alpha.sum() + 1)) - SIDE, 1)
    swept = _blurred(np.maximum(alpha, mirrored), rng.uniform(1, 7))
    swept = np.roll(swept, rng.normal(0, [3, 2]).astype(int), (0, 1))
    core = ((swept - rng.uniform(0.4, 0.9)) * 5).clip(0, 1)  # most views have some object here
    own = (colors * alpha).sum(axis=(1, 2)) / (alpha.sum() + 1)
    ghost = _ink(own if rng.random() < 0.5 else random_color(rng))
    if rng.random() < 0.2:  # a lone, plain object hardly changes as it turns
        ghost, core, swept = colors, alpha, swept * 0.2
    usual = _over(backdrop, ghost, core * rng.choice([0.4, 1, 1]).item())
    shift = rng.normal(0, rng.choice([0.2, 1, 4]), 2).round().astype(int)  # the camera is nudged
    nudged = usual[:, np.clip(np.arange(SIDE) + shift[0], 0, SIDE - 1)]
    nudged = nudged[..., np.clip(np.arange(SIDE) + shift[1], 0, SIDE - 1)]
    shaking = _blurred(np.abs(nudged - usual).max(axis=0).clip(0, 1), 1) * rng.uniform(0, 0.7)
    turning = swept * rng.uniform(0.03, 0.25) * (1 + 0.3 * noise(rng, SIDE, (12, 12)))
    return nudged, 255 * (rng.uniform(0, 0.03) + np.maximum(turning, shaking))
