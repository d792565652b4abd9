"""The fitter's steps, one at a time."""

from types import SimpleNamespace

import numpy as np
import pytest
import train_judges
from sklearn.base import clone

import geon_lab as gl
from geon_lab.primitives.migrations import FROM_FORMAT_1
from geon_lab.primitives.solid_fitting.bodies import body_of, sighting_of
from geon_lab.primitives.solid_fitting.fitting import fit_shape
from geon_lab.primitives.solid_fitting.frame import Frame, survey
from geon_lab.primitives.solid_fitting.grouping import SolidGrouping
from geon_lab.primitives.solid_fitting.joining import join_pieces, split_segments
from geon_lab.primitives.solid_fitting.judges import Judges, shipped_judges
from geon_lab.primitives.solid_fitting.measuring import measured
from geon_lab.primitives.solid_fitting.naming import Namer
from geon_lab.primitives.solid_fitting.relations import find_supports, relate
from geon_lab.primitives.solid_fitting.segmenting import (
    LINKS,
    Opinions,
    at_nodes,
    relief_maps,
    segment,
)
from geon_lab.primitives.solid_fitting.shapes import FITTED
from geon_lab.primitives.solid_fitting.surface import Ripple, Surface, smoothed, without_terraces
from geon_lab.simulation.noise import StereoModel, smooth_noise
from geon_lab.simulation.scenes import simulate, wall
from geon_lab.simulation.tabletop import moved, viewpoint

RNG = np.random.default_rng(0)
ROLL = gl.Cylinder(np.array([0, 0.1, 0.04]), 0.04, 0.4, np.array([1.0, 0, 0]))
POST = gl.Box(np.array([0, 0, 0.1]), np.array([0.14, 0.06, 0.2]))
POSE = viewpoint([ROLL, POST], 0.8, 30)


@pytest.fixture(scope="module")
def truth():
    table = gl.Box(np.array([0, 0, -0.02]), np.array([4, 4, 0.04]))
    return simulate(
        [moved(s, *POSE) for s in (ROLL, POST)], [moved(table, *POSE)], StereoModel(), 0
    )


@pytest.fixture(scope="module")
def namer(truth):
    return Namer(
        Frame(truth.image, 110_000), gl.PrimitiveRecognizer.load(), shipped_judges(), 8, 24
    )


@pytest.fixture(scope="module")
def pieces(namer):
    found = [namer.name([number]) for number in namer.worth_naming()]
    return sorted(found, key=lambda piece: -len(piece.region.pixels))


def test_the_surface_finds_its_own_focal_length_and_bridges_pinholes(truth):
    depth = np.ones((100, 120))
    depth[::2, ::2], depth[40:50, 40:50] = np.nan, np.nan
    surface = Surface.from_image(gl.RangeImage.from_depth(depth, gl.Camera(90, 90, 60, 50)), 10**5)
    assert surface.focal == pytest.approx(90, rel=1e-3)
    assert np.isfinite(surface.raw[2:38, 2:-2]).all()
    assert np.isnan(surface.raw[42:48, 42:48]).all()
    assert Surface.from_image(truth.image, 110_000).focal == pytest.approx(525 / 2, rel=1e-3)


def test_smoothing_removes_grain_and_keeps_a_step():
    clean = np.where(np.arange(80) < 40, 1.0, 1.1) * np.ones((60, 1), np.float32)
    noisy = (clean + RNG.normal(0, 0.002, clean.shape)).astype(np.float32)
    errors = smoothed(noisy, 250.0) - clean
    assert errors.std() < 0.001
    assert np.abs(errors[:, 38:42]).max() < 0.006


def test_terraces_become_a_slope_but_an_edge_stays_and_other_images_are_left_alone():
    camera, (rows, columns) = gl.Camera(450, 450, 80, 60), np.indices((120, 160))
    disparity = 1 + 0.003 * rows + 0.001 * columns + 0.3 * (columns > 100)
    levels = np.round(1 / (0.03 * np.round(disparity / 0.03)), 3)
    terraced = gl.RangeImage.from_depth(levels + RNG.normal(0, 1e-7, levels.shape), camera, 1)
    errors = (1 / without_terraces(terraced).depth - disparity)[10:-10, 10:-10]
    assert errors.std() < 0.15 * 0.03 / np.sqrt(12)
    kinect, close_up = 1 / (0.003 * np.round(disparity / 0.003)), np.round(0.2 + rows / 5000, 3)
    noisy = 1 / disparity + RNG.normal(0, 0.004, (30, *disparity.shape))
    for depth in 1 / disparity, kinect, close_up, 1.0 + (columns > 100), *noisy:
        image = gl.RangeImage.from_depth(depth, camera, 1)
        assert without_terraces(image) is image


