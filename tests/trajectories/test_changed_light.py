import copy

import numpy as np
import pytest
from changes import CHANGES, OTHER_CHANGES, changed

from geon_lab.experiments.fst import turntable
from geon_lab.sensors.photographs import read_photographs
from geon_lab.trajectories.angles import angle_error
from geon_lab.trajectories.checks import SharedBias
from geon_lab.trajectories.framing import frame_objects
from geon_lab.trajectories.light_proof import LightProofFeatures
from geon_lab.trajectories.light_proof.histograms import HistogramFeatures
from geon_lab.trajectories.recognizer import ViewRecognizer


@pytest.fixture(scope="module")
def learned(views):
    return ViewRecognizer().fit(*views(["mug", "can"], 30, size=96))


@pytest.mark.parametrize("change", CHANGES | OTHER_CHANGES)
def test_no_change_renames_an_object_or_lets_a_stranger_in(learned, toy, change):
    poses = [("mug", 15), ("can", 160), ("jar", 0)]
    pictures = changed([toy(*pose, size=96) for pose in poses], change)
    *beliefs, stranger = map(learned.observe, pictures)
    for belief, (kind, angle) in zip(beliefs, poses, strict=False):
        assert belief.label == kind
        if change != "roll of 12°":  # the manual's limits say that this shifts the angle
            assert angle_error(belief.angle, angle) < max(10, 2 * belief.uncertainty)
    assert not stranger.known


def test_a_warm_lamp_moves_the_features_less_than_it_moves_plain_histograms(views):
    images, labels, _ = views(["mug", "can"], 45)
    frames, warm = frame_objects(images), frame_objects(changed(images, "tungsten"))

    def lamp_over_object(features):
        before = features.fit(frames, labels).transform(frames)
        return np.linalg.norm(features.transform(warm) - before) / np.linalg.norm(
            before - before[::-1]
        )

    assert lamp_over_object(LightProofFeatures()) < lamp_over_object(HistogramFeatures()) / 2


def test_an_update_carries_the_old_features_exactly(views):
    old, new = (frame_objects(views([kind], 45)[0]) for kind in ("mug", "can"))
    features = LightProofFeatures().fit(old)
    before = features.transform(old)
    carried = features.update(new, before)
    assert carried == pytest.approx(features.transform(old), abs=1e-4)
    assert np.abs(carried - before).max() > 1e-3


def test_a_hair_and_a_dot_have_finite_features():
    hair, dot = np.zeros((2, 300, 300), np.uint8)
    hair[150, 20:280], dot[100:104, 100:104] = 255, 255
    assert np.isfinite(LightProofFeatures().fit_transform(frame_objects([hair, dot]))).all()


def test_calibrating_on_useless_views_lets_no_stranger_in(learned, views, toy):
    images, labels, angles = views(["mug", "can"], 25)
    dyed = [image[..., [0, 0, 1]] for image in images]
    calibrated = copy.deepcopy(learned).calibrate(dyed, labels, angles)
    assert not any(calibrated.observe(toy("jar", angle)).known for angle in (0, 100, 200))


@pytest.mark.parametrize(("correlation", "shrinks_to"), [(0, 0.5), (1, 1)])
def test_an_error_that_all_looks_share_is_no_fresh_evidence(views, toy, correlation, shrinks_to):
    recognizer = ViewRecognizer(checks=[SharedBias(correlation)]).fit(*views(["can"], 45))
    first = belief = recognizer.observe(toy("can", 20))
    for _ in range(3):
        belief = recognizer.observe(toy("can", 20), belief, 0)
    assert belief.uncertainty / first.uncertainty == pytest.approx(shrinks_to, abs=0.06)


def test_real_objects_in_a_cluttered_lab(real_data):
    images, labels, angles = photographs = read_photographs(real_data("views/lab"), even_turn=True)
    training = next(turntable.training_masks(labels, angles, None))
    used = np.flatnonzero(training & np.isin(labels, np.unique(labels)[::2]))
    fitted = ViewRecognizer().fit([images[k] for k in used], labels[used], angles[used])
    runs = turntable.runs_of(fitted, fitted.describe(images), photographs, training)
    assert runs.loc[runs["learned"], "nearest_right"].all()
    assert (runs["known"] == runs["learned"]).mean() > 0.9
