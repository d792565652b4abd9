"""Name a region: fit the shapes that the two networks suggest, and weigh the evidence."""

import math
from dataclasses import dataclass, field

import numpy as np

from geon_lab.primitives.solid_fitting.fitting import Fit, exposed_body, fit_shape
from geon_lab.primitives.solid_fitting.frame import Frame, Region
from geon_lab.primitives.solid_fitting.judges import Evidence, Judges
from geon_lab.primitives.solid_fitting.segmenting import KINDS
from geon_lab.primitives.solid_fitting.shapes import FITTED
from geon_lab.primitives.solid_fitting.surface import spread
from geon_lab.primitives.stages import Scorer

# A shape is fitted if the two networks give it this probability on average; or the lower one, while
# no shape explains the region with a fair score.
SUGGESTED, POSSIBLE = 0.15, 0.08
FAIR_SCORE = 0.7
FEW_STARTS = 2  # of a fit, to save time on an unlikely shape or a small region
LIKELY = 0.4  # the probability from which a shape gets all its starts
SMALL = 200  # pixels: a region with fewer is mostly a scrap of something, and gets less time
MOST_SHAPES = 3  # that are fitted to one region
AGREED = 0.9  # a pooled vote at which no second look is taken
VOTE_FLOOR = 0.005  # added to every score, so that no single patch has a veto
FEWEST_PIXELS = 64  # in a region worth naming
HOPELESS = 0.1  # the segmenter's probability of any primitive, below which a region is left

LEAST_PROBABILITY = 0.005  # keeps log odds finite
CERTAIN = 8  # log odds beyond which the segmenter tells us nothing more
FEW_LINKS = 3  # added to a count of links, so that one or two of them prove little
LONE_LEAD = 0.3  # the lead in score of a fit that had no rival


@dataclass(frozen=True, eq=False)
class Candidate:
    """A region with its best explanation. ``fit`` is None for a taught shape, and for none."""

    region: Region
    shape: str | None = None
    confidence: float = 0.0
    fit: Fit | None = None
    evidence: dict[str, Evidence] = field(default_factory=dict)  # for each fitted shape


@dataclass(frozen=True, eq=False)
class Namer:
    """Names the regions of one frame; the looks are those of `SolidGrouping`."""

    frame: Frame
    scorer: Scorer
    judges: Judges
    first_look: int
    second_look: int

    def worth_naming(self) -> list[int]:
        """List the segments that may be parts, or pieces of one."""
        knows_more = not {*self.scorer.classes_} <= {"background", *KINDS[1:-1]}
        return [
            k
            for k, pixels in self.frame.pixels.items()
            if len(pixels) >= FEWEST_PIXELS
            and (knows_more or self.frame.kinds([k])[1:-1].sum() > HOPELESS)
        ]

    def name(self, numbers: list[int]) -> Candidate:
        """Return the best explanation of these segments, taken together."""
        region = self.frame.region(numbers)
        kinds = dict(zip(KINDS, self.frame.kinds(numbers).tolist(), strict=True))
        votes = self.votes(region, max(kinds, key=kinds.__getitem__))
        favorite = max(votes, key=votes.__getitem__)
        if favorite not in FITTED and favorite != "background":
            # A taught shape has no surface to check, so its vote is all the evidence.
            return Candidate(region, favorite, votes[favorite] * (1 - kinds["background"]))
        support = {
            s: (p + kinds.get(s, kinds["other"])) / 2 for s, p in votes.items() if s in FITTED
        }
        fits, exposed = self._fits(region, support)
        if not fits:
            return Candidate(region)
        common = about_region(self.frame, region, kinds, votes, exposed)
        evidence = {fit.shape: common | about_fit(region, fit, fits, kinds, votes) for fit in fits}
        confidences = self.judges.probabilities("is_part", evidence.values())
        best = fits[confidences.argmax()]
        return Candidate(region, best.shape, float(confidences.max()), best, evidence)

    def votes(self, region: Region, expected: str) -> dict[str, float]:
        """Pool the scores of a few patches, and of more if they doubt the segmenter's shape."""
        surface, image = self.frame.surface, self.frame.image
        few = spread(region.inner, max(self.first_look, self.second_look))
        centers = np.column_stack(np.divmod(few, surface.raw.shape[1]))
        centers = centers * surface.step + surface.step // 2
        scores = self.scorer.scores(image, centers[: self.first_look])
        classes, votes = self.scorer.classes_.tolist(), _pooled(scores)
        is_settled = votes.max() > AGREED or expected in (classes[votes.argmax()], "other")
        if not is_settled and len(centers) > self.first_look and len(region.pixels) >= SMALL:
            scores = np.vstack([scores, self.scorer.scores(image, centers[self.first_look :])])
            votes = _pooled(scores)
        return dict(zip(classes, votes.tolist(), strict=True))

    def _fits(self, region: Region, support: dict[str, float]) -> tuple[list[Fit], float]:
        """Fit the shapes that have support. Also return the largest of their `exposed_body`."""
        fits: list[Fit] = []
        exposed, is_small = 0.0, len(region.pixels) < SMALL
        for shape in sorted(support, key=support.__getitem__, reverse=True)[:MOST_SHAPES]:
            is_explained = any(fit.score > FAIR_SCORE for fit in fits) and not exposed
            if support[shape] > (SUGGESTED if is_explained or is_small else POSSIBLE):
                most_starts = FEW_STARTS if is_small or support[shape] < LIKELY else None
                if fit := fit_shape(self.frame.views, region, shape, most_starts):
                    fits.append(fit)
                    exposed = max(exposed, exposed_body(self.frame.views, region, fit))
        return fits, exposed


