import copy

import numpy as np
import pytest

from geon_lab.trajectories.angles import angle_error
from geon_lab.trajectories.left_out import left_out_answers
from geon_lab.trajectories.recognizer import ViewRecognizer


class Noted(np.ndarray):
    """An image on which a reader has noted something."""


def noted(image, **notes):
    vars(image := image.view(Noted)).update(notes)
    return image


def on_side(image):
    return np.rot90(image)


@pytest.fixture(scope="module", params=[ViewRecognizer, ViewRecognizer.as_published])
def two_ways(request, views):
    images, labels, angles = views(["mug", "can", "mug"], 30)
    images[24:] = map(on_side, images[24:])
    positions = ["upright"] * 12 + [None] * 12 + ["on its side"] * 12
    return request.param().fit(images, labels, angles, positions=positions)


def test_each_position_is_a_trajectory_under_one_name(two_ways, toy, tmp_path):
    two_ways.save(tmp_path / "saved.npz")
    loaded = ViewRecognizer.load(tmp_path / "saved.npz")
    assert loaded.classes_.tolist() == ["can", "mug"]
    shown = {
        ("mug", "upright"): toy("mug", 100),
        ("mug", "on its side"): on_side(toy("mug", 100)),
        ("can", None): toy("can", 100),
    }
    for truth, image in shown.items():
        belief = loaded.observe(image)
        assert (belief.name, belief.position) == truth and belief.rival != belief.label
        assert angle_error(belief.angle, 100) < 8 and belief.confidence > 0.95
        assert (truth[1] or "can at") in str(belief) and belief.picture().width
    assert loaded.predict_proba(shown.values()).argmax(axis=1).tolist() == [1, 1, 0]


def test_positions_that_look_alike_are_neither_rivals_nor_strangers(views, toy):
    images, labels, _ = views(["can", "can"], 30)
    recognizer = ViewRecognizer().fit(images, labels, positions=["noon"] * 12 + ["dusk"] * 12)
    belief = recognizer.observe(toy("can", 45))
    assert (belief.name, belief.rival, belief.confidence) == ("can", None, 1)
    assert angle_error(belief.angle, 45) < 4 and not recognizer.observe(toy("jar", 45)).known


def test_a_position_can_be_added_but_not_twice_without_angles(two_ways, views, toy):
    images, labels, _ = views(["can"], 30)
    turn = [noted(on_side(image), position="fallen") for image in images]
    wider = copy.deepcopy(two_ways).partial_fit(turn, labels)
    assert wider.observe(on_side(toy("can", 10))).position == "fallen"
    with pytest.raises(ValueError, match=r"can \(fallen\) is learned already"):
        wider.partial_fit(turn, labels)
    with pytest.raises(ValueError, match="12 images"):
        wider.partial_fit(images, labels, positions=["a", "b"])


def test_calibration_needs_neither_angles_nor_positions(two_ways, toy):
    images = [turned(toy("mug", a)) for a in (10, 130, 250) for turned in (np.array, on_side)]
    calibrated = copy.deepcopy(two_ways).calibrate(images, ["mug"] * 6)
    assert calibrated.calibrated_ and calibrated.observe(on_side(toy("mug", 70))).name == "mug"
    with pytest.raises(ValueError, match="no object is labelled 'jar'"):
        calibrated.calibrate(images, ["jar"] * 6)


def test_doubt_about_the_learned_angles_widens_the_answer_but_asks_for_no_turn(views, toy):
    images, labels, angles = views(["can"], 20)
    doubtful = [noted(image, angle_doubt=12.0) for image in images]
    recognizer = ViewRecognizer().fit(doubtful, labels, angles).partial_fit(*views(["jar"], 20))
    can, jar = (recognizer.observe(toy(kind, 50)) for kind in ("can", "jar"))
    assert 12 < can.uncertainty < 12.5 and (can.doubt, can.next_turn) == ("angle", None)
    assert jar.doubt is None


def test_the_left_out_views_foretell_new_photographs(views, toy):
    recognizer = ViewRecognizer().fit(*views(["mug", "can"], 45))
    answers = left_out_answers(recognizer)
    assert len(answers) == 16 and (answers["known"] & (answers["answer"] == answers["label"])).all()
    images, _, angles = views(["mug", "can"], 17)
    error = angle_error(recognizer.predict_angle(images), angles).mean()
    assert error / 3 < answers["error"].mean() < 3 * error
