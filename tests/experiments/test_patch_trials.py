import numpy as np
import pandas as pd
import pytest
from scipy import stats

from geon_lab.experiments import cache
from geon_lab.experiments.dissertation.ablation import Study, cut_off, occlude, paired_gain
from geon_lab.experiments.dissertation.patch_data import PatchData
from geon_lab.experiments.dissertation.patch_trials import (
    accuracies,
    compare,
    confusion_matrix,
    fit_with_seed,
    run_trial,
)
from geon_lab.experiments.dissertation.patch_variants import (
    ExplicitOffsets,
    RelativePatches,
    ShapeSmoother,
)
from geon_lab.experiments.dissertation.published import RAW_CONFUSION, SMOOTHED_CONFUSION
from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.recognizer import PrimitiveRecognizer
from geon_lab.sensors.captures import read_labelled_captures, save_labelled_capture

DATA = PatchData(n_training_scenes=12, n_test_scenes=3)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "cache")


@pytest.fixture
def small():
    return PrimitiveRecognizer.as_published().set_params(
        features__n_super_features=4, features__max_iter=20, classifier__max_iter=40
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
    fitted, (image, part_map, _) = fit_with_seed(small, DATA.training(0), 0), DATA.test(0)[0]
    fitted.save(tmp_path / "published.npz")
    found = PrimitiveRecognizer.load(tmp_path / "published.npz").find(image).part_map
    assert np.array_equal(found, fitted.find(image).part_map)
    assert found[part_map > 0].all() and not found[0, 0]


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


def test_a_study_changes_one_row_and_leaves_its_baseline(small):
    study = Study(small, DATA, [0, 1])
    study.add("offsets", features=ExplicitOffsets(small.features))
    study.add_smoother("unsmoothed", "offsets", ShapeSmoother(tau=1))
    assert study.fitted["offsets"][1].classifier_.n_features_in_ == 4 * 3
    assert study.fitted["offsets"][1].features_.encoder_.random_state == 1
    assert not isinstance(small.features, ExplicitOffsets)
    assert study.results["unsmoothed"]["raw"].equals(study.results["offsets"]["raw"])
    assert study.table().shape == (2, 4)


def test_paired_gain_is_the_paired_t_interval():
    a, b = pd.Series([5.0, 7, 6, 9]), pd.Series([4.0, 5, 6, 6])
    gain, margin = paired_gain(a, b)
    assert (gain - margin, gain + margin) == pytest.approx(
        stats.ttest_rel(a, b).confidence_interval()
    )


def test_hiding_half_an_object():
    box = DATA.test(0)[2]
    for hidden in (cut_off(box, 0.5), occlude(box, 0.5)):
        assert hidden.part_map.sum() / box.part_map.sum() == pytest.approx(0.5, abs=0.05)
    assert occlude(box, 0.5).image.depth[:, 0].max() < box.image.depth.min()


def test_turned_patches_do_not_change_when_the_image_is_rotated():
    image = DATA.test(0)[1].image
    stage = RelativePatches(context=(2.2, 5.5), turned=True)
    centers = stage.sample(image)[::20]
    upside_down = stage.extract(RangeImage(image.points[::-1, ::-1]), image.shape - centers)
    assert np.mean(np.isclose(upside_down, stage.extract(image, centers), atol=1e-4)) > 0.98


def test_the_shape_smoother_outvotes_a_shape_but_keeps_the_outline():
    centers = np.argwhere(np.ones((20, 20)))
    labels = (np.abs(centers - 10) < 3).all(axis=1).astype(int)
    noisy = np.where((centers == 10).all(axis=1), 2, labels)
    assert np.array_equal(
        ShapeSmoother(0.01, 2).smooth(centers, np.eye(3)[noisy]).argmax(axis=1), labels
    )


def test_a_row_is_tuned_except_in_what_it_names(small):
    study = Study(small.set_params(classifier__boost=1e6), DATA, [0])
    study.add("tuned")
    study.add("pinned", classifier__boost=1e6)
    assert study.choices()["boost"]["tuned"] < 3 < study.choices()["boost"]["pinned"]
    assert study.results["tuned"]["smoothed"][0] > study.results["pinned"]["smoothed"][0]
