from pathlib import Path

import numpy as np

from geon_lab.geometry.camera import Camera
from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.recognizer import PrimitiveRecognizer


def test_published_stages_saved_in_format_1_still_give_the_same_scores():
    recognizer = PrimitiveRecognizer.load(Path(__file__).with_name("published_format_1.npz"))
    depth = np.full((40, 40), 1.3)
    depth[12:28, 12:28] = 1 + 0.002 * np.arange(16)
    image = RangeImage.from_depth(depth, Camera(250, 250, 20, 20))
    np.testing.assert_allclose(
        recognizer.score_patches(image, np.array([[5, 5], [20, 20]])),
        [[0.495, 0.65, 0.657, 0.605], [0.0, 0.851, 0.747, 0.825]],
        atol=2e-3,
    )


def test_the_published_stages_have_no_bent_scale_boost_or_thinning():
    published = PrimitiveRecognizer.as_published()
    assert published.patches.half_depth is None and published.patches.empty_stride == 1
    assert published.classifier.boost is None and published.classifier.n_hidden is None


def test_a_recogniser_of_format_1_can_be_saved_again(tmp_path):
    old = PrimitiveRecognizer.load(Path(__file__).with_name("published_format_1.npz"))
    old.save(tmp_path / "again.npz")
    depth = np.random.default_rng(0).uniform(1, 1.1, (20, 20))
    image, centers = RangeImage.from_depth(depth, Camera(250, 250, 10, 10)), np.array([[9, 9]])
    again = PrimitiveRecognizer.load(tmp_path / "again.npz")
    assert np.array_equal(again.score_patches(image, centers), old.score_patches(image, centers))
