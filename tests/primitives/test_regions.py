from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from geon_lab.geometry.camera import Camera
from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.patches import ScaledPatches
from geon_lab.primitives.regions import RegionGrowing, neighbor_graph


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sets(st.tuples(st.integers(0, 12), st.integers(0, 12)), min_size=1, max_size=60))
@example({(k, 2 * k) for k in range(9)})
@example({(3, k) for k in range(4)})
@example(set(np.ndindex(9, 9)))
def test_the_graph_is_its_definition(points):
    points = np.array(sorted(points))
    d = cdist(points, points, "sqeuclidean")
    detour = np.maximum(d[:, None, :], d[None, :, :]).min(axis=2)
    assert np.array_equal(neighbor_graph(points), np.argwhere(np.triu(detour >= d, 1)))


def parts_of(labels, min_radius=5):
    """Group an image whose patches are scored 0.7 for the class that `labels` gives them."""
    recognizer = SimpleNamespace(
        sample=ScaledPatches().sample,
        classes_=np.array(["background", "box", "cone"]),
        scores=lambda _, centers: 0.15 + 0.55 * np.eye(3)[labels[*centers.T]],
    )
    depth = np.ones(labels.shape)
    depth[20, 20] = np.nan
    return RegionGrowing(min_radius).group(
        RangeImage.from_depth(depth, Camera(99, 99, 50, 40)), recognizer
    )


@pytest.fixture
def labels():
    labels = np.zeros((80, 100), int)
    labels[10:45, 10:45], labels[10:40, 45:70], labels[55:72, 70:90] = 1, 2, 1
    return labels


def test_parts_split_where_the_label_changes_or_a_gap_lies(labels):
    model = parts_of(labels)
    assert [(p.id, p.shape, p.solid) for p in model.parts] == [
        (1, "box", None),
        (2, "cone", None),
        (3, "box", None),
    ]
    assert model.parts[0].confidence == pytest.approx(0.7)
    assert np.mean(np.array([0, 1, 2, 1])[model.part_map] == labels) > 0.98
    assert model.part_map[20, 20] == 0


def test_specks_and_slivers_join_what_surrounds_them(labels):
    labels[28:32, 28:32] = 2
    labels[60:64, 8:60] = 2
    assert len(parts_of(labels, min_radius=0.5).parts) == 5
    model = parts_of(labels)
    assert len(model.parts) == 3
    assert model.part_map[30, 30] == 1 and model.part_map[62, 30] == 0


@pytest.mark.parametrize(("label", "n_parts"), [(0, 0), (2, 1)])
def test_an_image_of_one_class(label, n_parts):
    assert len(parts_of(np.full((40, 40), label)).parts) == n_parts
