"""The dissertation's figures in the README and the manual.

They come from the tables that `geon-lab reproduce 07 08 09 10 --out .` writes in figures/.
"""

from pathlib import Path

import pandas as pd

from geon_lab.experiments.tables import markdown_table
from geon_lab.experiments.verdicts import interval, mean_and_spread

FIGURES = Path(__file__).parents[2] / "figures"
MEASURES = {
    "all patches": "accuracy",
    "object patches": "accuracy on object patches",
    "class-balanced": "class-balanced accuracy",
    "share of background": "share of background",
}
CONTROLS = ["trained", "untrained", "shuffled", "trained longer", "pixels", "pixels, unwhitened"]
CONTROLS += ["silhouette", "plain, as many weights", "principal components"]
SETTINGS = ["few labels", "no whitening", "heavy noise", "three images"]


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


def evidence():
    table = pd.read_csv(FIGURES / "verdicts.csv", dtype=str)
    table = table[["section", "claim", "verdict", "evidence"]]
    return markdown_table(
        ["Section", "Claim", "Verdict", "95% interval of the gain"], table.to_numpy()
    )


def percentages(name):
    return 100 * pd.read_csv(FIGURES / f"{name}.csv", index_col=["row", "run"])


def smoothed(row, table="ablations"):
    return percentages(table).loc[row, "smoothed"]


def controls():
    table, lines = percentages("ablations"), []
    for row in CONTROLS:
        gain = "" if row == "trained" else interval(smoothed("trained"), smoothed(row))
        wins = "" if row == "trained" else str(sum(smoothed("trained") > smoothed(row)))
        scores = table.loc[row, ["raw", "smoothed"]].apply(mean_and_spread)
        lines.append([row, *scores, gain, wins])
    return markdown_table(["", "raw", "smoothed", "gain of trained", "seeds it wins"], lines)


def rivals_in(setting):
    """The smoothed accuracy of the trained encoder, the untrained one and unwhitened pixels."""
    pixels = "pixels, unwhitened" if setting == "no whitening" else f"{setting}: pixels"
    return [smoothed(row) for row in (f"{setting}: trained", f"{setting}: untrained", pixels)]


def settings():
    lines = []
    for setting in SETTINGS:
        trained, *others = rivals_in(setting)
        beside_it = [f"{other.mean():.1f} ({interval(trained, other)})" for other in others]
        lines.append([setting, f"{trained.mean():.1f}", *beside_it])
    return markdown_table(["", "trained", "untrained", "pixels, unwhitened"], lines)


def three_images():
    raw = percentages("ablations")["raw"]
    return (
        f"Trained on three images, the pipeline's raw accuracy is "
        f"{mean_and_spread(raw['three images, seen'])}% on those three and "
        f"{mean_and_spread(raw['three images: trained'])}% on three others."
    )


def offsets():
    """What explicit offsets cost, in a sentence."""
    return (
        "With explicit offsets, smoothed accuracy falls from "
        f"{smoothed('trained').mean():.1f}% to {smoothed('explicit offsets').mean():.1f}%."
    )


def real_frames():
    columns = ["validation", "raw", "smoothed", "cylinders, raw", "cylinders, smoothed"]
    rows = percentages("real_frames")[columns].groupby("row", sort=False)
    lines = [[name, *row.apply(mean_and_spread)] for name, row in rows]
    return markdown_table(["", *columns], lines)


def bulge():
    table = pd.read_csv(FIGURES / "patch_relief.csv", index_col="objects")
    box, cylinder = table.loc["real box"], table.loc["real cylinder"]
    return (
        f"The median 10×10 patch of a real cylinder bulges by {cylinder['bulge (mm)']:.1f} mm and "
        f"that of a box by {box['bulge (mm)']:.1f} mm, in noise of {cylinder['noise (mm)']:.1f} mm."
    )
