import copy
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError

from geon_lab.experiments.fst.machined_parts import active_run
from geon_lab.simulation.parts import part_mesh
from geon_lab.simulation.shading import Turntable
from geon_lab.trajectories.angles import angle_error
from geon_lab.trajectories.checks import SecondLook
from geon_lab.trajectories.fst import FSTClassifier
from geon_lab.trajectories.likelihood import GaussianNoise
from geon_lab.trajectories.planning import BestViewPlanner, expected_pose_errors
from geon_lab.trajectories.recognizer import ViewRecognizer


def test_names_and_angles_between_the_training_views(fitted, toy):
    angles = [7, 270, 351]
    images = [toy("can", angle) for angle in angles]
    assert fitted.predict(images).tolist() == ["can"] * 3
    assert angle_error(fitted.predict_angle(images), angles).mean() < 4  # the nearest view: 8.7
    assert fitted.predict_proba(images).sum(axis=1) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("kind", ["mug", "twin"])
def test_a_doubtful_class_is_settled_by_turning(fitted, toy, kind):
    looks = active_run(fitted, lambda angle: toy(kind, angle), 10)
    assert looks[0].belief.confidence < 0.95
    last = looks[-1]
    assert (last.belief.label, last.belief.known, last.belief.doubt) == (kind, True, None)
    assert last.error < 3.5


def test_a_plain_cylinder_ends_uncertain(fitted, toy):
    *earlier, look = active_run(fitted, lambda angle: toy("plain", angle), 50)
    assert len(earlier) == (0 if fitted.checks_ else fitted.max_looks - 1)
    assert (look.belief.label, look.belief.known) == ("plain", True)
    assert look.belief.uncertainty > 80


def test_a_noisy_cylinder_alone_ends_uncertain(toy):
    rng = np.random.default_rng(0)

    def shoot(angle):
        return (toy("plain", angle) + rng.normal(0, 3, (64, 64, 3))).clip(0, 255).astype(np.uint8)

    recognizer = ViewRecognizer().fit([shoot(a) for a in range(36)], [0] * 36)
    belief = active_run(recognizer, shoot, 0)[-1].belief
    assert belief.known and belief.uncertainty > 80 and belief.looks == 1


@pytest.mark.parametrize("learned", [["mug"], ["mug", "can"]])
def test_an_unlearned_object_is_unknown(views, toy, learned):
    recognizer = ViewRecognizer().fit(*views(learned))
    belief = active_run(recognizer, lambda angle: toy("jar", angle), 30)[-1].belief
    assert not belief.known and belief.label in learned
    assert belief.name == "unknown" and "unknown" in repr(belief)


def test_look_alikes_learned_from_renders_are_known_in_photographs():
    tables = {label: Turntable(part_mesh(label, difference=1)) for label in (12, 22)}
    poses = [(label, angle) for label in tables for angle in range(0, 360, 6)]
    renders = [tables[label].render(angle) for label, angle in poses]
    recognizer = ViewRecognizer().fit(renders, *zip(*poses, strict=True))
    rng = np.random.default_rng(0)
    for start in range(5, 360, 45):
        last = active_run(recognizer, lambda angle: tables[12].photograph(angle, rng), start)[-1]
        assert last.belief.name == "12" and last.error < 5


def test_fusion_is_the_product_of_shifted_likelihoods():
    rng = np.random.default_rng(0)
    recognizer = ViewRecognizer(likelihood=GaussianNoise(2.0), checks=())
    recognizer.fit_features(rng.normal(size=(16, 5)), [0, 1] * 8)
    xs, turns, belief = rng.normal(size=(3, 5)), [None, 33.3, -170], None
    for x, turn in zip(xs, turns, strict=True):
        belief = recognizer.observe_features(x, belief, turn)
    expected = np.ones((2, len(belief.angles)))
    for x, since in zip(xs, [33.3 - 170, -170, 0], strict=True):
        points = np.array([recognizer.fst_.point_at(c, belief.angles - since) for c in (0, 1)])
        expected *= np.exp(-np.sum((x - points) ** 2, axis=2) / 8)
    expected /= expected.sum()
    assert belief.posterior == pytest.approx(expected, rel=1e-4)
    own = expected[belief.label]
    assert belief.confidence == pytest.approx(own.sum(), rel=1e-4)
    errors = angle_error(belief.angles, belief.angle)
    assert belief.uncertainty == pytest.approx(own @ errors / own.sum(), rel=1e-4)


def test_exact_ties_do_not_look_reliable():
    angles = np.arange(0, 360, 10)
    twice_round = np.tile(np.random.default_rng(0).normal(size=(18, 8)), (2, 1))
    fst = FSTClassifier().fit(twice_round, [0] * 36, angles)
    errors = expected_pose_errors(fst, 0, 0.05, 400, np.random.default_rng(0))
    assert errors == pytest.approx(90, abs=5)


