import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from geon_lab.experiments import cache
from geon_lab.experiments.dissertation.patch_data import PatchData, prepared
from geon_lab.experiments.dissertation.patch_trials import (
    accuracies,
    compare,
    confusion_matrix,
    fit_with_seed,
    run_trial,
    side_by_side,
    training_patches,
)
from geon_lab.experiments.dissertation.published import RAW_CONFUSION, SMOOTHED_CONFUSION
from geon_lab.experiments.dissertation.super_features import (
    ACTIVE_FIT,
    DOME_MARK,
    best_windows,
    dome_score,
    shift_test,
)
from geon_lab.geometry.camera import Camera
from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.patches import ScaledPatches
from geon_lab.primitives.recognizer import PrimitiveRecognizer
from geon_lab.sensors.captures import read_labelled_captures, save_labelled_capture
from geon_lab.simulation.noise import SR4000Model
from geon_lab.simulation.scenes import upright_scene

DATA = PatchData(n_training_scenes=12, n_test_scenes=3)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "cache")


@pytest.fixture
def small():
    return PrimitiveRecognizer.as_published().set_params(
        features__feature_size=14,
        features__max_iter=20,
        features__max_patches=500,
        classifier__max_iter=40,
    )


def fingerprints(examples):
    return {example.image.depth.tobytes() for example in examples}


@pytest.mark.parametrize(
    ("matrix", "printed"),
    [
        (RAW_CONFUSION, [0.842, 0.683, 0.755, 0.576]),
        (SMOOTHED_CONFUSION, [0.929, 0.849, 0.888, 0.576]),
    ],
)
def test_the_published_matrices_give_the_published_accuracies(matrix, printed):
    assert matrix.to_numpy().sum() == 7803
    assert accuracies(matrix).tolist() == pytest.approx(printed, abs=6e-4)


def test_pooling_weighs_patches_and_the_spread_weighs_seeds():
    summary = compare([RAW_CONFUSION, 3 * SMOOTHED_CONFUSION], RAW_CONFUSION).loc["accuracy"]
    assert summary.tolist() == pytest.approx([0.842, 0.9075, 0.0615], abs=6e-4)


def test_no_scene_is_shared_between_splits_or_seeds():
    splits = [
        split(seed) for split in (DATA.training, DATA.validation, DATA.test) for seed in (0, 1)
    ]
    assert len(set().union(*map(fingerprints, splits))) == sum(map(len, splits))
    assert fingerprints(DATA.test(0)) == fingerprints(splits[4])


def test_a_trial_learns_and_follows_its_parameters(small):
    trial = run_trial(DATA, small, 0)
    matrix = confusion_matrix(trial.test)
    assert list(matrix) == ["background", "box", "cone", "sphere"]
    assert matrix["cone"].sum() == sum(np.sum(image.truth == "cone") for image in trial.test)
    assert accuracies(matrix)["accuracy"] > 0.7
    again = run_trial(DATA, small.set_params(smoother__tau=0.4), 0)
    assert again.recognizer.smoother.tau == 0.4 and confusion_matrix(again.test).equals(matrix)
    blunt = run_trial(DATA, small.set_params(features__alpha=10), 0)
    assert not confusion_matrix(blunt.test).equals(matrix)


def test_the_published_recogniser_finds_the_same_parts_once_saved(small, tmp_path):
    fitted, (image, part_map, _) = fit_with_seed(small, DATA.training(0), 0), DATA.test(0)[2]
    fitted.save(tmp_path / "published.npz")
    found = PrimitiveRecognizer.load(tmp_path / "published.npz").find(image).part_map
    assert np.array_equal(found, fitted.find(image).part_map)
    assert np.mean(found[part_map > 0] > 0) > 0.9 and not found[0, 0]


def test_two_captures_of_a_shape_are_enough_and_new_ones_are_noticed(small, tmp_path):
    folder, (sphere, cone, box, other_sphere, other_cone, *_) = tmp_path / "mine", DATA.training(0)
    data = PatchData(str(folder))
    for example in (sphere, box):
        save_labelled_capture(folder, *example)
    with pytest.raises(ValueError, match="two labelled captures"):
        data.test(0)
    save_labelled_capture(folder, *other_sphere)
    assert (len(data.training(0)), len(data.test(0)), data.stride()) == (2, 1, 1)
    assert not fingerprints(data.training(0)) & fingerprints(data.test(0))
    assert "cone" not in run_trial(data, small, 0).recognizer.classes_
    for example in (cone, other_cone):
        save_labelled_capture(folder, *example)
    assert "cone" in run_trial(data, small, 0).recognizer.classes_


