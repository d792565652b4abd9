"""The dissertation's figures in the README and the manual.

They come from the tables that `geon-lab reproduce 07 08 09 10 --out .` writes in figures/.
"""

from pathlib import Path

import pandas as pd

from geon_lab.experiments.tables import markdown_table

FIGURES = Path(__file__).parents[2] / "figures"
MEASURES = {
    "all patches": "accuracy",
    "object patches": "accuracy on object patches",
    "class-balanced": "class-balanced accuracy",
    "share of background": "share of background",
}


def result(figure, quantity):
    return pd.read_csv(FIGURES / "results.csv", index_col=[0, 1]).loc[(figure, quantity), :]


def beside(figure, quantity, unit=""):
    """The published percentage, and ours with its standard deviation over seeds."""
    row = 100 * result(figure, quantity)
    return [f"{row.published:.1f}{unit}", f"{row.ours:.1f} ± {row.spread:.1f}{unit}"]


def headline():
    """For the README: the published results beside ours."""
    rows = [
        ["patch accuracy, raw", *beside("6-12", "accuracy", "%")],
        ["patch accuracy, smoothed", *beside("6-14", "accuracy", "%")],
        ["the same, on object patches", *beside("6-14", "accuracy on object patches", "%")],
        ["gain from smoothing, in points", *beside("6-14", "gain from smoothing")],
    ]
    return markdown_table(["The dissertation", "Published", "Ours"], rows)


def accuracy():
    rows = [[name, *beside("6-12", q), *beside("6-14", q)] for name, q in MEASURES.items()]
    return markdown_table(
        ["", "raw, published", "raw, ours", "smoothed, published", "smoothed, ours"], rows
    )


def claims():
    return pd.read_csv(FIGURES / "verdicts.csv", dtype=str)


def verdicts():
    """For the README: the claims, grouped by verdict."""
    by_verdict = claims().groupby("verdict")["claim"].agg("<br>".join)
    order = [name for name in ("supported", "contradicted", "inconclusive") if name in by_verdict]
    return markdown_table(["Verdict", "Claims"], [[name, by_verdict[name]] for name in order])


def evidence():
    table = claims()[["section", "claim", "verdict", "evidence"]]
    return markdown_table(
        ["Section", "Claim", "Verdict", "95% interval of the gain"], table.to_numpy()
    )


def ablations():
    return 100 * pd.read_csv(FIGURES / "ablations.csv", index_col=["row", "run"])


def rows_table(names):
    scores = ablations()[["raw", "smoothed", "objects"]]
    rows = [
        [name, *(f"{v.mean():.1f} ± {v.std():.1f}" for _, v in scores.loc[name].items())]
        for name in names
    ]
    return markdown_table(["", "raw", "smoothed", "smoothed, on objects"], rows)


def set_ups():
    three = ["three images, seen", "three images, unseen"]
    return rows_table(["published", *three, "noise-free images", "any way up"])


def additions():
    views = ["relative depth", "wider context", "wider context, turned"]
    stages = ["bent depth scale", "boost", "smoothing shapes only"]
    return rows_table([*stages, *views, *(f"any way up, {view}" for view in views)])


def context():
    """For the README: what wider context alone gives, in a sentence."""
    smoothed = ablations()["smoothed"].groupby("row").mean()
    return (
        f"Wider context alone takes smoothed accuracy from {smoothed['relative depth']:.1f}% to "
        f"{smoothed['wider context']:.1f}%, beside {smoothed['published']:.1f}% for the published "
        "pipeline on the same scenes."
    )


def offsets():
    """What explicit offsets cost, in a sentence."""
    smoothed = ablations()["smoothed"].groupby("row").mean()
    return (
        "Explicit offsets pay for their saving: smoothed accuracy falls from "
        f"{smoothed['published']:.1f}% to {smoothed['explicit offsets']:.1f}%."
    )
