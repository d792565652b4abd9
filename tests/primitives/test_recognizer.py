from copy import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.utils import estimator_checks

import geon_lab as gl
from geon_lab.primitives.solid_fitting.context_patches import ContextPatches
from geon_lab.primitives.solid_fitting.patch_network import PatchNetwork
from geon_lab.simulation.other_shapes import Torus
from geon_lab.simulation.scenes import simulate, suspended_scene, wall

GOLDEN = Path(__file__).parent / "golden"


def ring(seed, axis=None):
    axis = Rotation.random(rng=seed).apply([0, 0, 1]) if axis is None else axis
    return simulate([Torus(np.array([0, 0, 0.8]), 0.09, 0.05, axis)], [wall(1.1)], rng=seed)


@pytest.fixture(scope="module")
def examples():
    scenes = [ring(i) for i in range(15)] + [suspended_scene("sphere", i) for i in range(15)]
    return [s.image for s in scenes], [s.part_map for s in scenes], [s.shapes for s in scenes]


@pytest.fixture(scope="module")
def taught(examples):
    return gl.PrimitiveRecognizer().set_params(classifier__least_steps=600).fit(*examples)


def test_a_new_shape_gets_a_mask_and_an_oriented_box(taught):
    truth = ring(99, axis=np.array([0, 0.6, 0.8]))
    scene = taught.find(truth.image)
    (part,) = scene.parts
    assert part.shape == "torus"
    assert np.sum(scene.part_map != truth.part_map) < 0.15 * truth.part_map.sum()
    assert sorted(part.solid.size)[1:] == pytest.approx([0.18, 0.18], abs=0.025)
    assert abs(part.solid.rotation[:, part.solid.size.argmin()] @ [0, 0.6, 0.8]) > 0.95


def test_a_saved_recognizer_gives_the_same_answers(taught, tmp_path):
    taught.save(tmp_path / "taught.npz")
    image = ring(50).image
    again = gl.PrimitiveRecognizer.load(tmp_path / "taught.npz")
    assert again.find(image).to_json() == taught.find(image).to_json()


@pytest.mark.parametrize("kind", ["1", "3", "3_with_judges"])
def test_a_stored_recognizer_answers_as_it_did_and_again_once_saved_anew(kind, tmp_path):
    """The CSVs are the answers of 0.3.0, whose segmenter drew slightly different outlines.

    If this fails, evidence has changed its meaning: give the new evidence a new name.
    """
    depth = np.array(Image.open(GOLDEN / "still_life.png"))
    image = gl.RangeImage.from_depth(depth, gl.Camera(220, 220, 95.5, 63.5), 0.001)
    stored = GOLDEN / f"recognizer_format_{kind}.npz"
    gl.PrimitiveRecognizer.load(stored).save(tmp_path / "again.npz")
    found, again = (
        gl.PrimitiveRecognizer.load(path).find(image) for path in (stored, tmp_path / "again.npz")
    )
    assert again.to_json() == found.to_json()
    now, then = (
        table[table["confidence"] > 0.6].sort_values("y")
        for table in (found.to_frame(), pd.read_csv(stored.with_suffix(".csv")))
    )
    assert list(now["shape"]) == list(then["shape"])
    metres = ["x", "y", "z", "radius", "height", "edge_1", "edge_2", "edge_3"]
    np.testing.assert_allclose(now[metres].astype(float), then[metres], atol=0.01)
    np.testing.assert_allclose(now["confidence"], then["confidence"], atol=0.15)


def test_any_transformer_and_classifier_can_be_stages(examples):
    stages = {"features": PCA(20, random_state=0), "classifier": LogisticRegression(max_iter=500)}
    recognizer = clone(gl.PrimitiveRecognizer(**stages)).fit(*examples)
    assert recognizer.classifier_.n_features_in_ == 20
    assert recognizer.find(suspended_scene("sphere", 77).image).describe() == ["a sphere"]


