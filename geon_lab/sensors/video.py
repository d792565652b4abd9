"""Take evenly spaced views from a video of one turn."""

import logging
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from geon_lab.sensors.pictures import with_source

SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mts", ".wmv"}
N_VIEWS = 36  # one every 10°; closer views gain less than an uneven turn loses
LARGEST_SIDE = 640  # pixels
FASTEST = 30  # frames a second; a slow-motion video's others are dropped
LONGEST = 300  # seconds
MOST_FRAMES = 5 * N_VIEWS  # held at once: about 170 MB
THUMBNAIL = (48, 48)  # pixels; motion is measured on these, where most noise has averaged out
FLICKER = 4  # grey levels by which noise and compression may change a still scene
LEAST_MOTION = 0.05  # grey levels beyond that, on average: five pixels that change by a tenth
# Shares of the usual change from the first frame:
BACK_AT_START, FAR_FROM_START = 0.25, 0.5
OVERSHOOT = 0.2  # the share of the motion, at its end, that may lie beyond a full turn


def is_video(path: Path) -> bool:
    """Tell by its name whether a file is a video."""
    return path.suffix.lower() in SUFFIXES


def read_turn(path: Path) -> list[tuple[np.ndarray, float]]:
    """Return up to `N_VIEWS` upright frames, each with the degrees turned since the first."""
    frames: dict[int, np.ndarray] = {}
    small, stride = [], 1
    for number, (frame, seconds) in enumerate(_frames(path)):
        small.append(np.asarray(Image.fromarray(frame).resize(THUMBNAIL, Image.Resampling.BOX)))
        if number % stride == 0:
            frames[number] = with_source(frame, f"{path} at {seconds:.1f} s")
        if len(frames) > MOST_FRAMES:
            stride *= 2
            frames = {k: kept for k, kept in frames.items() if k % stride == 0}

    start, stop = _one_turn(np.array(small, np.float32), path)
    if not (held := np.array([k for k in frames if start <= k < stop])).size:
        raise ValueError(f"{path}: the object moves for too small a part of the video; trim it")
    wanted = np.linspace(start, stop, N_VIEWS, endpoint=False)
    chosen = np.unique(held[np.abs(held - wanted[:, None]).argmin(axis=1)]).tolist()
    return [(frames[k], 360 * (k - chosen[0]) / (stop - start)) for k in chosen]


def _frames(path: Path) -> Iterator[tuple[np.ndarray, float]]:
    """Yield frames and their times. FFmpeg sets them upright, and evens out a phone's rate."""
    import imageio.v3 as iio  # most readers of photographs never need it

    logging.getLogger("imageio_ffmpeg").setLevel(logging.ERROR)  # it warns of every resizing
    count = 0
    try:
        facts = iio.immeta(path, plugin="FFMPEG")
        rate, duration = min(facts["fps"] or FASTEST, FASTEST), facts["duration"]
        shrink = f"min(1,{LARGEST_SIDE}/max(iw,ih))"
        filters = f"fps={rate},scale='iw*{shrink}':'ih*{shrink}':flags=area"
        if duration <= LONGEST:
            options = ["-xerror", "-vf", filters, "-t", str(LONGEST + 1)]  # stop at any damage
            for frame in iio.imiter(path, plugin="FFMPEG", output_params=options):
                yield frame, count / rate
                count += 1
    except (OSError, RuntimeError, IndexError) as error:
        raise ValueError(f"{path}: it is not a video, or is damaged or unfinished") from error
    if max(duration, count / rate) > LONGEST:
        raise ValueError(f"{path}: it is longer than {LONGEST // 60} minutes; trim it to one turn")
    if not count or count / rate < 0.97 * duration - 0.2:  # the sound may last a little longer
        raise ValueError(
            f"{path}: it is damaged: only {count / rate:.1f} s of {duration:.1f} s can be read"
        )


def _one_turn(small: np.ndarray, path: Path) -> tuple[int, int]:
    """Return the frames at 0° and at 360°, without the still ends and what follows a full turn."""
    exposure = small.mean(axis=(1, 2, 3), keepdims=True) + 1
    small = small * (exposure.mean() / exposure)  # a phone keeps adjusting it
    from_first, from_last = _change(small, small[0]), _change(small, small[-1])
    if from_first.max() < LEAST_MOTION:
        warnings.warn(f"{path}: nothing is seen to move in it", stacklevel=2)
        return 0, len(small)
    usual = from_first.max() / 2
    start = _still_frames(from_first, usual)
    end = max(len(small) - 1 - _still_frames(from_last[::-1], usual), start + 1)
    step = np.median(_change(small[start:end], small[start + 1 : end + 1]))

    late = end - int(OVERSHOOT * (end - start))
    nearest = late + int(from_first[late : end + 1].argmin())
    if from_first[nearest] < min(BACK_AT_START * usual, from_first[end] / 2):
        end = nearest
    elif from_first[end] > FAR_FROM_START * usual + step:
        warnings.warn(
            f"{path}: it does not end as it began, so it may not be one whole turn before a fixed "
            "camera, and its angles may be wrong",
            stacklevel=2,
        )
    return start, end + bool(from_first[end] > step / 2)  # a loop stops one frame short of 360°


def _still_frames(change: np.ndarray, usual: float) -> int:
    """Count the frames after the first for which the change from it stays level, before it rises.

    Shake and flicker set that level, so no threshold would find the bend in every video.
    """
    far = np.convolve(change > FAR_FROM_START * usual, np.ones(3), "valid") == 3  # not one jolt
    early = change[1 : int(far.argmax()) + 1]
    if len(early) < 3 or not np.ptp(early):
        return 0
    # The best of the curves a + b max(0, t − bend) is the one that correlates most.
    t = np.arange(1, len(early) + 1)
    likeness = [np.corrcoef(np.maximum(t - bend, 0), early)[0, 1] for bend in range(len(early))]
    bend = int(np.argmax(likeness))
    return bend if bend > 1 else 0  # both of those are straight lines


def _change(frames: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (np.abs(frames - other) - FLICKER).clip(0).mean(axis=(1, 2, 3))
