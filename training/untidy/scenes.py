"""Scenes as untidy as real frames: on tables, floors and cloth, in totes and on shelves."""

import numpy as np
from numpy.random import Generator

from geon_lab.geometry.camera import Camera
from geon_lab.geometry.range_image import RangeImage
from geon_lab.geometry.solids import Mesh
from geon_lab.simulation.draws import any_turn, log_uniform, turn
from geon_lab.simulation.meshes import placed, slab
from geon_lab.simulation.raycast import render
from geon_lab.simulation.scenes import SimulatedScene
from geon_lab.simulation.tabletop import viewpoint
from untidy import furniture, household
from untidy.faults import measure_untidily
from untidy.meshes import folded_sheet
from untidy.pile import Pile, thing_moved

WIDTH, HEIGHT = 320, 240  # pixels: a 640×480 frame as the solid fitter sees it
SETTINGS = {"table": 0.46, "floor": 0.08, "tote": 0.22, "shelf": 0.13, "cloth": 0.04, "room": 0.07}
BUILT_SHARE = 0.3  # of the tables, on which a built object stands
MAKERS = {
    household.carton: 0.26,
    household.can: 0.16,
    household.cup: 0.15,
    household.ball: 0.1,
    household.cone: 0.08,
    household.misfit: 0.25,
}


def untidy_scene(rng: Generator | int | None = None, setting: str | None = None) -> SimulatedScene:
    """Draw household things among furniture, seen from any height by a camera with random faults.

    ``setting`` is one of `SETTINGS`, or None for any. What is no primitive has the shape "other".
    """
    rng = np.random.default_rng(rng)
    setting = setting or str(rng.choice(list(SETTINGS), p=list(SETTINGS.values())))
    if setting not in SETTINGS:
        raise ValueError(f"unknown setting {setting!r}: choose from {', '.join(SETTINGS)}")
    focal = log_uniform(190, 400, rng) if rng.random() < 0.8 else rng.uniform(400, 650)
    size = log_uniform(0.065, 0.14, rng) if rng.random() < 0.85 else log_uniform(0.14, 0.4, rng)
    span = log_uniform(*{"tote": (40, 95), "room": (12, 35)}.get(setting, (20, 95)), rng)  # pixels
    if setting == "floor" and rng.random() < 0.35:  # crates and cabinets
        size, span = rng.uniform(0.3, 0.6), rng.uniform(50, 120)
    is_built = setting == "table" and rng.random() < BUILT_SHARE
    if is_built:
        size, span = min(size, 0.25), log_uniform(20, 65, rng)
    distance = float(np.clip(focal * size / span, 0.2 + 1.5 * size, 3.5))
    in_view = distance / focal * np.array([WIDTH, HEIGHT]) / 2
    reach = np.maximum(in_view * rng.uniform(0.5, 1.1, 2), 1.2 * size)
    if setting in ("tote", "shelf"):
        reach = np.minimum(reach, size * rng.uniform(1.3, 3.2, 2))
    things = _things(setting, size, reach, is_built, rng)
    backdrop = _backdrop(setting, size, reach, rng)

    elevation = {"shelf": rng.uniform(0, 25), "tote": rng.uniform(45, 90)}.get(setting)
    if elevation is None:
        elevation = rng.uniform(80, 90) if rng.random() < 0.1 else rng.triangular(3, 35, 85)
    rotation, shift = viewpoint([], distance, elevation, rng.normal(0, 6))
    rotation = rotation @ turn(yaw=rng.normal(0, 0.25 if setting == "shelf" else 0.5))
    shift += rng.normal(0, 0.15, 3) * in_view[1] - rotation[:, 2] * size / (2 - is_built)
    # If a wall stood in the way, draw again.
    scene = _seen(things, backdrop, (rotation, shift), focal, distance, rng)
    return scene or untidy_scene(rng, setting)


def crowd_scene(rng: Generator) -> SimulatedScene:
    """Draw rows of one small thing, such as fruit or tins, which could pass for a bumpy cloth."""
    focal, size = log_uniform(190, 400, rng), log_uniform(0.04, 0.09, rng)
    distance = focal * size / log_uniform(11, 35, rng)  # pixels across a thing
    maker = rng.choice([household.ball, household.can, household.carton], p=[0.5, 0.3, 0.2])
    thing = maker(size, rng)
    corners = thing.mesh.vertices
    stride = np.ptp(corners[:, :2], axis=0) + size * rng.uniform(0.08, 0.6)
    counts = rng.integers(3, [18, 15])  # at most 238, so that an id fits a byte
    places = np.argwhere(rng.random(counts) < rng.uniform(0.8, 1.2)) - (counts - 1) / 2
    places[:, 0] += rng.choice([0, 0.5]) * (places[:, 1].round() % 2)  # staggered rows
    places = places * stride + rng.normal(0, 0.015 * size, places.shape)
    things = [thing_moved(thing, np.eye(3), np.array([*xy, -corners[:, 2].min()])) for xy in places]
    backdrop = _backdrop(rng.choice(["table", "floor", "tote"]), size, counts * stride / 2, rng)
    rotation, shift = viewpoint([], distance, rng.triangular(30, 90, 90), rng.normal(0, 6))
    pose = rotation @ turn(yaw=rng.normal(0, 0.3)), shift
    return _seen(things, backdrop, pose, focal, distance, rng) or crowd_scene(rng)


