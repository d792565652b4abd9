import numpy as np
import pytest
from scipy.spatial import KDTree

from geon_lab.geometry.camera import Camera
from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives import patches


def disc(center, radius, shape=(144, 176)):
    part_map = (np.hypot(*(np.indices(shape).T - center).T) < radius).astype(int)
    return RangeImage.from_depth(1.5 - 0.5 * part_map, Camera(250, 250, 88, 72)), part_map


@pytest.mark.parametrize("size", [1, 5, 10])
def test_patches_and_labels_match_plain_slicing(size):
    rng = np.random.default_rng(size)
    part_map = rng.choice([0, 3, 700], (17, 23), p=[0.9, 0.06, 0.04])
    centers = patches.grid_centers(part_map.shape, size, 1)
    assert len(centers) == (18 - size) * (24 - size)
    cut = [part_map[r : r + size, c : c + size].ravel() for r, c in centers - size // 2]
    labels = [np.bincount(p[p > 0]).argmax() if 10 * np.sum(p > 0) >= p.size else 0 for p in cut]
    assert np.array_equal(patches.extract_patches(part_map, centers, size), cut)
    assert np.array_equal(patches.label_patches(part_map, centers, size), labels)


def test_halton_points_cover_an_image_better_than_random_ones():
    everywhere = patches.grid_centers((100, 120), 10, 1)

    def mean_gap(centers):
        assert len(centers) == 200
        assert (centers.min(axis=0) >= 5).all() and (centers.max(axis=0) <= [95, 115]).all()
        return KDTree(centers).query(everywhere)[0].mean()

    random = [mean_gap(patches.random_centers((100, 120), 10, 200, seed)) for seed in range(9)]
    assert mean_gap(patches.halton_centers((100, 120), 10, 200)) < min(random)


@pytest.mark.parametrize(("center", "radius"), [((70, 80), 12), ((70, 80), 35), ((5, 170), 25)])
def test_trimming_keeps_the_object_and_fixes_the_background_share(center, radius):
    image, part_map = disc(center, radius)
    trimmed, trimmed_map = patches.trim(image, part_map)
    assert trimmed_map.sum() == part_map.sum()
    assert np.array_equal(trimmed.depth < 1.2, trimmed_map == 1)
    labels = patches.label_patches(trimmed_map, patches.grid_centers(trimmed.shape, 10, 1), 10)
    assert 0.55 <= np.mean(labels == 0) <= 0.62


def test_scaling_treats_missing_pixels_as_far():
    assert np.allclose(patches.scale_depth(np.array([[1, 1.5, 3, np.nan]])), [[0, 0.25, 1, 1]])
    assert not patches.scale_depth(np.full((2, 2), 2.0)).any()
    assert (patches.scale_depth(np.full((2, 2), np.nan)) == 1).all()


def test_compression_ignores_the_wall_and_a_stray_pixel():
    depth = disc((70, 80), 20)[0].depth.copy()
    clean = patches.compress_depth(depth, 0.04)
    depth[0, 5], depth[100:] = 0.2, np.nan
    spoilt = patches.compress_depth(depth, 0.04)
    assert np.allclose(spoilt[1:100], clean[1:100])
    assert spoilt[0, 5] == 0 and spoilt[100:].min() > 0.99 and spoilt.max() <= 1


def test_the_stage_thins_only_empty_training_patches_and_repeats_no_test_patch():
    image, part_map = disc((70, 80), 20)
    every = patches.ScaledPatches(empty_stride=1).training_sample(image, part_map)[1]
    thinned = patches.ScaledPatches(empty_stride=25).training_sample(image, part_map)[1]
    assert thinned.sum() == every.sum() and 0 < np.sum(thinned == 0) < np.sum(every == 0) / 10
    centers = patches.ScaledPatches().sample(image)
    assert len(np.unique(centers, axis=0)) == len(centers) > 0.4 * 135 * 167


@pytest.mark.parametrize("size", [1, 5, 10])
def test_any_pixel_can_be_a_centre_and_nothing_outside(size):
    image, stage = disc((3, 4), 6, (144, 176))[0], patches.ScaledPatches(size)
    everywhere = np.argwhere(np.ones(image.shape))
    cut = stage.extract(image, everywhere).reshape(*image.shape, size, size)
    assert np.array_equal(cut[..., size // 2, size // 2], stage.scale(image))
    assert cut[0, 0, 0, 0] == stage.scale(image)[0, 0]
    for outside in ([-1, 0], [0, 176]):
        with pytest.raises(ValueError, match="outside"):
            stage.extract(image, [outside])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: patches.grid_centers((9, 50), 10, 1), "does not fit"),
        (lambda: patches.grid_centers((50, 50), 10, 0), "stride"),
        (lambda: patches.extract_patches(np.ones((20, 20)), [[4, 10]], 10), "outside"),
        (lambda: patches.trim(*disc((0, 0), 0)), "no part"),
        (lambda: patches.trim(disc((9, 9), 5)[0], np.ones((20, 20))), "part map"),
        (lambda: patches.compress_depth(np.ones((9, 9)), 0), "half_depth"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