def test_exported_splits_read_back_and_are_never_overwritten(tmp_path):
    DATA.export(tmp_path, 0)
    images, part_maps, shapes = read_labelled_captures(tmp_path / "test")
    last = DATA.test(0)[-1]
    assert np.array_equal(images[-1].depth, last.image.depth) and shapes[-1] == last.shapes
    assert np.array_equal(part_maps[-1], last.part_map)
    with pytest.raises(FileExistsError):
        DATA.export(tmp_path, 1)


def test_seeds_side_by_side_give_what_they_give_in_turn(small):
    examples = DATA.training(0)[:3]

    def weights(seed):
        return fit_with_seed(small, examples, seed).classifier_.parameters_

    with threadpool_limits(1):
        in_turn = [weights(seed) for seed in range(3)]
    assert all(map(np.array_equal, side_by_side(weights, range(3)), in_turn))


def test_the_published_super_features_are_sparse_and_slide_and_small_uncentred_ones_do_not():
    stage, network = ScaledPatches(), PrimitiveRecognizer.as_published().features
    patches, test = training_patches(DATA.training(0), stage), DATA.test(0)
    sliding = shift_test(network.set_params(max_patches=600, max_iter=60).fit(patches), stage, test)
    active = np.mean(best_windows(network, training_patches(test, stage))[0] > ACTIVE_FIT, axis=0)
    assert active[0] > 0.95 and (active[1:] > 0.1).all() and (active[1:] < 0.5).all()
    network.set_params(feature_size=12, center=0, shared_bias=False)
    stuck = shift_test(network.fit(patches), stage, test)
    assert sliding["follows"] > sliding["stays"] and stuck["follows"] < stuck["stays"]


def test_domes_pass_the_dome_mark_and_flat_shapes_fail_it():
    rows, columns = np.indices((24, 24))
    radius2 = (rows - 10) ** 2 + (columns - 13) ** 2
    for dome in (-np.exp(-radius2 / 60), np.sqrt(np.maximum(81 - radius2, 0))):
        assert dome_score(dome) > DOME_MARK + 0.2
    square = (abs(rows - 10) < 6) & (abs(columns - 13) < 6)
    noise, ridge = np.random.default_rng(0).normal(size=rows.shape), (columns - 11.5) ** 2
    for flat in (square, radius2 < 60, radius2 < 3, columns > 9, rows + columns, ridge, noise, 0):
        assert dome_score(flat + np.zeros(rows.shape)) < 0.2


@pytest.mark.parametrize(("slope", "wall"), [(0.001, 1.1), (0.01, 1.17)])
def test_the_wall_comes_up_to_the_object_but_never_cuts_it(slope, wall):
    depth, part_map = np.full((60, 60), 1.5), np.zeros((60, 60), int)
    depth[20:40, 20:40], part_map[20:40, 20:40] = 1 + slope * np.arange(-1, 19).clip(0, 17), 1
    depth[30, 30], depth[20, 25] = np.nan, 1.3  # a hole, and a mixed pixel on the rim
    image = RangeImage.from_depth(depth, Camera(250, 250, 30, 30))
    near, far = (prepared(image, part_map, {1: "box"}, relief) for relief in (0.1, None))
    assert np.nanmax(far.image.depth) == pytest.approx(1.5)
    np.testing.assert_allclose(near.image.depth, np.minimum(far.image.depth, wall), rtol=1e-5)
    with pytest.raises(ValueError, match="relief"):
        prepared(image, part_map, {1: "box"}, 0)


@pytest.mark.parametrize("shape", ["sphere", "cone", "box"])
def test_upright_solids_stand_and_show_no_platform(shape):
    for seed, resting in enumerate([False, True] * 3):
        scene = upright_scene(shape, seed, SR4000Model(0, mixed_pixels=False), resting)
        assert np.ptp(scene.image.depth[scene.part_map == 0]) < 0.001  # only the wall
        assert set(np.unique(scene.part_map)) == {0, 1} and scene.part_map[-1].any() == resting
        if shape == "cone":
            assert -scene.solids[0].axis[1] > np.cos(np.radians(15))