def test_the_best_view_shows_the_difference(views):
    recognizer = ViewRecognizer(planner=BestViewPlanner(n_draws=5)).fit(*views(["mug", "twin"]))
    assert angle_error(recognizer.planner_.class_views_[1, 0], 180) <= 40


def test_partial_fit_adds_an_object_and_keeps_the_old(fitted, views, toy):
    wider = copy.deepcopy(fitted).partial_fit(*views(["jar"]))
    images = [toy("jar", 350), toy("can", 350)]
    assert wider.predict(images).tolist() == ["jar", "can"]
    assert angle_error(wider.predict_angle(images), 350).mean() < 4


def test_a_failed_fit_loses_nothing(fitted, toy):
    recognizer = copy.deepcopy(fitted)
    with pytest.raises(ValueError, match="all text or all numbers"):
        recognizer.partial_fit([toy("jar", 0)], [7], [0])
    with pytest.raises(ValueError, match=r"image 1: .* empty"):
        recognizer.fit([toy("jar", 0), np.zeros((9, 9), np.uint8)], ["jar"] * 2, [0, 90])
    assert repr(recognizer.observe(toy("can", 5))) == repr(fitted.observe(toy("can", 5)))


@pytest.mark.parametrize("make", [ViewRecognizer, ViewRecognizer.as_published])
def test_one_view_of_an_object_and_half_a_turn_of_another(make, toy):
    poses = [("jar", 40), *(("can", angle) for angle in range(0, 181, 20))]
    recognizer = make().fit([toy(*pose) for pose in poses], *zip(*poses, strict=True))
    belief = recognizer.observe(toy("jar", 40))
    assert (belief.label, round(belief.angle)) == ("jar", 40)
    beyond = recognizer.observe(toy("can", 270), recognizer.observe(toy("can", 90)), 180)
    assert beyond.label == "can" and np.isfinite(beyond.uncertainty)
    assert make().fit([toy("jar", 40)], ["jar"], [40]).observe(toy("jar", 40)).label == "jar"


def test_any_transformer_can_be_the_features(views, toy):
    recognizer = ViewRecognizer(features=PCA(10, random_state=0)).fit(*views(["mug", "can"], 30))
    assert recognizer.predict([toy("mug", 15)]).tolist() == ["mug"]


def test_save_and_load(fitted, views, toy, tmp_path):
    fitted.save(tmp_path / "toys.npz")
    loaded = ViewRecognizer.load(tmp_path / "toys.npz")
    assert repr(loaded.observe(toy("mug", 10))) == repr(fitted.observe(toy("mug", 10)))
    assert "jar" in loaded.partial_fit(*views(["jar"], 90)).classes_


def test_a_file_of_format_1_still_opens(toy):
    recognizer = ViewRecognizer.load(Path(__file__).parent / "views_format_1.npz")
    belief = recognizer.observe(toy("can", 90))
    assert (belief.label, belief.known) == ("can", True)
    assert belief.misfit < 0.2 and angle_error(belief.angle, 90) < 1


# What release 0.2.0 answered after two looks, for a file that it wrote from its defaults.
@pytest.mark.parametrize(
    ("kind", "angle", "name", "numbers"),
    [
        ("mug", 100, "mug", (176.15, 2.643, 0.2703)),
        ("can", 215, "can", (282.0, 2.104, 0.3475)),
        ("jar", 10, "unknown", (170.36, 90.0, 1.6918)),
    ],
)
def test_a_recognizer_of_format_2_answers_as_before(toy, tmp_path, kind, angle, name, numbers):
    old = ViewRecognizer.load(Path(__file__).parent / "views_format_2.npz")
    old.save(tmp_path / "again.npz")
    for recognizer in (old, ViewRecognizer.load(tmp_path / "again.npz")):
        b = recognizer.observe(toy(kind, angle + 70), recognizer.observe(toy(kind, angle)), 70)
        assert b.name == name
        assert (b.angle, b.uncertainty, b.misfit) == pytest.approx(numbers, abs=0.006)


