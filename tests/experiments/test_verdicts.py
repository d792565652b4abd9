import pandas as pd
import pytest
from scipy import stats

from geon_lab.experiments.verdicts import interval, judge, mean_and_spread, paired_gain

SCENES = pd.Series([60.0, 70, 80, 90, 75])  # seeds differ far more than the rows do
GAINS = pd.Series([1.0, 2, 3, 4, 5])
UP, DOWN, LEVEL = (SCENES + GAINS, SCENES), (SCENES, SCENES + GAINS), (SCENES + GAINS - 2, SCENES)


def test_the_interval_is_that_of_the_paired_t_test():
    gain, margin = paired_gain(*UP)
    assert (gain - margin, gain + margin) == pytest.approx(
        stats.ttest_rel(*UP).confidence_interval()
    )
    assert interval(*UP) == "+1.0 to +5.0"


@pytest.mark.parametrize(
    ("pairs", "claim", "observation"),
    [
        ([UP, UP], "supported", "supported"),
        ([DOWN, DOWN], "contradicted", "not reproduced"),
        ([UP, LEVEL], "inconclusive", "inconclusive"),
        ([DOWN, LEVEL], "inconclusive", "inconclusive"),
        ([UP, DOWN], "inconclusive", "inconclusive"),
        ([(SCENES, SCENES)], "inconclusive", "inconclusive"),
        ([(SCENES + 1, SCENES)], "supported", "supported"),
        ([(SCENES, 50), (100, SCENES)], "supported", "supported"),
        ([(SCENES[:1], 0)], "inconclusive", "inconclusive"),
    ],
)
def test_the_rule(pairs, claim, observation):
    comparisons = dict(zip("ab", pairs, strict=False))
    assert judge(comparisons).verdict == claim
    assert judge(comparisons, observation=True).verdict == observation


def test_the_evidence_names_each_measure():
    evidence = judge({"raw": UP, "smoothed": (SCENES[:1], 58)}).evidence
    assert evidence == "raw: +1.0 to +5.0; smoothed: +2.0, from one seed"


def test_one_value_has_no_spread():
    assert [mean_and_spread(GAINS), mean_and_spread(GAINS[:1])] == ["3.0 ± 1.6", "1.0"]
