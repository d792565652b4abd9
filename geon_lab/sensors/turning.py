"""How far an object turned between its pictures, judged by the pictures.

Repeats are dropped, the turn ends where its first view comes back, and what does not come back is
refused. The other pictures are taken at a steady rate, as far as their changes bear that out.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from geon_lab.errors import InputError

SURVEY, THUMBNAIL = 48, 32  # pixels a side, of the whole picture and of the part that moves
MOVING = 0.25  # of the greatest change in any pixel
CONTRAST = 20  # grey levels by which an object surely differs from its backdrop
STILL = 0.5  # grey levels: pictures that differ less show nothing that moves
# The least and the most by which a view may differ from itself, in shares of the spread, which is
# the distance between two unrelated views.
NOISE, SHAKE = 0.03, 0.25
PAUSE = 4  # times the usual wait for a new frame
RESUMED = 0.4  # the least overlap of what changes before a pause and after it
ONE_STEP = 1.4  # times its neighbours: one step in 200 of an even turn is longer
WIDEST_GAP = 1 / 8  # of a turn: views that lie farther apart do not show how far
ROUGH = 1.5  # over √views: about twice the roughness of the changes in a usual even turn
# Some sides of an object change faster than others, so even in a steady turn the angles that the
# amount of change suggests lie this many degrees from the true ones.
USUAL_DISCORD = 9.0


class Turn(NamedTuple):
    """The pictures that make one turn, their angles, and the angles' expected error in degrees."""

    kept: np.ndarray
    angles: np.ndarray
    doubt: float


