import numpy as np
import pytest

from geon_lab.trajectories.recognizer import ViewRecognizer


def draw_toy(kind, angle, background=0, size=64):
    """A coloured body with marks that circle it. A "plain" one has none, and a "twin" is a "mug"
    with one more mark, which shows only from behind."""
    y, x = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]
    color, width, marks = {
        "mug": ((200, 60, 50), 0.6, [(0, -0.4), (100, 0.0), (230, 0.4)]),
        "twin": ((200, 60, 50), 0.6, [(0, -0.4), (100, 0.0), (230, 0.4), (180, -0.4)]),
        "can": ((60, 90, 200), 0.45, [(40, 0.4), (150, -0.4), (280, 0.0)]),
        "jar": ((70, 180, 80), 0.75, [(10, 0.0), (120, 0.4), (250, -0.4)]),
        "plain": ((170, 170, 60), 0.5, []),
    }[kind]
    shade = np.ones((size, size))
    for place, height in marks:
        turn = np.radians(angle + place)
        spot = np.exp(-((x - 0.7 * width * np.sin(turn)) ** 2 + (y - height) ** 2) / 0.04)
        shade -= 0.7 * spot * max(np.cos(turn), 0) ** 0.5
    body = (np.abs(x) < width) & (np.abs(y) < 0.8)
    return np.where(body[..., None], shade.clip(0.2)[..., None] * color, background).astype("uint8")


def toy_views(kinds, step=20, **options):
    poses = [(kind, angle) for kind in kinds for angle in range(0, 360, step)]
    return [draw_toy(*pose, **options) for pose in poses], *map(list, zip(*poses, strict=True))


@pytest.fixture(scope="session")
def toy():
    return draw_toy


@pytest.fixture(scope="session")
def views():
    return toy_views


@pytest.fixture(scope="session", params=[ViewRecognizer, ViewRecognizer.as_published])
def fitted(request):
    return request.param().fit(*toy_views(["mug", "twin", "can", "plain"]))
