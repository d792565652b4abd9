"""Train the solid fitter's judges on simulated scenes, after any change to what comes before them.

    python training/train_judges.py judges.npz

It takes about eight minutes on one core, and needs no PyTorch.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from tqdm import tqdm
from untidy.streams import CALIBRATION, hanging_scenes, mixed_scenes

from geon_lab.primitives.recognizer import PrimitiveRecognizer
from geon_lab.primitives.solid_fitting.frame import Region
from geon_lab.primitives.solid_fitting.grouping import Explanation, SolidGrouping
from geon_lab.primitives.solid_fitting.judges import Evidence, Examples, Judges
from geon_lab.primitives.stages import Scorer
from geon_lab.simulation.scenes import SimulatedScene

# Where each round of the judges' training ends, as a share of the scenes. What comes before a
# judge depends on the others' decisions, so each round gathers examples under the last one's.
JUDGING_ROUNDS = (0.05, 0.2, 1.0)


def train_judges(recognizer: PrimitiveRecognizer, scenes: int = 5000, seed: int = 0) -> Judges:
    """Train judges for a recogniser, so that a part's confidence is the chance that it is right.

    They learn from ``scenes`` (at least 100) of `mixed_scenes`, and as many `hanging_scenes`.
    """
    judges, start = None, 0
    for share in JUDGING_ROUNDS:
        numbers = range(start, start := round(share * scenes))
        mixed = mixed_scenes(tqdm(numbers, "Judging", leave=False, delay=2), seed, CALIBRATION)
        both = chain.from_iterable(zip(mixed, hanging_scenes(seed, numbers), strict=True))
        judges = Judges().fit(gather_examples(both, recognizer, judges))
    return judges


class _Novices(Judges):
    """Judges with no experience, who gather the first examples. They keep all, and join nothing."""

    def probabilities(self, question: str, rows: Iterable[Evidence]) -> np.ndarray:
        """Return ½ for every row."""
        return np.array([0.5 for _ in rows])


def gather_examples(
    scenes: Iterable[SimulatedScene], scorer: Scorer, judges: Judges | None
) -> Examples:
    """Return each question's evidence and true answers, as they arise under these judges."""
    grouping = SolidGrouping(judges=judges or _Novices())
    examples: Examples = defaultdict(lambda: ([], []))
    for truth in scenes:
        for question, evidence, answer in _marked(grouping.explain(truth.image, scorer), truth):
            examples[question][0].append(evidence)
            examples[question][1].append(answer)
    return examples


def _marked(found: Explanation, truth: SimulatedScene) -> Iterator[tuple[str, Evidence, bool]]:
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train the solid fitter's judges.")
    parser.add_argument("out", help="the .npz file to write")
    train_judges(PrimitiveRecognizer.load()).save(parser.parse_args().out)
