"""Compare scores seed by seed, and give a paper's claim its verdict."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

CONFIDENCE = 0.95


class Judgement(NamedTuple):
    """A verdict, and the intervals behind it as text."""

    verdict: str
    evidence: str


def judge(comparisons: Mapping[str, tuple], observation: bool = False) -> Judgement:
    """Judge the claim that, in each named pair of `paired_gain`'s arguments, the first is higher.

    It is "supported" if every interval lies above zero, "contradicted" if every one lies below,
    and otherwise "inconclusive". An `observation` is what a paper saw in data that we do not have.
    Our data cannot contradict that, so it is at worst "not reproduced".
    """
    gain, margin = np.transpose([paired_gain(*pair) for pair in comparisons.values()])
    evidence = "; ".join(f"{name}: {interval(*pair)}" for name, pair in comparisons.items())
    if all(gain > margin):
        return Judgement("supported", evidence)
    if all(gain < -margin):
        return Judgement("not reproduced" if observation else "contradicted", evidence)
    return Judgement("inconclusive", evidence)


def paired_gain(first: pd.Series | float, second: pd.Series | float) -> tuple[float, float]:
    """The mean of first − second over the seeds, and the half-width of its 95% interval.

    Either may be a fixed mark. One seed shows no spread, so its interval is endless.
    """
    gains = pd.Series(first - second).dropna()
    if len(gains) < 2:
        return gains.mean(), np.inf
    return gains.mean(), stats.t.ppf((1 + CONFIDENCE) / 2, len(gains) - 1) * gains.sem()


def interval(first: pd.Series | float, second: pd.Series | float) -> str:
    """The 95% interval of `paired_gain`, as text."""
    gain, margin = paired_gain(first, second)
    if np.isinf(margin):
        return f"{gain:+.1f}, from one seed"
    return f"{gain - margin:+.1f} to {gain + margin:+.1f}"


def mean_and_spread(values: pd.Series, decimals: int = 1) -> str:
    """The mean and, given two values or more, their standard deviation, as text."""
    spread = f" ± {values.std():.{decimals}f}" if len(values) > 1 else ""
    return f"{values.mean():.{decimals}f}{spread}"