# The same for format 3: the first look's turn, and the second's angle, uncertainty and misfit.
@pytest.mark.parametrize(
    ("kind", "angle", "name", "numbers"),
    [
        ("mug", 100, "mug", (-54.285, 181.692, 3.694, 0.4174)),
        ("can", 215, "can", (40.572, 274.099, 2.815, 0.4334)),
        ("jar", 10, "unknown", (-157.115, 172.527, 90.0, 1.7956)),
        ("twin", 170, "mug", (-147.825, 266.033, 4.844, 0.6707)),
    ],
)
def test_a_recognizer_of_format_3_answers_as_before(toy, tmp_path, kind, angle, name, numbers):
    old = ViewRecognizer.load(Path(__file__).parent / "views_format_3.npz")
    old.save(tmp_path / "again.npz")
    for recognizer in (old, ViewRecognizer.load(tmp_path / "again.npz")):
        first = recognizer.observe(toy(kind, angle))
        b = recognizer.observe(toy(kind, angle + 70), first, 70)
        assert (b.name, b.position) == (name, None)
        found = first.next_turn, b.angle, b.uncertainty, b.misfit
        assert found == pytest.approx(numbers, abs=0.02)


# What the release answered, for a file that it wrote from as_published() after calibrate.
@pytest.mark.parametrize(
    ("kind", "angle", "answer", "numbers"),
    [
        ("mug", 10, ("mug", "label"), (169.6, 0.5, 10.4, 1.0, 0.07)),
        ("mug", 250, ("mug", None), (None, 1.0, 249.3, 1.3, 0.05)),
        ("can", 130, ("can", "angle"), (106.7, 1.0, 133.3, 0.9, 0.04)),  # a second look
        ("plain", 10, ("plain", "angle"), (None, 1.0, 0.0, 90.0, 0.0)),
        ("jar", 10, ("twin", "label"), (-115.3, 0.929, 275.3, 0.7, 0.36)),
    ],
)
def test_a_published_recognizer_of_format_1_answers_as_before(
    toy, tmp_path, kind, angle, answer, numbers
):
    old = ViewRecognizer.load(Path(__file__).parent / "published_format_1.npz")
    old.save(tmp_path / "again.npz")
    for recognizer in (old, ViewRecognizer.load(tmp_path / "again.npz")):
        b = recognizer.observe(toy(kind, angle))
        assert (b.name, b.doubt, recognizer.planner_.give_up_above) == (*answer, 70)
        found = b.next_turn, b.confidence, b.angle, b.uncertainty, b.misfit
        assert found == pytest.approx(numbers, abs=0.06)


@pytest.mark.parametrize("checks", [(), (SecondLook(),)])
def test_a_second_look_at_a_poor_fit_is_ours_and_not_the_papers(toy, views, checks):
    recognizer = ViewRecognizer.as_published()
    if checks:
        recognizer.set_params(checks=checks)
    recognizer.fit(*views(["can", "jar"], step=10)).calibrate(*views(["can", "jar"], step=7))
    x = recognizer.describe([toy("can", 40)])[0]
    # A step across all the vertices' directions adds distance and favours no angle.
    across = np.linalg.svd(recognizer.fst_.vertices_[recognizer.fst_.vertices_of("can")])[2][-1]
    spoiled = recognizer.observe_features(x + 2 * recognizer.residual_ * across)
    assert recognizer.observe_features(x).next_turn is None
    assert spoiled.uncertainty < 3.5
    assert (spoiled.doubt == "angle") == (spoiled.next_turn is not None) == bool(checks)


def test_a_default_stage_takes_nested_parameters():
    assert ViewRecognizer().set_params(likelihood__largest=20).likelihood.largest == 20
    assert ViewRecognizer().stage("likelihood").largest == 40


def test_bad_input(fitted, toy):
    image = toy("mug", 0)
    with pytest.raises(NotFittedError):
        ViewRecognizer().observe(image)
    with pytest.raises(NotFittedError):
        ViewRecognizer().predict([image])
    with pytest.raises(ValueError, match="2 images"):
        ViewRecognizer().fit([image, image], ["mug"], [0, 90])
    with pytest.raises(ValueError, match="no images"):
        ViewRecognizer().fit([], [], [])
    with pytest.raises(ValueError, match="as a list"):
        fitted.predict(image)
    for options in [{"turn": 5}, {"after": fitted.observe(image)}]:
        with pytest.raises(ValueError, match="both after= and turn="):
            fitted.observe(image, **options)
    with pytest.raises(ValueError, match="finite"):
        fitted.observe(image, fitted.observe(image), np.nan)


def test_pretrained_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match=r"geon_lab\[pretrained\]"):
        ViewRecognizer.pretrained()


def test_pretrained_from_a_folder(views, toy, tmp_path):
    transformers = pytest.importorskip("transformers", reason="needs the pretrained extra")
    config = transformers.Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=2)
    transformers.Dinov2Model(config).save_pretrained(tmp_path / "tiny")
    ViewRecognizer.pretrained(tmp_path / "tiny").fit(*views(["mug", "can"], 45)).save(
        tmp_path / "r"
    )
    assert ViewRecognizer.load(tmp_path / "r").predict([toy("can", 20)]).tolist() == ["can"]