def test_ripple_is_measured_at_each_range_though_neighbours_agree():
    near_and_far = np.where(np.arange(320) < 160, 1.0, 2.0)
    depth = near_and_far + 0.002 * near_and_far**2 * smooth_noise((240, 320), 1.5, RNG)
    assert np.diff(depth[:, :160], 2).std() / np.sqrt(6) < 0.0005
    assert [Ripple(depth)(z) for z in (1, 2)] == pytest.approx([0.002, 0.008], rel=0.25)


def test_a_planes_relief_is_flat_and_its_normal_true():
    normal, rays = np.array([0.36, 0.48, 0.8]), gl.Camera(200, 200, 30, 30).rays((60, 60))
    maps = relief_maps((1 / (rays @ normal)).astype(np.float32), rays.astype(np.float32), 200.0)
    assert maps[3:6, 20:40, 20:40].mean(axis=(1, 2)) == pytest.approx(normal, abs=1e-3)
    assert np.abs(maps[6:, 20:40, 20:40]).max() < 0.01


def test_right_opinions_give_the_right_segments_despite_a_wrong_link():
    things = np.zeros((64, 96), int)
    things[8:56, 5:33], things[8:56, 33:47], things[8:56, 47:90] = 1, 2, 1

    def odds(ids, links):
        same = [ids == np.roll(ids, np.negative(link), (0, 1)) for link in links]
        return np.where(same, 6, -6).astype(np.float32)

    links = odds(at_nodes(things), LINKS)
    links[0, 5, 7] = 6  # across the border of things 1 and 2
    is_thing = np.where(things, 6, -6).astype(np.float32)
    segments, *_ = segment(Opinions(is_thing, odds(things, LINKS[:2]), None, links), things >= 0)
    assert np.mean(segments == things) > 0.99


def test_holes_and_the_border_are_not_taken_for_an_outline():
    segments, depth = np.zeros((40, 40), np.int32), np.full((40, 40), 2, np.float32)
    segments[:20, 10:30], depth[:20, 10:30], depth[:, :10], depth[20:] = 1, 1, np.nan, 0.5
    inner, beyond = survey(
        np.flatnonzero(segments), np.array([False, True]), segments, depth, 200.0
    )
    assert beyond == pytest.approx([0.25, 0.25, 0.25, 0.25, 0], abs=1e-6)
    assert len(inner) == 18 * 18


def test_the_table_is_the_first_plane_and_the_ground_of_each_region(namer, pieces):
    table = namer.frame.planes[0]
    assert table.normal @ POSE[0][:, 2] > 0.9999
    assert all(piece.region.ground is table for piece in pieces)


def test_each_piece_is_named_and_its_own_shape_fits_it_best(namer, pieces):
    assert [piece.shape for piece in pieces] == ["box", "cylinder", "cylinder"]
    for piece in pieces:
        rivals = [fit_shape(namer.frame.views, piece.region, shape) for shape in ("cone", "sphere")]
        assert piece.fit.score > max([0.8, *(rival.score for rival in rivals if rival)])


def test_a_solid_that_is_too_tall_stands_in_empty_space(namer, pieces):
    post = pieces[0]
    assert post.fit.sight.empty < 0.02
    assert post.region.sight(namer.frame.views, post.fit.model.moved_out(1, 2, 0.1)).empty > 0.2


def test_the_ends_are_joined_measured_and_related(namer, pieces):
    parts, trials = join_pieces(namer, pieces)
    assert [trial.union for trial in trials] == parts[:1]
    bodies = measured([body_of(sighting_of(namer.frame, p, 0)) for p in parts], namer.frame.views)
    roll, post = (body.model for body in bodies)
    assert (roll.radius, roll.lengths[2]) == pytest.approx((0.04, 0.4), abs=0.008)
    assert sorted(post.lengths) == pytest.approx([0.06, 0.14, 0.2], abs=0.008)
    (support,) = find_supports(namer.frame.planes, bodies, np.array([0, -1, 0]))
    assert relate({1: roll, 2: post}, support.normal) == []
    nearer = roll._replace(origin=roll.origin - 0.03 * POSE[0][:, 1])
    assert [kind for _, kind, _ in relate({1: nearer, 2: post}, support.normal)] == ["beside"]


