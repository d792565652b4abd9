import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

from geon_lab.trajectories.angles import angle_error, wrap
from geon_lab.trajectories.fst import FSTClassifier


def circle(angles):
    return np.c_[np.cos(np.radians(angles)), np.sin(np.radians(angles))]


def brute_force(x, features, labels, angles):
    found = []
    for label in set(labels):
        own = sorted(np.flatnonzero(labels == label), key=lambda k: angles[k])
        for i, j in zip(own, np.roll(own, -1), strict=True):
            a, b = features[i], features[j]
            t = np.clip((x - a) @ (b - a) / ((b - a) @ (b - a)), 0, 1)
            angle = angles[i] + t * ((angles[j] - angles[i]) % 360)
            found.append((np.linalg.norm(x - a - t * (b - a)), label, angle))
    return min(found)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([1e-9, 1, 1e9]), st.sampled_from([0, 1e5]))
def test_network_agrees_with_brute_force(seed, scale, class_offset):
    rng = np.random.default_rng(seed)
    labels, angles = rng.permutation(np.arange(21) % 3), rng.uniform(0, 360, 21)
    features = scale * (rng.normal(size=(21, 6)) + class_offset * labels[:, None] + 50)
    queries = features[:12] + scale * rng.normal(size=(12, 6))
    found = FSTClassifier(closed=True).fit(features, labels, angles).project(queries)
    for x, label, angle, distance in zip(queries, *found, strict=True):
        expected = brute_force(x, features, labels, angles)
        assert (distance / scale, label) == (pytest.approx(expected[0] / scale), expected[1])
        assert angle_error(angle, expected[2]) < 1e-4


def test_a_large_single_precision_batch_equals_its_rows():
    rng = np.random.default_rng(0)
    fst = FSTClassifier().fit(rng.normal(size=(40, 9)), np.arange(40) % 4)
    queries = rng.normal(size=(700, 9)).astype(np.float32)
    singly = [fst.predict_angle([x.tolist()])[0] for x in queries]
    assert angle_error(fst.predict_angle(queries), singly).max() < 1e-6


def test_the_wrap_with_unsorted_and_unnormalised_angles():
    angles = np.array([170, -10, 370, 90, 270])
    fst = FSTClassifier().fit(circle(angles), [0] * 5, angles)
    estimates = fst.predict_angle(circle([355, 0, 5]))
    assert angle_error(estimates, [355, 0, 5]).max() < 0.1
    assert ((estimates >= 0) & (estimates < 360)).all()


@pytest.mark.parametrize(
    ("angles", "closed", "n_segments"),
    [
        ([0, 90, 180, 270], "auto", 4),
        ([0, 10, 50, 200, 300], "auto", 5),
        ([0, 30, 60, 90], "auto", 3),
        ([330, 0, 30], "auto", 2),
        (range(0, 280, 10), "auto", 27),
        ([0, 30, 60, 90], True, 4),
        ([0, 90, 180, 270], False, 3),
    ],
)
def test_open_and_closed(angles, closed, n_segments):
    fst = FSTClassifier(closed).fit(circle(angles), [0] * len(angles), angles)
    assert len(fst.tails_) == n_segments


def test_an_open_trajectory_answers_within_its_arc():
    fst = FSTClassifier().fit(circle([330, 0, 30]), [0] * 3, [330, 0, 30])
    assert fst.predict_angle(circle([100, 260])) == pytest.approx([30, 330])
    assert np.isfinite(fst.trace(np.zeros(2), 360)).sum() == 61


def test_one_view_and_repeated_angles():
    fst = FSTClassifier().fit([[0, 0], [5, 4], [5, 6]], ["a", "b", "b"], [40, 0, 360])
    found = fst.project([[1, 0], [5, 5]])
    assert (found.labels.tolist(), found.angles.tolist()) == (["a", "b"], [40, 0])
    assert found.distances == pytest.approx([1, 0])


@pytest.mark.parametrize("turned", [0, 37.3, -400])
def test_trace_is_the_distance_to_each_point(turned):
    rng = np.random.default_rng(1)
    fst = FSTClassifier(True).fit(rng.normal(size=(14, 5)), [0, 1] * 7, rng.uniform(0, 360, 14))
    x = rng.normal(size=5)
    expected = [np.sum((x - fst.point_at(c, np.arange(360) + turned)) ** 2, axis=1) for c in (0, 1)]
    assert fst.trace(x, 360, turned) == pytest.approx(np.array(expected), rel=1e-4)


def test_bad_input():
    with pytest.raises(NotFittedError):
        FSTClassifier().predict(np.zeros((1, 2)))
    with pytest.raises(ValueError, match="NaN"):
        FSTClassifier().fit([[np.nan], [1]], [0, 0], [0, 90])
    with pytest.raises(ValueError, match="NaN"):
        FSTClassifier().fit([[0], [1]], [0, 0], [0, np.nan])
    with pytest.raises(ValueError, match="2 views"):
        FSTClassifier().fit([[0], [1]], [0, 0], [0])
    fst = FSTClassifier().fit([[0], [1]], [0, 0], [0, 90])
    with pytest.raises(ValueError, match="NaN"):
        fst.predict(np.array([[np.nan]]))
    with pytest.raises(ValueError, match="features"):
        fst.predict(np.zeros((1, 2)))
    with pytest.raises(ValueError, match="no object"):
        fst.project([[0]], onto=7)


def test_scikit_learn_conventions():
    check_estimator(FSTClassifier(), on_skip=None)


def test_turns_are_the_short_way_round():
    assert wrap([180, -180, 181, 147 - 276.3]) == pytest.approx([180, 180, -179, -129.3])
