import numpy as np
import onnxruntime
import pytest

from geon_lab.geometry.camera import Camera
from geon_lab.geometry.range_image import RangeImage
from geon_lab.geometry.solids import Box
from geon_lab.libraries import run_network
from geon_lab.primitives.solid_fitting.segmenting import (
    COARSEST,
    KINDS,
    LINKS,
    SHIPPED_SEGMENTER,
    relief_maps,
)
from geon_lab.primitives.solid_fitting.surface import Surface
from geon_lab.simulation.scenes import SimulatedScene
from geon_lab.trajectories.cutout.network import network_input

torch = pytest.importorskip("torch", reason="needs the training extra")
CAMERA = Camera(200, 200, 47.5, 31.5, 96, 64)


def raised_square(rng):
    part_map = np.zeros(CAMERA.shape, int)
    row, column = rng.integers(4, 30, 2)
    part_map[row : row + 24, column : column + 24] = 1
    image = RangeImage.from_depth(1 - 0.05 * part_map, CAMERA)
    return SimulatedScene(image, part_map, [Box(np.zeros(3), np.ones(3))])


def test_a_short_training_finds_a_raised_square_through_onnx():
    from train_segmenter import onnx_from_network, train_segmenter

    rng = np.random.default_rng(0)
    network = train_segmenter(iter(lambda: raised_square(rng), None), steps=120)
    scene = raised_square(rng)
    maps = relief_maps(scene.image.depth, CAMERA.rays(dtype=np.float32), 200.0)
    session = onnxruntime.InferenceSession(onnx_from_network(network, [raised_square(rng)]))
    pixels, nodes = session.run(None, {"relief": maps[None]})
    assert nodes.shape == (1, len(KINDS) + len(LINKS), 16, 24)
    assert np.mean((pixels[0, 0] > 0) == scene.part_map) > 0.95


def test_the_shipped_segmenter_is_read_back_for_more_training():
    from teach_crowds import network_from_onnx, scenes_with_crowds

    crowd = next(scenes_with_crowds([0], seed=0))
    assert len(crowd.solids) > 8
    surface = Surface.from_image(crowd.image, crowd.part_map.size)
    maps = relief_maps(surface.raw, surface.rays, surface.focal, COARSEST)
    read_back = network_from_onnx(SHIPPED_SEGMENTER)(torch.tensor(maps[None]))
    for shipped, again in zip(run_network(SHIPPED_SEGMENTER, maps), read_back, strict=True):
        assert np.corrcoef(shipped.ravel(), again.detach().ravel())[0, 1] > 0.99


def test_a_short_training_cuts_a_disc_out_through_onnx():
    from train_cutout import CutoutNet, onnx_from_network, random_sprites, train_cutout

    torch.manual_seed(0)
    rng, network = np.random.default_rng(0), CutoutNet()
    train_cutout(network, random_sprites(20, rng), 200, rng)
    disc = np.hypot(*np.mgrid[-64:64, -64:64]) < 40
    maps = network_input(np.where(disc[..., None], np.uint8([200, 50, 40]), np.uint8(30)))
    session = onnxruntime.InferenceSession(onnx_from_network(network))
    assert np.mean((session.run(None, {"picture": maps[None]})[0][0, 0] > 0) == disc) > 0.95
