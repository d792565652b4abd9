"""The verdicts of lessons 13 to 15, from the tables that `reproduce 13 14 15 --out .` writes."""

from pathlib import Path

import pandas as pd

from geon_lab.experiments.tables import markdown_table

FIGURES = Path(__file__).parents[2] / "figures"
# Words of the claims that the README repeats: each lesson's main aims, met or not.
MAIN_AIMS = {
    13: "follows a shifted patch|by a third",
    14: "patches: rotating features lose little|keep up",
    15: "better than its box|halve.*as find_primitives|most of the",
}


def claims(lesson):
    return pd.read_csv(FIGURES / f"lesson_{lesson}.csv", dtype=str)


def headline():
    rows = []
    for lesson, words in MAIN_AIMS.items():
        table = claims(lesson)
        main = table[table["claim"].str.contains(words)]
        rows += [[lesson, row.claim, row.target, row.verdict] for row in main.itertuples()]
    return markdown_table(["Lesson", "Claim", "Aim", "Verdict"], rows)


def evidence(lesson):
    table = claims(lesson)[["claim", "target", "measured", "verdict"]]
    return markdown_table(["Claim", "Aim", "Measured", "Verdict"], table.to_numpy().tolist())


def hidden():
    return evidence(13)


def any_way_up():
    return evidence(14)


def affordances():
    return evidence(15)
