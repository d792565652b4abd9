"""Any stage works with any other."""

from functools import cache

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler

import geon_lab as gl
from geon_lab.networks.autoencoder import SparseAutoencoder
from geon_lab.networks.classifier import PatchClassifier
from geon_lab.primitives.patches import ScaledPatches
from geon_lab.primitives.regions import RegionGrowing
from geon_lab.primitives.smoothing import KernelSmoother
from geon_lab.primitives.solid_fitting.context_patches import ContextPatches
from geon_lab.primitives.solid_fitting.grouping import SolidGrouping
from geon_lab.primitives.solid_fitting.patch_network import PatchNetwork
from geon_lab.simulation.scenes import simulate, wall

PATCHES = {"scaled": ScaledPatches(stride=3, density=0.2), "context": ContextPatches()}
FEATURES = {
    "none": None,
    "pca": PCA(12, random_state=0),
    "sparse": SparseAutoencoder(12, max_iter=60, random_state=0),
    "smoothmax": gl.SmoothmaxAutoencoder(3, max_iter=20, max_patches=200, random_state=0),
}
CLASSIFIERS = {
    "published": PatchClassifier(n_hidden=8, max_iter=40, random_state=0),
    "network": PatchNetwork(hidden=(32,), rounds=2, least_steps=1500),
    "logistic": LogisticRegression(C=100, max_iter=2000),
}
SMOOTHERS = {"raw": None, "kernel": KernelSmoother(tau=0.3, sigma=2)}
GROUPINGS = {"regions": RegionGrowing(), "solids": SolidGrouping()}
WINDOW = np.s_[32:112, 48:128]


@cache
def ball(x, seed):
    truth = simulate([gl.Sphere(np.array([x, 0, 0.8]), 0.07)], [wall(1.1)], rng=seed)
    return truth.image.crop(*WINDOW), truth.part_map[WINDOW]


def first_hundred(rows):
    return rows[:, :100]


@cache
def fitted(patches, features, classifier):
    images, part_maps = zip(*(ball(x, 0) for x in (-0.05, 0, 0.05)), strict=True)
    encoder = FEATURES[features]
    if patches == "context" and features in ("sparse", "smoothmax"):  # they want 10 × 10, in 0–1
        encoder = make_pipeline(
            FunctionTransformer(first_hundred), MinMaxScaler(clip=True), encoder
        )
    recognizer = gl.PrimitiveRecognizer(PATCHES[patches], encoder, CLASSIFIERS[classifier])
    return recognizer.fit(images, part_maps, [{1: "sphere"}] * 3)


@pytest.mark.parametrize("grouping", GROUPINGS)
@pytest.mark.parametrize("smoother", SMOOTHERS)
@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("patches", PATCHES)
def test_every_combination_finds_a_ball_at_the_border(
    patches, features, classifier, smoother, grouping
):
    recognizer = fitted(patches, features, classifier)
    recognizer.set_params(smoother=SMOOTHERS[smoother], grouping=GROUPINGS[grouping])
    image, truth = ball(0.065, 1)
    assert truth[:, -1].any()
    scene = recognizer.find(image)
    assert scene.parts[0].shape == "sphere"
    found = scene.part_map == 1
    assert np.sum(found & (truth > 0)) > 0.5 * np.sum(found | (truth > 0))
    nothing = image.where(np.zeros(image.shape, bool))
    assert not recognizer.find(nothing).parts


def test_an_autoencoder_refuses_rows_that_are_not_its_squares():
    image, part_map = ball(0, 0)
    recognizer = gl.PrimitiveRecognizer(ContextPatches(), FEATURES["smoothmax"])
    with pytest.raises(ValueError, match=r"100 values, but these rows have"):
        recognizer.fit([image], [part_map], [{1: "sphere"}])
