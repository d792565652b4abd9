"""DINOv2's tokens for the accuracy benchmarks, for the peer and for `pretrained()`.

It runs in bfloat16 on both sides, and its tokens are kept in the user's cache folder, keyed on
the pixels.
"""

import functools

import joblib
import numpy as np
import platformdirs

from geon_lab.trajectories.framing import FRAME
from geon_lab.trajectories.light_proof.pretrained import PretrainedFeatures, network_tokens
from geon_lab.trajectories.recognizer import ViewRecognizer

memory = joblib.Memory(platformdirs.user_cache_path("geon_lab") / "benchmarks", verbose=0)
dinov2 = functools.partial(memory.cache(network_tokens), precision="bfloat16")


def uncut_tokens(frames: np.ndarray, images: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return the tokens that `pretrained()` takes, from frames that were made with ``uncut``."""
    squares = frames.reshape(len(frames), 2, FRAME, FRAME, 3)[:, 1]
    if images[0].shape[:2] != (FRAME, FRAME):
        return dinov2(squares)
    # COIL is cropped already, so its uncut frames are mostly the photographs, which the peer ran.
    whole, quarters = (np.array(tokens) for tokens in dinov2(images))
    differ = [(a != np.atleast_3d(b)).any() for a, b in zip(squares, images, strict=True)]
    if any(differ):
        whole[differ], quarters[differ] = dinov2(squares[differ])
    return whole, quarters


def pretrained_features(
    tokens: tuple[np.ndarray, np.ndarray], labels: np.ndarray, used: np.ndarray
) -> PretrainedFeatures:
    """Return the features stage of `pretrained()`, ready to `join`, as these views would fit it."""
    features = ViewRecognizer.pretrained().features
    return features.fit_tokens(tuple(kind[used] for kind in tokens), labels[used])