@pytest.fixture(scope="module")
def judges():
    rng = np.random.default_rng(0)
    chances = rng.random(4000)
    rows = [{"chance": [chance], "constant": [1]} for chance in chances]
    return Judges((16,), members=1).fit({"is_part": (rows, rng.random(4000) < chances)})


def test_a_judge_learns_probabilities_and_ignores_what_never_varied(judges):
    rows = [{"chance": [a], "constant": [b]} for a, b in [(0.2, 1), (0.8, 1), (0.8, 50)]]
    assert clone(judges).probabilities("is_part", rows) == pytest.approx([0.2, 0.8, 0.8], abs=0.06)


def test_a_judge_reads_its_evidence_by_name_or_refuses(judges):
    reordered = {"new": [7], "constant": [1], "chance": [0.2]}
    assert judges.probabilities("is_part", [reordered]) == pytest.approx([0.2], abs=0.06)
    with pytest.raises(ValueError, match="evidence 'chance'"):
        judges.probabilities("is_part", [{"odds": [0.2], "constant": [1]}])


def test_judges_of_ones_own_are_saved_with_the_recognizer(truth, tmp_path, monkeypatch):
    monkeypatch.setattr(train_judges, "JUDGING_ROUNDS", (0.5, 1.0))
    monkeypatch.setattr(train_judges, "Judges", lambda: Judges((16,), rounds=2, members=1))
    recognizer = gl.PrimitiveRecognizer.load()
    recognizer.set_params(grouping__judges=train_judges.train_judges(recognizer, scenes=12))
    recognizer.save(tmp_path / "mine.npz")
    found = gl.PrimitiveRecognizer.load(tmp_path / "mine.npz").find(truth.image)
    assert found.to_json() == recognizer.find(truth.image).to_json()
    assert found.to_json() != gl.find_primitives(truth.image).to_json()
    assert found.parts[0].shape == "box"


def test_a_cone_and_its_can_are_cut_apart_when_the_segmenter_has_merged_them():
    up = np.array([0, -1.0, 0])
    pair = [
        gl.Cylinder(np.array([0, 0.06, 0.8]), 0.05, 0.12, up),
        gl.Cone(np.array([0, -0.06, 0.8]), 0.05, 0.12, up),
    ]
    shapes = []
    for seed in range(8):
        frame = Frame(simulate(pair, [wall(1.2)], rng=seed).image, 110_000)
        first, *others = frame.pixels
        for number in others:
            frame.renumber(frame.pixels[number], number, first)
        namer = Namer(frame, gl.PrimitiveRecognizer.load(), shipped_judges(), 8, 24)
        parts, _ = split_segments(namer, [namer.name([first])])
        shapes.append(sorted(part.shape for part in parts))
    assert shapes.count(["cone", "cylinder"]) >= 6  # noise now and then spoils the fit of one end


def test_a_fifth_shape_is_fitted_once_it_is_listed(monkeypatch):
    monkeypatch.setitem(FITTED, "marble", FITTED["sphere"])
    scorer = SimpleNamespace(
        classes_=np.array(["background", "marble"]),
        scores=lambda _, centers: np.tile([0.02, 0.98], (len(centers), 1)),
    )
    image = simulate([gl.Sphere(np.array([0, 0, 0.8]), 0.06)], [wall(1.2)], rng=0).image
    (part,) = SolidGrouping(least_confidence=0).group(image, scorer).parts
    assert (part.shape, part.solid.radius) == ("marble", pytest.approx(0.06, abs=0.002))


@pytest.mark.parametrize(("stored", "now"), [(0.1, SolidGrouping().least_confidence), (0.8, 0.8)])
def test_a_grouping_of_format_1_keeps_the_settings_that_were_chosen(stored, now):
    old = {"first_look": 5, "max_pixels": 50_000, "least_confidence": stored, "calibration": (1,)}
    grouping = FROM_FORMAT_1["SolidGrouping"](old, {})
    assert (grouping.first_look, grouping.max_pixels, grouping.least_confidence) == (5, 50_000, now)