def measure_turn(pictures: Sequence[np.ndarray], filmed: bool) -> Turn:
    """Find one turn in a video's frames or in photographs, or raise `InputError`."""
    count, small = len(pictures), thumbnails(pictures)
    apart = distances(small)
    if count < 4 or (spread := np.quantile(apart, 0.75)) < STILL:
        return Turn(np.arange(count), np.arange(count) * 360 / count, 90.0 * filmed)  # a guess

    steps = np.diagonal(apart, 1)
    noise = 6 * np.quantile(steps, 0.05) if filmed else 0.12 * np.quantile(steps, 0.75)
    same = np.clip(noise, NOISE * spread, SHAKE * spread)
    news = _new_views(apart, same, filmed)
    paused = _pauses(small, apart, news, same, filmed)
    kept = np.flatnonzero(~paused)
    if len(news) < 3:
        raise InputError("it shows only two different views")
    apart = apart[np.ix_(kept, kept)]
    widths = _widths([pictures[k] for k in kept.tolist()])
    ends = [*_returns(apart, same, spread, filmed), len(kept)]
    if not (count := next((end for end in ends if not _is_half(widths[:end])), 0)):
        raise InputError("it seems to go only half way round")
    gap = _gap(apart) if count == len(kept) else 1
    kept, step = kept[:count], 360 / (count - 1 + gap)
    steady = step * np.arange(count)

    # How far the angles that the amount of change suggests run ahead of the steady ones.
    marks = np.flatnonzero(np.isin(kept, news))
    travel = np.cumsum([0, *(shifts := _shifts(small[kept[marks]]))])
    lead = np.interp(range(count), marks, travel / travel[-1] * steady[marks[-1]] - steady[marks])
    # A long object's changes repeat every half turn, so that part is less of a sign.
    opposite = np.roll(lead, count // 2)
    sign = (np.abs(lead - opposite).mean() + 0.3 * (lead + opposite).std()) / 2 / USUAL_DISCORD
    if not filmed and len(shifts) >= 15:  # in small even steps, the change itself changes smoothly
        roughness = np.median(np.abs(np.diff(np.log(shifts + 1e-9), 2)))
        sign = max(sign, roughness * np.sqrt(count) / ROUGH)
    missing = max(gap - 1, 1.5 * (not filmed and _skips(apart[:count, :count]))) * step / 2
    if filmed and paused[kept[count // 20] : kept[-1 - count // 20]].any():
        # A hand paused. Neither measure can be trusted, so go up to half way between them.
        angles = steady + np.clip(sign - 0.5, 0, 0.5) * lead
        return Turn(kept, angles, max(USUAL_DISCORD, 0.8 * np.abs(lead).mean(), missing))
    # Large steps show less change than they make, so the lead understates the error.
    return Turn(kept, steady, max(1.3 * np.abs(lead).mean() * min(1, sign) ** 3, missing))


def comes_full_circle(pictures: Sequence[np.ndarray]) -> bool:
    """Tell whether the last picture is clearly the first one's neighbour."""
    apart = distances(thumbnails(pictures))
    return len(apart) >= 6 and apart[0, -1] < min(_one_step(apart), 0.7 * np.median(apart[0]))


def thumbnails(pictures: Sequence[np.ndarray]) -> np.ndarray:
    """Shrink the part of the pictures that moves, and even out exposure, tint and shake."""
    whole = np.array([shrunk(picture, SURVEY) for picture in pictures])
    exposure = whole.mean(axis=(1, 2), keepdims=True) + 20  # a black picture has none to tell
    gain = exposure.mean(axis=0) / exposure
    # The root forgives a passer-by, and the bell looks for the object near the middle.
    change = np.sqrt(np.abs(whole * gain - np.median(whole * gain, axis=0))).mean(axis=(0, 3)) ** 2
    change *= np.outer(bell := np.hanning(SURVEY + 2)[1:-1] ** 0.5, bell)
    rows, columns = np.nonzero(change >= MOVING * change.max())
    box = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / SURVEY
    small = np.array([shrunk(picture, THUMBNAIL, box) for picture in pictures]) * gain
    # A shake of the camera adds a multiple of the mean picture's slopes, across and down.
    slopes = np.reshape(np.gradient(mean := small.mean(axis=0), axis=(0, 1)), (2, -1))
    shakes = (small - mean).reshape(len(small), -1) @ np.linalg.pinv(slopes)
    return small - (shakes @ slopes).reshape(small.shape)


def shrunk(picture: np.ndarray, side: int, box: ArrayLike = (0, 0, 1, 1)) -> np.ndarray:
    """Scale a box, given in shares of the picture, to a square of RGB; transparent is black."""
    image = Image.fromarray(picture)
    corners = tuple(np.multiply(box, image.size * 2))
    image = image.resize((side, side), Image.Resampling.BILINEAR, corners, reducing_gap=2)
    pixels = np.asarray(image.convert("RGBA"), np.float32)
    return pixels[..., :3] * pixels[..., 3:] / 255


def distances(small: np.ndarray) -> np.ndarray:
    """Return the root mean square difference between every two thumbnails."""
    rows = (small - small.mean(axis=0)).reshape(len(small), -1).astype(float)
    products = rows @ rows.T / rows.shape[1]
    return np.sqrt((products.diagonal() + products.diagonal()[:, None] - 2 * products).clip(0))


def _new_views(apart: np.ndarray, same: float, filmed: bool) -> np.ndarray:
    """List the pictures that show something new; a turn back over the same views shows nothing."""
    news, place = [0], 0
    for k in range(1, len(apart)):
        first = max(place - 4 * filmed, 0)
        nearest = first + int(apart[k, news[first : place + 5]].argmin())
        between = 0.7 * apart[k, k - 1] if nearest < len(news) - 1 else 0  # two earlier frames
        if apart[k, news[nearest]] < max(same, between):
            place = nearest
        else:
            place = len(news)
            news.append(k)
    return np.array(news)


def _pauses(
    small: np.ndarray, apart: np.ndarray, news: np.ndarray, same: float, filmed: bool
) -> np.ndarray:
    """Mark the pictures that were taken while the object stood still, or went back and forth."""
    waits = np.diff(news, append=len(small))
    beside = (np.roll(waits, 1) + np.roll(waits, -1)) / 2
    at_end = np.minimum(range(len(news)), range(len(news))[::-1]) < 3  # a jolt may come first
    beside[at_end] = 0
    usual = int(np.median(waits)) if filmed else 1
    margin, step = len(small) // 8, np.median(apart[news, news - 1])
    paused, reach = np.zeros(len(small), bool), 1 + len(news) // 24
    for k in np.flatnonzero(waits > (PAUSE * beside.clip(usual) if filmed else 1)):
        before, after = (
            np.square(small[news[(k + side) % len(news)]] - small[news[k]]).sum(axis=(0, 2))
            for side in (-reach, reach)
        )
        # What stops goes on from the same place. A mug's handle that hides comes out elsewhere.
        overlap = before @ after / (np.linalg.norm(before) * np.linalg.norm(after) + 1e-9)
        long_end = at_end[k] and waits[k] > WIDEST_GAP * len(small)
        if overlap > (RESUMED if filmed else RESUMED / 3) or (filmed and long_end):
            first, last = news[k], news[k] + waits[k] - 1
            if apart[first, first : last + 1].max() > 2 * same:  # it went back, and came here again
                again = apart[first, last : last - 2 * usual : -1]
                last -= int(again.argmin()) if again.min() < same else 0
            elif filmed:  # take in every frame that differs from the middle one by noise alone
                start = max(first - margin, 0)
                from_middle = apart[(first + last) // 2, start : last + 1 + margin]
                noise = 1.5 * np.median(from_middle[first - start : last + 1 - start])
                at_rest = from_middle <= max(min(noise, same), step / 2)
                first, last = start + np.flatnonzero(at_rest)[[0, -1]]
            paused[first + 1 : last + 1] = True
    return paused


def _returns(apart: np.ndarray, same: float, spread: float, filmed: bool) -> Iterator[int]:
    """Yield each picture at which the first one comes back, and the turn seems to begin again."""
    count, from_first, steps = len(apart), apart[0], np.diagonal(apart, 1)
    shorter = np.minimum(np.r_[steps[0], steps], np.r_[steps, steps[-1]])  # of a view's two steps
    for k in range(int(np.argmax(from_first > 0.7 * from_first.max())) + 1, count):
        late = k > 0.75 * count
        if from_first[k] > from_first[k - 1 : count if late else k + 2].min():
            continue
        # The far side of a box is like the near one, so a return must be close and must last.
        # Late in the turn there is no such risk.
        if filmed:
            least = 0 if k == count - 1 else SHAKE * spread if late else same
            close = np.clip(0.6 * shorter, least, SHAKE * spread)
            start = slice(min(k, 2 * (count - k) + 2))  # the speed may differ the second time
            again = (apart[k:, start] < close[start]).any(axis=1)
        else:
            close = np.clip(0.3 * shorter, NOISE * spread, SHAKE * spread / (1 if late else 2))
            again = np.diagonal(apart, k) < close[: count - k]
        if from_first[k] < min(close[0], close[k]) and again.mean() >= 0.9:
            yield k


def _widths(pictures: Sequence[np.ndarray]) -> np.ndarray:
    """Count the columns of each picture that differ from the backdrop at its two sides."""
    whole = np.array([shrunk(picture, SURVEY) for picture in pictures])
    backdrop = np.median(whole[:, :, [0, -1]], axis=(0, 2))[:, None]
    moving_rows = whole.std(axis=0).max(axis=(1, 2)) > CONTRAST / 4
    unlike = np.abs(whole - backdrop).max(axis=3) * moving_rows[:, None] / CONTRAST
    return (unlike.max(axis=1).clip(0, 1) ** 2).sum(axis=1)


def _is_half(widths: np.ndarray) -> bool:
    """Anything is as wide from behind as from the front, so it widens twice in a whole turn."""
    mean, once, twice = np.abs(np.fft.fft(widths, max(len(widths), 3)))[:3]
    return len(widths) >= 6 and once > max(0.05 * mean, 2 * twice)


def _gap(apart: np.ndarray) -> int:
    """Return the steps from the last picture to the first, if they can be told."""
    if (across := apart[0, -1]) <= _one_step(apart):
        return 1
    # They are as many as it takes, at either end, for the view to change that much.
    growth = (apart[0] + apart[-1, ::-1]) / 2
    early = np.maximum.accumulate(growth[: int(WIDEST_GAP * len(apart)) + 2])
    if across > min(early[-1], growth[-len(early) :].min(), 0.9 * growth.max()):
        raise InputError("it does not end as it began")
    return max(1, int(np.abs(early - across).argmin()))


def _one_step(apart: np.ndarray) -> float:
    """Return the greatest distance at which the last picture may be one step from the first."""
    steps = np.diagonal(apart, 1)
    return ONE_STEP * np.sqrt(steps[[0, -1]].max() * np.quantile(steps, 0.75))


def _skips(apart: np.ndarray) -> bool:
    """Tell whether one step is as long as the two before it, and as the two after it."""
    steps, pairs = np.diagonal(apart, 1), np.diagonal(apart, 2)
    return bool((steps[2:-2] > 1.1 * np.maximum(pairs[:-3], pairs[3:])).any())


def _shifts(small: np.ndarray) -> np.ndarray:
    """Estimate how many pixels each picture's marks have moved by the next: |ΔI| / |∂I/∂x|."""
    moving = small.std(axis=0).mean(axis=2, keepdims=True)
    moving = np.minimum(4 * moving / moving.max(), 1)
    slopes = (moving * np.abs(np.gradient(small, axis=2))).sum(axis=(1, 2, 3)) + 1
    changes = (moving * np.abs(np.diff(small, axis=0))).sum(axis=(1, 2, 3))
    shifts = changes / (slopes[1:] + slopes[:-1]) * 2
    return np.minimum(shifts, 3 * np.median(shifts))  # more is a jolt or a passing hand
