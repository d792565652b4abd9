"""Explain an image's convex regions: set the background aside, then name, split and merge."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from geon_lab.geometry.solids import SHAPES
from geon_lab.primitives import distance
from geon_lab.primitives.fitting import GOOD, LARGEST, Fit, Sample, best_fit
from geon_lab.primitives.guesses import plane
from geon_lab.primitives.surface import Surface

SMALLEST = 16  # pixels in a region worth a look
MOST_REGIONS = 120  # the largest are looked at, which bounds the time that a frame can take


@dataclass
class Search:
    """``vote(pixels)`` gives the classifier's probability of each class for a set of pixels."""

    surface: Surface
    vote: Callable[[np.ndarray], dict[str, float]]
    fits: list[Fit] = field(default_factory=list)
    planes: list[np.ndarray] = field(default_factory=list)  # tables, floors and walls

    def run(self) -> None:
        """Fill ``fits`` and ``planes``."""
        waiting = self.surface.pieces(np.flatnonzero(self.surface.crease < 1), SMALLEST)
        for _ in range(MOST_REGIONS):
            if not waiting:
                break
            sample = Sample.of(self.surface, waiting.pop(0))
            if self._on_a_plane(sample):
                continue
            votes = self.vote(sample.pixels)
            if (rest := self._without_background(sample, votes)) is not None:
                waiting = sorted(waiting + rest, key=len, reverse=True)
            else:
                self.fits += self._split(sample, self._fit(sample, votes), depth=2)
        self._merge()

    def _fit(self, sample: Sample, votes: dict[str, float], *starts: Fit) -> Fit | None:
        shapes = {shape: vote for shape, vote in votes.items() if shape != "background"}
        return best_fit(self.surface, sample, shapes, starts)

    def _on_a_plane(self, sample: Sample) -> bool:
        return any(_share_on(known, sample, 1.5) > 0.8 for known in self.planes)

    def _without_background(
        self, sample: Sample, votes: dict[str, float]
    ) -> list[np.ndarray] | None:
        """If a region is mostly table, floor or wall, note its plane and return what is left."""
        extent = np.ptp(sample.points, axis=0).max()
        doubt = votes.get("background", 0.0)
        if doubt < 0.5 and extent < 0.7:
            return None
        if doubt < 0.9:  # a large box can look like a table; a good fit settles it
            fit = self._fit(sample, votes)
            if fit and fit.quality > 0.6 and _sides(fit) > (doubt > 0.5):
                return None
        if len(sample.pixels) < 200:
            return []
        flat = distance.refine(
            plane(sample.points, sample.normals), sample.points, 2 * sample.tolerance, 5
        )
        if doubt < 0.5 and np.ptp(sample.points[_on(flat, sample, 1.5)], axis=0).max() < LARGEST:
            return None
        if extent > 0.25 and _share_on(flat, sample, 1.5) > 0.25:
            self.planes.append(flat)
        # Only what stands in front of the plane can be an object that a faint crease let in.
        heights = distance.distances(flat, self.surface.points(sample.pixels))
        proud = sample.pixels[heights > 1.5 * sample.tolerance]
        return self.surface.pieces(proud, 2 * SMALLEST) if len(proud) < 0.9 * len(sample.pixels) else []

    def _split(self, sample: Sample, whole: Fit | None, depth: int) -> list[Fit]:
        """Return the fit, or those of the region's pieces if they explain it clearly better."""
        best = [whole] if whole else []
        if depth == 0 or len(sample.pixels) < 80 or (whole and whole.quality > GOOD):
            return best
        price = 8 + 0.04 * len(sample.pixels)  # of one more part
        most = whole.worth if whole else 0.0
        for seeds in self._seeds(sample, whole):
            fits = self._share_out(sample, seeds)
            worth = sum(fit.worth for fit in fits) - price * max(len(fits) - 1, 0)
            if worth > most:
                best, most = fits, worth
            if most + price > GOOD * len(sample.pixels):
                break
        if best == [whole]:
            return best
        return [piece for fit in best for piece in self._split(fit.sample, fit, depth - 1)]

    def _seeds(self, sample: Sample, whole: Fit | None) -> Iterator[list[np.ndarray]]:
        """Suggest ways to divide a region."""
        pixels, least = sample.pixels, max(SMALLEST, len(sample.pixels) // 25)
        pieces = self.surface.pieces(self.surface.clear_of_creases(pixels), least)
        if len(pieces) > 1:
            yield pieces[:4]
        points = self.surface.points(pixels)
        if whole and whole.shape in SHAPES:
            on = np.abs(distance.distances(whole.faces, points)) < sample.tolerance
            if rest := self.surface.pieces(pixels[~on], least):
                yield [pixels[on], *rest[:2]]
        offsets = sample.points - sample.points.mean(axis=0)
        along = points @ np.linalg.eigh(offsets.T @ offsets)[1][:, 2]
        low, high = np.sort(along)[[len(along) * 2 // 5, len(along) * 3 // 5]]
        yield [pixels[along <= low], pixels[along >= high]]

    def _share_out(self, sample: Sample, seeds: list[np.ndarray]) -> list[Fit]:
        """Fit each seed, give every pixel to the nearest of those surfaces, and fit again."""
        fits = [
            fit
            for seed in seeds
            if len(seed) >= SMALLEST
            and (fit := self._fit(Sample.of(self.surface, seed, 96), self.vote(seed)))
        ]
        if len(fits) < 2:
            return fits
        points = self.surface.points(sample.pixels)
        gaps = [
            np.abs(distance.distances(fit.faces, points))
            + 0.15 * np.maximum(distance.distances(fit.model, points), 0)
            for fit in fits
        ]
        nearest, again = np.argmin(gaps, axis=0), []
        for k, fit in enumerate(fits):
            for pixels in self.surface.pieces(sample.pixels[nearest == k], SMALLEST)[:1]:
                again.append(self._fit(Sample.of(self.surface, pixels), self.vote(pixels), fit))
        return [fit for fit in again if fit]

    def _merge(self) -> None:
        """Join parts that one solid explains as well as two: the ends of something half hidden."""
        refused = set()
        while True:
            self.fits.sort(key=lambda fit: -fit.worth)
            for pair in combinations(self.fits, 2):
                if pair not in refused and (joined := self._joined(*pair)):
                    self.fits = [joined, *(fit for fit in self.fits if fit not in pair)]
                    break
                refused.add(pair)
            else:
                return

    def _joined(self, large: Fit, small: Fit) -> Fit | None:
        points, tolerance = small.sample.points, small.sample.tolerance
        outside = distance.distances(large.model, points)
        if outside.min() > 0.25:
            return None
        pixels = np.concatenate([large.sample.pixels, small.sample.pixels])
        hollow = large.shape == "cylinder" and small.shape != "sphere"
        if (hollow or large.shape not in SHAPES) and np.mean(outside < 1.5 * tolerance) > 0.8:
            return replace(large, sample=replace(large.sample, pixels=pixels))  # a cup's inside
        leeway = 2 * tolerance + 0.15 * np.maximum(outside, 0)
        if np.mean(distance.distances(large.faces, points) < leeway) < 0.7:
            return None
        both = self._fit(Sample.of(self.surface, pixels), self.vote(pixels), large, small)
        price = 8 + 0.02 * len(large.sample.pixels) + 0.05 * len(small.sample.pixels)
        price = min(price, 0.5 * small.worth + 8)
        return both if both and both.worth > large.worth + small.worth - price else None


def _on(model: np.ndarray, sample: Sample, tolerances: float) -> np.ndarray:
    return np.abs(distance.distances(model, sample.points)) < tolerances * sample.tolerance


def _share_on(model: np.ndarray, sample: Sample, tolerances: float) -> float:
    return np.count_nonzero(_on(model, sample, tolerances)) / len(sample.points)


def _sides(fit: Fit) -> int:
    """Count the faces in view, taking a curved side for two."""
    flat = np.count_nonzero(np.isfinite(fit.faces[[distance.LOW, distance.HIGH]]))
    return int(flat) + 2 * (fit.shape != "box")
