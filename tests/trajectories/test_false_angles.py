import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from geon_lab.trajectories.angles import angle_error
from geon_lab.trajectories.fst import FSTClassifier
from geon_lab.trajectories.recognizer import ViewRecognizer

both = pytest.mark.parametrize("make", [ViewRecognizer, ViewRecognizer.as_published])


@pytest.fixture(scope="module", params=[ViewRecognizer, ViewRecognizer.as_published])
def learned(request, views):
    return request.param().fit(*views(["mug"], 15))


@pytest.mark.parametrize(
    ("false", "cause"),
    [
        (np.radians, "radians"),
        (lambda angles: np.radians(angles) - np.pi, "radians"),
        (lambda angles: angles / 360, "radians"),
        (lambda angles: angles // 15, "count"),
        (lambda angles: 1 + angles // 15 + (angles > 100), "count"),
    ],
)
def test_angles_that_are_not_degrees_are_refused(learned, views, false, cause):
    images, labels, angles = views(["mug"], 15)
    for learn in (clone(learned).fit, learned.partial_fit, learned.calibrate):
        with pytest.raises(ValueError, match=f"angles of mug .*{cause}"):
            learn(images, labels, false(np.array(angles)))


@pytest.mark.parametrize("n_views", [4, 8, 120])
def test_a_count_of_few_or_many_views_is_refused(views, n_views):
    images, labels, _ = views(["can"], 360 // n_views)
    with pytest.raises(ValueError, match="count the views"):
        ViewRecognizer().fit(images, labels, range(n_views))


@pytest.mark.parametrize("angles", [range(40), range(360), [0, 2.5, 5]])
def test_a_true_sweep_in_small_steps_is_learned(toy, angles):
    recognizer = ViewRecognizer().fit([toy("mug", a) for a in angles], [0] * len(angles), angles)
    belief = recognizer.observe(toy("mug", 3.5))
    assert belief.doubt is None and angle_error(belief.angle, 3.5) < 1.5


@both
@pytest.mark.parametrize("step", [15, 360])
def test_views_at_one_angle_name_an_object_but_give_no_pose(make, views, toy, step):
    images, labels, angles = views(["mug", "can"], step)
    recognizer = make().fit(images, labels, np.zeros(len(angles)))
    for angle in (0, 275):
        belief = recognizer.observe(toy("mug", angle))
        assert (belief.label, belief.doubt, belief.next_turn) == ("mug", "angle", None)
        assert belief.uncertainty >= 90


@both
def test_one_image_at_a_time_needs_angles(make, toy):
    recognizer = make().partial_fit([toy("mug", 0)], ["mug"])
    with pytest.raises(ValueError, match="mug is learned already"):
        recognizer.partial_fit([toy("mug", 20)], ["mug"])
    for angle in range(20, 360, 20):
        recognizer.partial_fit([toy("mug", angle)], ["mug"], [angle])
    assert angle_error(recognizer.observe(toy("mug", 250)).angle, 250) < 4


@pytest.mark.parametrize("last", [40, 90, 180])
def test_a_view_beyond_the_learned_arc_gets_no_small_uncertainty(toy, last):
    angles = range(0, last + 1, 10)
    recognizer = ViewRecognizer().fit([toy("mug", a) for a in angles], [0] * len(angles), angles)
    for angle in range(5, last, 10):
        assert recognizer.observe(toy("mug", angle)).doubt is None
    for angle in range(last + 40, 321, 10):
        assert recognizer.observe(toy("mug", angle)).uncertainty > 45


def test_nor_does_a_view_far_from_a_whole_turn(views, toy):
    recognizer = ViewRecognizer().fit(*views(["mug", "can"]))
    assert recognizer.observe(toy("jar", 50)).uncertainty > 45


@pytest.mark.parametrize(
    "labels",
    [["mug", np.nan], ["mug", None], [1.0, np.nan], pd.Series(["mug", None], dtype="string")],
)
def test_a_missing_label_is_not_an_object(toy, labels):
    with pytest.raises(ValueError, match="view 1 has no label"):
        ViewRecognizer().fit([toy("mug", 0)] * 2, labels, [0, 90])
    with pytest.raises(ValueError, match="view 1 has no label"):
        FSTClassifier().fit([[0], [1]], labels)