def test_bad_training_data_is_named(examples):
    images, part_maps, shapes = (items[:2] for items in examples)
    fit = gl.PrimitiveRecognizer().fit
    with pytest.raises(ValueError, match=r"shapes\[1\]"):
        fit(images, part_maps, [shapes[0], {}])
    with pytest.raises(ValueError, match="image 0 has shape"):
        fit(images, [part_map[1:] for part_map in part_maps], shapes)
    with pytest.raises(ValueError, match="two shapes"):
        fit(images, [0 * part_map for part_map in part_maps], shapes)
    with pytest.raises(ValueError, match="one part map"):
        fit(images, part_maps[:1], shapes)
    with pytest.raises(NotFittedError):
        gl.PrimitiveRecognizer().find(images[0])


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("cylinder", r"shapes\[0\] is 'cylinder'"),
        (np.str_("cylinder"), "each part of image 0"),
        (np.nan, r"shapes\[0\] is nan"),
        (["cylinder"], "no name for part 1"),
        ({1: np.nan}, "no name for part 1"),
        ({1: None}, "no name for part 1"),
        ({1: " "}, "no name for part 1"),
        (["background", np.nan], "no name for part 1"),
    ],
)
def test_what_is_not_a_name_never_becomes_a_class(examples, names, message):
    with pytest.raises(ValueError, match=message):
        gl.PrimitiveRecognizer().fit(examples[0][:4], examples[1][:4], [names] * 4)


@pytest.mark.parametrize("spoil", [lambda m: m / 2, lambda m: np.where(m, m, np.nan)])
def test_a_part_map_holds_whole_numbers(examples, spoil):
    with pytest.raises(ValueError, match="whole numbers"):
        gl.PrimitiveRecognizer().fit(examples[0][:1], [spoil(examples[1][0])], examples[2][:1])


@pytest.mark.parametrize("kind", [bool, float, np.uint8])
@pytest.mark.parametrize("names", [{1: "ring"}, [None, "ring"], np.array(["", "ring"])])
def test_masks_and_names_come_in_many_forms(examples, kind, names):
    recognizer = gl.PrimitiveRecognizer(classifier=LogisticRegression(max_iter=500))
    recognizer.fit(examples[0][:1], [examples[1][0].astype(kind)], [names])
    assert recognizer.classes_.tolist() == ["background", "ring"]


@pytest.mark.parametrize(
    "check",
    [
        "check_parameters_default_constructible",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimator_cloneable",
        "check_estimator_repr",
    ],
)
def test_the_constructor_follows_scikit_learn(check):
    getattr(estimator_checks, check)("PrimitiveRecognizer", gl.PrimitiveRecognizer())


def test_a_default_stage_is_tuned_before_or_after_fitting_and_saved(taught, tmp_path):
    strict = gl.PrimitiveRecognizer().set_params(grouping__least_confidence=2)
    assert clone(strict).get_params()["grouping__least_confidence"] == 2
    assert gl.PrimitiveRecognizer().stage("grouping").least_confidence < 1
    image = ring(50).image
    assert taught.find(image).parts
    assert not copy(taught).set_params(grouping__least_confidence=2).find(image).parts
    taught.save(tmp_path / "taught.npz")
    assert taught.grouping is None
    assert gl.PrimitiveRecognizer.load(tmp_path / "taught.npz").grouping is not None


def test_a_frozen_stage_is_not_trained_again(taught, examples):
    recognizer = gl.PrimitiveRecognizer(classifier=FrozenEstimator(taught.classifier_))
    recognizer.fit(*(items[:1] for items in examples))
    assert recognizer.classes_.tolist() == ["background", "sphere", "torus"]


def test_a_patch_is_the_same_when_the_camera_rolls():
    image = suspended_scene("cone", 3).image
    x, y, z = np.moveaxis(np.rot90(image.points, 2), -1, 0)
    centers = np.array([[70, 90], [60, 80], [20, 30]])
    upright = ContextPatches().extract(image, centers)
    rolled = ContextPatches().extract(gl.RangeImage(np.dstack([-x, -y, z])), (143, 175) - centers)
    assert np.median(np.abs(upright - rolled)) < 1e-4 < upright.std()


@pytest.mark.parametrize("classes", [2, 3])
def test_the_network_learns_what_no_line_separates(classes):
    x = np.random.default_rng(0).uniform(-1, 1, (900, 2))
    y = np.digitize(np.hypot(*x.T), [0.8, 0.5][: classes - 1])
    network = PatchNetwork(hidden=(32, 32), rounds=4).fit(x[:600], y[:600])
    assert network.score(x[600:], y[600:]) > 0.9
    assert network.predict_proba(x).sum(axis=1) == pytest.approx(1)
