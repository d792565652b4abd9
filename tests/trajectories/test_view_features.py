import numpy as np
import pytest
from sklearn.decomposition import IncrementalPCA

from geon_lab.trajectories.eigenspace import KLFeatures, unit_energy
from geon_lab.trajectories.framing import frame_object, frame_objects
from geon_lab.trajectories.light_proof.histograms import HistogramFeatures


def test_the_object_fills_the_frame_wherever_it_was():
    image = np.zeros((300, 1400), np.uint8)
    image[20:120, 500:700] = 200
    image[250:254, 30:34] = 255  # a speck
    rows, columns = np.nonzero(frame_object(image)[..., 0])
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == (0, 127, 32, 95)


def test_the_uncut_frame_keeps_the_background_and_a_tight_photograph(toy):
    tight = toy("can", 0, 240, size=128)
    assert np.array_equal(frame_object(tight, uncut=True)[1], tight)
    _, uncut = frame_object(np.pad(tight, [(300, 60), (60, 90), (0, 0)], "edge"), uncut=True)
    rows = np.flatnonzero((uncut < 200).any(axis=(1, 2)))
    assert uncut[0, 0, 0] == 240 and (rows[0], rows[-1]) == pytest.approx((21, 106), abs=1)


def test_background_and_encoding_do_not_matter(toy):
    image = toy("mug", 30)
    alpha = np.where(image.any(axis=2), 255, 0).astype(np.uint8)
    light = toy("mug", 30, background=240)
    for same in (light, image / 255, image.astype(int), np.dstack([light, alpha])):
        assert np.abs(frame_object(same).astype(int) - frame_object(image)).max() <= 1


def test_a_black_object_on_white_shows():
    image = np.full((40, 40), 255, np.uint8)
    image[10:30, 10:30] = 0
    assert frame_object(image).min() > 0


@pytest.mark.parametrize(
    "image",
    [
        np.zeros((0, 0), np.uint8),
        np.full((50, 50), 200, np.uint8),
        np.random.default_rng(0).normal(30, 4, (200, 200)).astype(np.uint8),
        np.full((50, 50), np.nan),
        np.full((50, 50), 4000, np.uint16),
        "cup.jpg",
    ],
)
def test_what_is_not_a_picture_of_an_object_is_refused(image):
    with pytest.raises(ValueError, match=r"empty|pixels"):
        frame_object(image)


def test_histograms_ignore_exposure_and_size_but_not_angle(toy):
    images = [toy("mug", 0), (toy("mug", 0) * 0.6).astype(np.uint8), toy("mug", 0, size=90)]
    first, *same, turned = HistogramFeatures().transform(frame_objects([*images, toy("mug", 60)]))
    assert np.linalg.norm(first - same, axis=1).max() < 0.6 * np.linalg.norm(first - turned)


def test_the_eigenspace_update_is_incremental_pca(views):
    old, new = frame_objects(views(["mug"])[0]), frame_objects(views(["can"])[0])
    ours = KLFeatures(5).fit(old)
    theirs = IncrementalPCA(5).partial_fit(unit_energy(old))
    remembered = theirs.inverse_transform(theirs.transform(unit_energy(old)))
    carried = ours.update(new, ours.transform(old))
    theirs.partial_fit(unit_energy(new))
    assert ours.explained_variance_ratio_ == pytest.approx(theirs.explained_variance_ratio_, 0.01)
    assert np.abs(carried) == pytest.approx(np.abs(theirs.transform(remembered)), abs=1e-3)


def test_the_eigenspace_grows_from_few_views(views):
    eigenspace = KLFeatures(10).fit(frame_objects(views(["mug"], 90)[0]))
    assert len(eigenspace.components_) == 3
    eigenspace.update(frame_objects(views(["can"])[0]), np.zeros((0, 3)))
    assert eigenspace.components_ @ eigenspace.components_.T == pytest.approx(np.eye(10), abs=1e-3)
