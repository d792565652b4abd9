"""The FST against faiss and scikit-learn, and `observe` against DINOv2 with the nearest view."""

import functools
from collections.abc import Iterator

import faiss
import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from timing import Row, median_seconds

from geon_lab.geometry.solids import Mesh
from geon_lab.simulation.parts import LABELS, part_mesh
from geon_lab.simulation.shading import Turntable
from geon_lab.trajectories.angles import angle_error
from geon_lab.trajectories.fst import QUERIES_AT_ONCE, FSTClassifier
from geon_lab.trajectories.light_proof.pretrained import network_tokens
from geon_lab.trajectories.planning import BestViewPlanner
from geon_lab.trajectories.recognizer import ViewRecognizer


def rows() -> Iterator[Row]:
    yield from search_rows()
    yield from photograph_rows()
    for n_objects in (10, 100):
        yield from planning_rows(n_objects)


def curve_points(labels: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Points of smooth random closed curves in 80 dimensions, one curve a label."""
    harmonics = 1 + np.arange(12) // 2
    waves = np.cos(np.radians(angles)[:, None] * harmonics + np.arange(12) % 2 * np.pi / 2)
    shapes = np.random.default_rng(0).normal(size=(labels.max() + 1, 12, 80))
    return np.einsum("nk,nkd->nd", waves / harmonics, shapes[labels]).astype(np.float32)


def curve_vertices(n_objects: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    labels, angles = np.divmod(np.arange(0, 360 * n_objects, 3), 360)
    return curve_points(labels, angles), labels, angles


def search_rows() -> Iterator[Row]:
    rng = np.random.default_rng(1)
    fst = FSTClassifier().fit(*curve_vertices(10))
    labels, angles = rng.integers(10, size=20_000), rng.uniform(0, 360, 20_000)
    queries = curve_points(labels, angles) + 0.1 * rng.standard_normal((20_000, 80), np.float32)
    samples = np.vstack([fst.point_at(c, np.arange(360)) for c in range(10)]).astype(np.float32)
    index = faiss.IndexFlatL2(80)
    index.add(samples)
    neighbors = KNeighborsClassifier(1).fit(samples, np.arange(len(samples)) // 360)
    peers = {
        "faiss": lambda x: index.search(x, 1)[1][:, 0],
        "scikit-learn": lambda x: neighbors.kneighbors(x, return_distance=False)[:, 0],
    }

    ours = fst.project(queries)
    for search in peers.values():
        their_labels, their_angles = np.divmod(search(queries), 360)
        assert np.array_equal(their_labels, ours.labels)
        assert angle_error(ours.angles, angles).mean() <= angle_error(their_angles, angles).mean()

    def products(x: np.ndarray) -> None:
        for start in range(0, len(x), QUERIES_AT_ONCE):
            fst.weights_ @ x[start : start + QUERIES_AT_ONCE].T

    for work, x, names, repeats in [
        ("FST, 20,000 queries, 10 × 120 vertices", queries, list(peers), 5),
        ("FST, one query", queries[:1], ["scikit-learn"], 501),
    ]:
        seconds, floor, *theirs = (
            median_seconds(functools.partial(call, x), repeats)
            for call in (fst.project, products, *map(peers.get, names))
        )
        for name, peer_seconds in zip(names, theirs, strict=True):
            yield Row(work, seconds, f"{name}, every 1°", peer_seconds, "3×", floor)


def photograph_rows() -> Iterator[Row]:
    """100 objects: the ten parts, stretched and painted in ten ways. Pairs of them are twins."""
    rng = np.random.default_rng(2)
    styles = zip(rng.uniform(0.7, 1.3, (10, 3)), rng.uniform(0.4, 1, (10, 3)), strict=True)
    objects = [
        (Turntable(Mesh(mesh.vertices * stretch, mesh.triangles), size=128), paint)
        for stretch, paint in styles
        for mesh in map(part_mesh, LABELS)
    ]

    def picture(label: int, angle: float) -> np.ndarray:
        table, paint = objects[label]
        return (table.render(angle)[..., None] * paint).astype(np.uint8)

    labels, angles = np.divmod(np.arange(0, 36_000, 10), 360)
    images = list(map(picture, labels, angles))
    recognizer = ViewRecognizer()
    seconds = median_seconds(lambda: recognizer.fit(images, labels, angles), 1)
    yield Row("ViewRecognizer.fit, 100 objects × 36 views", seconds, target="under 30 s")

    # The peer stores this object's real tokens among random ones; the search costs the same.
    image = picture(1, 95)
    stored = rng.normal(0, 384**-0.5, (len(images), 384)).astype(np.float32)
    stored[labels == 1] = network_tokens(images[36:72])[0]

    def peer() -> int:
        return labels[np.argmax(stored @ network_tokens([image])[0][0])]

    belief = recognizer.observe(image)
    assert belief.label == peer() and belief.next_turn is not None  # so planning is included
    x = recognizer.describe([image])[0]
    yield Row(
        "ViewRecognizer.observe with planning, 100 objects × 36 views",
        median_seconds(lambda: recognizer.observe(image), 101),
        "DINOv2, nearest view",
        median_seconds(peer, 9),
        "20×",
        median_seconds(lambda: recognizer.fst_.weights_ @ x, 101),
    )
    large = np.kron(image, np.ones((24, 32, 1), np.uint8))
    yield Row("the same on 12 megapixels", median_seconds(lambda: recognizer.observe(large)))


def planning_rows(n_objects: int) -> Iterator[Row]:
    vertices, labels, angles = curve_vertices(n_objects)
    recognizer = ViewRecognizer().fit_features(vertices, labels, angles)
    size = f"{n_objects} × 120 vertices"
    seconds = median_seconds(lambda: BestViewPlanner().fit(recognizer.fst_, 0.1), 1)
    yield Row(f"best views for every pair and pose, {size}", seconds)

    def fuse(n_views: int) -> None:
        belief = recognizer.observe_features(vertices[0])
        for k in range(1, n_views):
            belief = recognizer.observe_features(vertices[k], belief, 3)

    for n_views in (4, 40):
        yield Row(
            f"fusing {n_views} views, {size}", median_seconds(functools.partial(fuse, n_views))
        )