def _pooled(scores: np.ndarray) -> np.ndarray:
    """The geometric mean of each class's scores, scaled to sum to 1."""
    pooled = np.exp(np.log(scores + VOTE_FLOOR).mean(axis=0))
    return pooled / pooled.sum()


def log_odds(probability: float) -> float:
    """Return ln(p / (1 − p)), kept finite."""
    return math.log((probability + LEAST_PROBABILITY) / (1 - probability + LEAST_PROBABILITY))


def about_region(
    frame: Frame, region: Region, kinds: dict[str, float], votes: dict[str, float], exposed: float
) -> Evidence:
    """Return the evidence that all of a region's fits share."""
    own, ground = region.is_own, region.ground
    links_out, ties = own @ frame.link_counts, own @ frame.agreement * ~own  # to each other segment
    heights = (region.points - ground.point) @ ground.normal if ground else np.ones(1)
    doubts = kinds["background"], kinds["other"], votes.get("background", 0)
    return {
        "no_part": [log_odds(p) for p in doubts],
        "seen": [
            *map(math.log, (len(region.pixels), region.pitch, region.tolerance / region.width)),
            *region.outline.tolist(),
            float(np.minimum(frame.opinions.is_thing.flat[region.inner[::4]], CERTAIN).mean()),
        ],
        "piece": [
            float((ties / (links_out + FEW_LINKS)).max()),
            log_odds(float(ties.sum() / (ties.sum() + len(region.pixels)))),
        ],
        "stands": np.tanh(np.array([heights.min(), heights.max()]) / region.width).tolist(),
        "exposed": [math.sqrt(exposed)],
    }


def about_fit(
    region: Region, fit: Fit, fits: list[Fit], kinds: dict[str, float], votes: dict[str, float]
) -> Evidence:
    """Return the evidence on one of a region's ``fits``."""
    rival_score = max([0, *(other.score for other in fits if other is not fit)])
    lead = max(fit.score, 0) - rival_score if len(fits) > 1 else LONE_LEAD
    return {
        "shape": [
            *(float(fit.shape == kind) for kind in KINDS[1:-1]),
            *map(log_odds, (kinds.get(fit.shape, kinds["other"]), votes[fit.shape])),
        ],
        "fit": [log_odds(fit.inliers), *fit.sight, math.sqrt(fit.sight.empty), lead],
        "pose": [float(fit.is_upright), *np.log(np.sort(fit.model.lengths) / region.width)],
    }