def _seen(
    things: list[household.Thing],
    backdrop: list[Mesh],
    pose: tuple[np.ndarray, np.ndarray],
    focal: float,
    distance: float,
    rng: Generator,
) -> SimulatedScene | None:
    """Move everything before a faulty camera. Return None if it sees none of the things."""
    rotation, shift = pose
    things = [thing_moved(thing, rotation, shift) for thing in things]
    meshes = [thing.mesh for thing in things] + [placed(m, rotation, shift) for m in backdrop]
    camera = Camera(focal, focal, (WIDTH - 1) / 2, (HEIGHT - 1) / 2, WIDTH, HEIGHT)
    hits = render(meshes, camera)
    if things and not np.isin(hits.ids, range(1, len(things) + 1)).any():
        return None
    depth, ids = measure_untidily(hits, camera, distance, rng)
    image = RangeImage((camera.rays() * depth[..., None]).astype(np.float32))
    return SimulatedScene(image, np.where(ids <= len(things), ids, 0), [t.solid for t in things])


def _things(
    setting: str, size: float, reach: np.ndarray, is_built: bool, rng: Generator
) -> list[household.Thing]:
    pile = Pile(reach, rng)
    for part in household.assembly(size, rng) if is_built else []:
        pile.put(part)
    if is_built and rng.random() < 0.5:
        return pile.things
    for _ in range(rng.poisson({"shelf": 0.9, "tote": 0.15}.get(setting, 0))):
        pile.lean(household.book(size, rng))
    mix = np.array(list(MAKERS.values())) * rng.gamma(2, size=len(MAKERS))
    is_heap = rng.random() < (0.85 if setting == "tote" else 0.1)
    # A delivery is a heap of two or three kinds of carton.
    is_delivery = is_heap and rng.random() < 0.55
    stock = [
        household.carton(size * log_uniform(0.7, 1.3, rng), rng) for _ in range(3 * is_delivery)
    ]
    tilt = rng.choice([0.1, 0.2, 0.35])
    places = 4 * reach.prod() / size**2
    count = min(round(places * (rng.uniform(0.6, 1.9) if is_heap else rng.uniform(0.1, 0.6))), 22)
    if setting in ("room", "cloth") and rng.random() < 0.5:
        count = rng.integers(2)
    first = int(is_built)  # a row or a screen needs a bare table
    for k in range(first, count + (setting in ("table", "floor", "shelf"))):
        maker = list(MAKERS)[rng.choice(len(MAKERS), p=mix / mix.sum())]
        thing = maker(size * log_uniform(0.7, 1.45, rng), rng)
        if stock and rng.random() < 0.9:
            thing = stock[rng.integers(len(stock))]
        flat_tops = [other for other in pile.things if _has_flat_top(other)]
        if k == 0 and not is_heap and rng.random() < 0.35:
            behind = household.carton if rng.random() < 0.7 else household.can
            pile.screen(thing, behind(size * rng.uniform(1.1, 1.8), rng))
        elif rng.random() < (0.3 if k == 0 else 0.1 * is_heap):
            pile.row(thing, int(rng.integers(2, 5 if k == 0 else 3)))
        elif flat_tops and not stock and rng.random() < 0.12:
            pile.stack(thing, flat_tops[rng.integers(len(flat_tops))])
        elif flat_tops and not is_heap and rng.random() < 0.13:
            width = np.ptp(flat_tops[-1].mesh.vertices[:, :2], axis=0).min()
            pile.stack(household.cap(max(width, 0.04), rng), flat_tops[-1], neatly=True)
        elif is_heap and not stock and rng.random() < 0.15:
            pile.scatter(thing_moved(thing, any_turn(rng), np.zeros(3)), tilt=0.3)
        else:
            pile.scatter(
                thing, tilt=float(tilt) if is_heap and rng.random() < 0.8 else 1e-3 * is_heap
            )
    return pile.things


def _has_flat_top(thing: household.Thing) -> bool:
    heights = thing.mesh.vertices[:, 2]
    is_level = np.mean(heights > heights.max() - 0.003) > 0.1
    return is_level and thing.solid.shape in ("box", "cylinder")


def _backdrop(setting: str, size: float, reach: np.ndarray, rng: Generator) -> list[Mesh]:
    if setting == "shelf":
        return furniture.shelves(reach, size * rng.uniform(2.4, 4), rng)
    if setting == "cloth":
        width = reach.max() * rng.uniform(2.5, 5)
        cloth = folded_sheet(width, width / rng.uniform(5, 16), rng)
        return [cloth, *furniture.room(reach, cloth.vertices[:, 2].mean() - size / 2, rng)]
    if setting == "tote":
        under = [slab([0, 0, -0.055], [9, 9, 0.1])] if rng.random() < 0.7 else []
        return [furniture.tote(reach, rng), *under]
    if setting == "table":
        half = np.maximum(reach + log_uniform(0.01, 0.6, rng) * rng.uniform(0.3, 1, 2), 0.17)
        height = rng.uniform(0.3, 0.8)
        surroundings = furniture.room(half, -height, rng) if rng.random() < 0.9 else []
        return [furniture.table(half, height, rng), *surroundings]
    return furniture.room(reach * (0.2 if setting == "room" else 1), 0.0, rng)
