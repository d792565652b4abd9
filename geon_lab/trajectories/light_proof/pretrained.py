"""Features from a pretrained network; the only module that needs the ``pretrained`` extra."""

import functools
from typing import Any, Self

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.base import clone
from sklearn.preprocessing import normalize

from geon_lab.trajectories.framing import FRAME
from geon_lab.trajectories.light_proof.histograms import FixedFeatures, HistogramFeatures
from geon_lab.trajectories.light_proof.shrinking import Shrinking
from geon_lab.trajectories.stages import Features, UpdatableFeatures

DINOV2 = "facebook/dinov2-small"
INPUT_SIZE = 224
IMAGENET_MEAN, IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class PretrainedFeatures(FixedFeatures):
    """DINOv2's tokens, which name objects, joined to our histograms, which tell angles.

    Parameters
    ----------
    model : str
        A DINOv2 model's name on the Hugging Face hub, or a folder that holds it as safetensors.
    weight : float
        The tokens' weight in the squared distance; the histograms weigh about 6 together.
    precision : "float32" or "bfloat16"
        bfloat16 is faster on processors that have it, and much slower on the others.
    histograms : Features, default `HistogramFeatures`
        `ViewRecognizer.pretrained` gives `LightProofFeatures`.
    shrinking : Shrinking, optional
        Shrinks the tokens along the directions in which turning an object moves them. The network
        confuses sides that look alike, so the angle is better left to the histograms.

    Attributes
    ----------
    wants_uncut : bool
        True, for the network does better with the background left in than with a ragged outline.
        `Features` says what follows from it.
    histograms_, shrinking_
        The two, fitted.
    """

    wants_uncut = True

    def __init__(
        self,
        model: str = DINOV2,
        weight: float = 3.0,
        precision: str = "float32",
        histograms: Features | None = None,
        shrinking: Shrinking | None = None,
    ) -> None:
        self.model = model
        self.weight = weight
        self.precision = precision
        self.histograms = histograms
        self.shrinking = shrinking

    def fit(self, frames: np.ndarray, labels: object = None) -> Self:
        """Fit the histograms and the shrinking; the network stays as it is."""
        if self.shrinking is not None:  # nothing else needs the network to run
            self.fit_tokens(self._tokens(frames), labels)
        return self._fit_histograms(frames, labels)

    def fit_transform(self, frames: np.ndarray, labels: object = None) -> np.ndarray:
        """Do `fit` and `transform` with one run of the network."""
        tokens = self._tokens(frames)
        self.fit_tokens(tokens, labels)._fit_histograms(frames, labels)
        return self.join(tokens, self._histograms().transform(frames))

    def fit_tokens(self, tokens: tuple[np.ndarray, np.ndarray], labels: object) -> Self:
        """Fit the shrinking alone, to tokens that are already computed."""
        self.shrinking_: Shrinking | None = None
        if self.shrinking is not None and labels is not None:
            rows = np.hstack(tokens)
            means = pd.DataFrame(rows).groupby(np.asarray(labels)).transform("mean").to_numpy()
            self.shrinking_ = clone(self.shrinking).partial_fit(rows, rows - means)
        return self

    def update(self, frames: np.ndarray, old_features: np.ndarray) -> np.ndarray:
        """Let the histograms go on learning, if they can."""
        if not isinstance(histograms := self._histograms(), UpdatableFeatures):
            return old_features
        n_bins = histograms.transform(frames[:1]).shape[1]
        tokens, counted = np.hsplit(old_features, [-n_bins])
        return np.hstack([tokens, histograms.update(frames, counted)])

    def transform(self, frames: np.ndarray) -> np.ndarray:
        """Run the network, and count the histograms."""
        return self.join(self._tokens(frames), self._histograms().transform(frames))

    def join(self, tokens: tuple[np.ndarray, np.ndarray], histograms: np.ndarray) -> np.ndarray:
        """Put the kinds of feature side by side."""
        rows = np.hstack(tokens)
        if self.shrinking is not None and (shrinking := getattr(self, "shrinking_", None)):
            rows = shrinking.transform(rows)
        return np.hstack([(self.weight / 2) ** 0.5 * rows, histograms])

    def _fit_histograms(self, frames: np.ndarray, labels: object) -> Self:
        self.histograms_ = clone(self.histograms or HistogramFeatures()).fit(frames, labels)
        return self

    def _tokens(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        uncut = frames.reshape(len(frames), 2, FRAME, FRAME, 3)[:, 1]
        return network_tokens(uncut, self.model, self.precision)

    def _histograms(self) -> Features:
        given: Any = getattr(self, "histograms_", self.histograms)
        return HistogramFeatures() if given is None else given


def network_tokens(
    images: Any, model: str = DINOV2, precision: str = "float32"
) -> tuple[np.ndarray, np.ndarray]:
    """Return each uint8 image's class token, and its patch tokens averaged over its quarters.

    Both have unit length.
    """
    torch, _ = import_extra()
    network = _network(str(model), precision)
    whole, quarters = [], []
    for start in range(0, len(images), 8):
        resized = [
            Image.fromarray(image).convert("RGB").resize((INPUT_SIZE, INPUT_SIZE))
            for image in images[start : start + 8]
        ]
        pixels = (np.array(resized) / 255 - IMAGENET_MEAN) / IMAGENET_SPREAD
        with torch.inference_mode():
            output = network(torch.from_numpy(pixels).permute(0, 3, 1, 2).to(network.dtype))
        tokens = output.last_hidden_state.float().numpy()
        half = round((tokens.shape[1] - 1) ** 0.5) // 2
        whole.extend(tokens[:, 0].copy())
        pooled = tokens[:, 1:].reshape(len(tokens), 2, half, 2, half, -1).mean(axis=(2, 4))
        quarters.extend(pooled.reshape(len(tokens), -1))
    return normalize(np.array(whole)), normalize(np.array(quarters))


def import_extra() -> tuple[Any, Any]:
    """Return torch and transformers, or say how to install them."""
    try:
        import torch
        import transformers
    except ImportError as error:
        raise ImportError(
            "pretrained features need the extra geon_lab[pretrained]: "
            "pip install torch transformers (in a checkout, put ./run before it)"
        ) from error
    return torch, transformers


@functools.cache
def _network(model: str, precision: str) -> Any:
    if precision not in ("float32", "bfloat16"):
        raise ValueError(f"precision must be 'float32' or 'bfloat16', not {precision!r}")
    torch, transformers = import_extra()
    # A saved recogniser names its model, so that name must never lead to a pickle or to code.
    network = transformers.Dinov2Model.from_pretrained(model, use_safetensors=True)
    return network.eval().to(getattr(torch, precision))
