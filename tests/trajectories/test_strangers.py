import copy

import numpy as np
import pandas as pd
import pytest

from geon_lab import ViewRecognizer, read_photograph
from geon_lab.trajectories.framing import frame_object
from geon_lab.trajectories.light_proof.surface import COLOR_BINS, N_BINS, surface_histograms


@pytest.fixture(scope="module")
def lone(views):
    return ViewRecognizer().fit(*views(["mug"], 30))


def test_the_colour_bins_are_where_they_are_said_to_be(toy):
    colors = surface_histograms(frame_object(toy("mug", 0)), 0, 0, 0, 1, 0)
    joined = np.concatenate(list(colors.values()))
    assert len(joined) == N_BINS and np.square(joined[COLOR_BINS]).sum() == pytest.approx(1)
    assert COLOR_BINS.stop - COLOR_BINS.start == len(colors["colour"]) + len(
        colors["relative colour"]
    )


def test_a_miss_is_forgiven_unless_it_lies_in_colour(lone, toy):
    x = lone.describe([toy("mug", 0)])[0]
    in_color = np.zeros(N_BINS, bool)
    in_color[COLOR_BINS] = True
    for columns, known in ((~in_color, True), (in_color, False)):
        miss = np.random.default_rng(0).normal(size=N_BINS) * columns
        miss *= (0.9 * lone.checks_[1].far_[0]) ** 0.5 / np.linalg.norm(miss)
        assert lone.observe_features(x + miss).known == known
        assert not lone.observe_features(x + 2 * miss).known


def test_calibrating_one_object_on_poor_views_lets_no_stranger_in(lone, views, toy):
    images, labels, _ = views(["mug"], 50)
    calibrated = copy.deepcopy(lone).calibrate([image[..., ::-1] for image in images], labels)
    assert not any(calibrated.observe(toy(kind, 40)).known for kind in ("can", "jar", "plain"))


def test_an_unknown_view_has_no_angle(lone, toy):
    x = lone.describe([toy("mug", 40)])[0]
    x[COLOR_BINS] += 0.02
    assert lone.observe(toy("mug", 40)).uncertainty < 10
    assert not (belief := lone.observe_features(x)).known and belief.uncertainty >= 90


def test_two_objects_are_reported_as_that(lone, toy):
    belief = lone.observe(np.hstack([toy("mug", 0), toy("can", 0)]))
    assert (belief.name, belief.n_objects) == ("unknown", 2) and "2 objects" in str(belief)
    assert lone.observe(toy("can", 0)).n_objects == 1


def test_a_calibrated_bunny_is_no_stegosaurus(real_data):
    folder = real_data("views/cad/tum_bunny")
    listed = pd.read_csv(folder / "views.csv")
    low, high = (
        ([read_photograph(folder / name) for name in own["file"]], [0] * len(own), own["azimuth"])
        for _, own in listed.groupby(listed["elevation"] > 20)
    )
    calibrated = ViewRecognizer().fit(*low).calibrate(*high)
    strangers = sorted(real_data("views/turns/dino/up16").glob("*.jpg"))
    assert not any(calibrated.observe(read_photograph(file)).known for file in strangers)
