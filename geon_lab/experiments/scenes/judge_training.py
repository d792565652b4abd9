"""Train the fitter's judges: explain simulated scenes, and mark each decision against the truth."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from geon_lab.experiments.scenes.scene_scores import size_errors
from geon_lab.primitives.solid_fitting.frame import Region
from geon_lab.primitives.solid_fitting.grouping import Explanation, SolidGrouping
from geon_lab.primitives.solid_fitting.judges import Judges
from geon_lab.primitives.solid_fitting.measuring import SIZE_PRECISION
from geon_lab.primitives.stages import Scorer
from geon_lab.simulation.scenes import SimulatedScene

Examples = dict[str, tuple[np.ndarray, np.ndarray]]


class _Novices(Judges):
    """Judges with no experience, who gather the first examples. They keep all, and join nothing."""

    def probabilities(self, question: str, evidence: list[list[float]]) -> np.ndarray:
        """Return ½ for every row."""
        return np.full(len(evidence), 0.5)


def gather_examples(
    scenes: Iterable[SimulatedScene], scorer: Scorer, judges: Judges | None
) -> Examples:
    """Return each question's evidence and true answers, as they arise under these judges."""
    grouping, rows = SolidGrouping(judges=judges or _Novices()), defaultdict(list)
    for truth in scenes:
        for question, evidence, answer in _marked(grouping.explain(truth.image, scorer), truth):
            rows[question].append([*evidence, answer])
    tables = {question: np.array(found, np.float32) for question, found in rows.items()}
    return {question: (table[:, :-1], table[:, -1] > 0) for question, table in tables.items()}


def _marked(found: Explanation, truth: SimulatedScene) -> Iterator[tuple[str, list[float], bool]]:
    """The scenes are small, so the working grid is the image itself."""
    things = truth.part_map.ravel()
    areas = np.bincount(things[np.isfinite(truth.image.depth).ravel()])

    def match(pixels: np.ndarray) -> tuple[int, float]:
        """The thing that most of the pixels show, and their intersection over union with it."""
        shared = np.bincount(things[pixels])
        k = int(shared.argmax())
        return k, shared[k] / (areas[k] + len(pixels) - shared[k])

    def shape_of(region: Region) -> str | None:
        k, overlap = match(region.pixels)
        return truth.shapes.get(k) if overlap >= 0.5 else None

    tried = [c for trial in found.trials for c in (*trial.pair, trial.union)]
    for candidate in dict.fromkeys([*found.candidates, *tried]):
        true_shape = shape_of(candidate.region)
        for shape, evidence in candidate.evidence.items():
            yield "is_part", evidence, shape == true_shape
    for trial in found.trials:
        first, second = (match(candidate.region.pixels)[0] for candidate in trial.pair)
        yield "is_one_thing", trial.evidence, first == second != 0
    for part, sizes in zip(found.scene.parts, found.sizes, strict=True):
        k, overlap = match(np.flatnonzero(found.scene.part_map == part.id))
        if part.solid and overlap >= 0.5 and truth.shapes.get(k) == part.shape:
            errors = size_errors(part.solid, truth.solids[k - 1])
            for name, evidence in sizes.items():
                yield "is_measured", evidence, errors[name] <= SIZE_PRECISION
