"""Explain an image's convex regions with as few solids as will fit them.

Every choice compares `Fit.worth`, the pixels explained, less a price for each further part.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from geon_lab.geometry.solids import SHAPES
from geon_lab.primitives.solid_fitting import distance
from geon_lab.primitives.solid_fitting.background import background_plane, lies_on, standing_out
from geon_lab.primitives.solid_fitting.distance import HIGH, LOW
from geon_lab.primitives.solid_fitting.fitting import GOOD, Fit, Sample, best_fit, bounding_box
from geon_lab.primitives.solid_fitting.guesses import principal_axes
from geon_lab.primitives.solid_fitting.outlines import label_pixels
from geon_lab.primitives.solid_fitting.surface import Surface

SMALLEST = 16  # pixels in a region worth a look
# These bound the time that a frame takes. Regions are taken largest first.
MOST_REGIONS = 200
MOST_TRIALS = 400  # fits of pieces, after which nothing more is split


@dataclass
class Search:
    """``vote(pixels)`` gives the classifier's probability of each class for a set of pixels."""

    surface: Surface
    vote: Callable[[np.ndarray], dict[str, float]]
    fits: list[Fit] = field(default_factory=list)
    planes: list[np.ndarray] = field(default_factory=list)  # tables, floors and walls
    trials: int = 0

    def run(self) -> None:
        """Fill ``fits`` and ``planes``."""
        waiting = self.surface.regions(SMALLEST)
        for _ in range(MOST_REGIONS):
            if not waiting:
                break
            sample = Sample.of(self.surface, waiting.pop(0))
            if any(_share(lies_on(flat, sample)) > 0.8 for flat in self.planes):
                continue
            votes = self.vote(sample.pixels)
            if (flat := background_plane(self.surface, sample, votes)) is None:
                self.fits += self._split(sample, best_fit(self.surface, sample, votes), depth=3)
            elif len(sample.pixels) > 200 and _share(lies_on(flat, sample)) > 0.15:
                self.planes.append(flat)
                # What stands out from the plane may be an object that a faint crease let in.
                waiting += self.surface.pieces(
                    standing_out(self.surface, flat, sample), 2 * SMALLEST
                )
                waiting.sort(key=len, reverse=True)
        self._merge()
        self._dissolve()
        self._reconsider()

    def _fit(self, pixels: np.ndarray, *starts: Fit) -> Fit | None:
        self.trials += 1
        return best_fit(self.surface, Sample.of(self.surface, pixels), self.vote(pixels), starts)

    def _price(self, large: Fit, small: Fit, one: Fit | None = None) -> float:
        """Return the worth by which two parts must beat the ``one`` that would replace them."""
        both = len(large.sample.pixels) + len(small.sample.pixels)
        seam, groove = self.surface.contact(small.sample.pixels, large.sample.pixels)
        touching = seam + groove >= 6
        price = 20 + min((0.04 if touching else 0.07) * both, 0.5 * len(small.sample.pixels))
        if seam > groove and large.shape != small.shape and min(large.vote, small.vote) > 0.7:
            return 20  # the classifier sees two things
        heights = small.sample.heights(large.faces), large.sample.heights(small.faces)
        convex = all(_share(h < 2.5) > 0.9 for h in heights)
        ridge = touching and max(h.mean() for h in heights) < -1
        if convex and (seam > groove or ridge):
            # Nothing concave parts them. One crooked box is likelier than two that meet so neatly.
            price += 0.03 * both
            if one and one.shape == large.shape == small.shape == "box":
                price += min(max(large.agreement - one.agreement, 0), 0.3) * both
        elif touching and groove > 2 * seam:  # even one perfect box is two if a groove crosses it
            price = -0.03 * both if len(small.sample.pixels) > max(0.2 * both, 150) else 20
        return price

    def _split(self, sample: Sample, whole: Fit | None, depth: int) -> list[Fit]:
        """Return the region's fit, or those of its pieces if they explain it clearly better."""
        best, most = ([whole], whole.worth) if whole else ([], 0.0)
        if depth == 0 or len(sample.pixels) < 80 or self.trials > MOST_TRIALS:
            return best
        for seeds in self._seeds(sample, whole):
            fits = sorted(self._share_out(sample.pixels, seeds), key=lambda fit: -fit.worth)
            worth = _worth(fits) - sum(self._price(fits[0], fit, whole) for fit in fits[1:])
            if worth > most + 0.01 * len(sample.pixels):
                best, most = fits, worth
                if min(fit.fidelity for fit in fits) > GOOD:
                    break
        if not best or best == [whole]:
            return best
        taken = np.concatenate([fit.sample.pixels for fit in best])
        left = np.setdiff1d(sample.pixels, taken, assume_unique=True)
        best += [fit for pixels in self.surface.pieces(left, 80) if (fit := self._fit(pixels))]
        return [piece for fit in best for piece in self._split(fit.sample, fit, depth - 1)]

    def _seeds(self, sample: Sample, whole: Fit | None) -> Iterator[list[np.ndarray]]:
        """Suggest divisions: at fainter creases, round what the solid misses, and into halves."""
        pixels, least = sample.pixels, max(SMALLEST, len(sample.pixels) // 25)
        if len(pieces := self.surface.pieces(self.surface.clear_of(pixels, 0.6), least)) > 1:
            yield pieces[:4]
        if whole and (whole.fidelity > GOOD or whole.shape not in SHAPES):
            return
        points = self.surface.points(pixels)
        if whole:
            on = np.abs(distance.distances(whole.faces, points)) < sample.tolerance
            if missed := self.surface.pieces(pixels[~on], least):
                yield [pixels[on], *missed[:2]]
        length = principal_axes(sample.points)[2]
        low, high = np.sort(sample.points @ length)[np.array([2, 3]) * len(sample.points) // 5]
        yield [pixels[points @ length <= low], pixels[points @ length >= high]]

    def _share_out(self, pixels: np.ndarray, seeds: Sequence[np.ndarray]) -> list[Fit]:
        """Fit the seeds; then twice give each pixel to the nearest surface and fit again."""
        fits = [fit for seed in seeds if len(seed) >= SMALLEST and (fit := self._fit(seed))]
        for _ in range(2):
            if len(fits) > 1:
                shares = zip(self._nearest(pixels, fits), fits, strict=True)
                fits = [
                    again
                    for share, fit in shares
                    if (pieces := self.surface.pieces(share, SMALLEST))
                    and (again := self._fit(np.concatenate(pieces), fit))
                ]
        return fits

    def _nearest(self, pixels: np.ndarray, fits: Sequence[Fit]) -> list[np.ndarray]:
        """Return for each fit the pixels that are nearer to its surface than to the others'."""
        points = self.surface.points(pixels)
        gaps = [
            np.abs(distance.distances(fit.faces, points))
            + 0.1 * np.maximum(distance.distances(fit.model, points), 0)
            for fit in fits
        ]
        nearest = np.argmin(gaps, axis=0)
        return [pixels[nearest == k] for k in range(len(fits))]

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
        outside = small.sample.heights(large.model)
        if outside.min() * small.sample.tolerance > min(0.25, 2.5 * large.sample.width):
            return None
        pixels = np.concatenate([large.sample.pixels, small.sample.pixels])
        if large.shape not in SHAPES:
            # A learned shape has no surface to check. Its pieces together are no longer than one.
            together = bounding_box(np.vstack([large.sample.points, small.sample.points]))
            alone, both = (np.max(box[HIGH] - box[LOW]) for box in (large.model, together))
            return self._fit(pixels) if small.shape == large.shape and both < 1.3 * alone else None
        is_other = small.shape == "sphere" or (small.shape != "cylinder" and small.vote > 0.85)
        if large.shape == "cylinder" and not is_other and _share(outside < 1.5) > 0.8:
            return replace(large, sample=replace(large.sample, pixels=pixels))  # a cup's inside
        if _share(small.sample.heights(large.faces) < 2 + 0.15 * np.maximum(outside, 0)) < 0.7:
            return None
        one = self._fit(pixels, large, small)
        if one is None or one.worth < _worth([large, small]) - self._price(large, small, one):
            return None
        return one if _share(np.abs(small.sample.heights(one.model)) < 2) > 0.6 else None

    def _dissolve(self) -> None:
        """Hand a part's pixels to the two or more that it bridges, if they explain them as well."""
        for fit in sorted(self.fits, key=lambda fit: fit.worth):
            pixels = fit.sample.pixels
            if fit not in self.fits or self.surface.outlined(pixels) > 0.95:
                continue
            others = [other for other in self.fits if other is not fit]
            heirs = [
                other for other in others if self.surface.contact(pixels, other.sample.pixels)[0]
            ]
            if len(heirs) < 2:
                continue
            shares = zip(self._nearest(pixels, heirs), heirs, strict=True)
            grown = [
                again
                for share, heir in shares
                if (again := self._fit(np.concatenate([heir.sample.pixels, share]), heir))
            ]
            if _worth(grown) > _worth([fit, *heirs]) - self._price(heirs[0], fit):
                self.fits = [other for other in others if other not in heirs] + grown

    def _reconsider(self) -> None:
        """Name doubtful slivers again, now with the pixels that the creases took from them."""
        if not (doubtful := [k for k, fit in enumerate(self.fits) if fit.vote < 0.8]):
            return
        labels = label_pixels(self.surface, self.fits, self.planes)
        for k in doubtful:
            fit, pixels = self.fits[k], np.flatnonzero(np.pad(labels[1:-1, 1:-1] == k + 1, 1))
            if len(fit.sample.pixels) < 0.8 * len(pixels):
                votes = self.vote(pixels)
                rivals = {
                    shape: rival
                    for shape, vote in votes.items()
                    if (rival := best_fit(self.surface, fit.sample, {shape: vote}, [fit]))
                }
                grown = Sample.of(self.surface, pixels, crease=2.0)
                if best := best_fit(self.surface, grown, votes, list(rivals.values())):
                    self.fits[k] = rivals.get(best.shape, fit)


def _worth(fits: Sequence[Fit]) -> float:
    return sum(fit.worth for fit in fits)


def _share(holds: np.ndarray) -> float:
    return np.count_nonzero(holds) / len(holds)
