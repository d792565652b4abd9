"""The findings of lessons 13 to 15, from the tables that `reproduce 13 14 15 --out .` writes."""

from pathlib import Path

import pandas as pd

from geon_lab.experiments.tables import markdown_table
from geon_lab.experiments.verdicts import mean_and_spread

FIGURES = Path(__file__).parents[2] / "figures"


def scores(lesson):
    """A lesson's scores, with a row for each method and seed."""
    table = pd.read_csv(FIGURES / f"lesson_{lesson}.csv")
    if lesson == 14:
        table = table.pivot(index=["method", "seed"], columns="patches").swaplevel(axis=1)
        return table[["10×10", "wide"]].set_axis(
            [f"{size}, {pose}" for size, pose in table[["10×10", "wide"]]], axis=1
        )
    table = table.groupby(["method", "seed"]).mean(numeric_only=True)
    return table.assign(**{"all four": table.mean(axis=1)}) if lesson == 15 else table


def over_seeds(lesson):
    """Their means and spreads, as a table that is sorted by the main score."""
    methods = scores(lesson).groupby("method")
    table = methods.agg(mean_and_spread).replace("nan ± nan", "")
    table = table.loc[methods.mean().iloc[:, 1 if lesson == 13 else -1].sort_values().index]
    return markdown_table(["", *table], table.reset_index().to_numpy().tolist())


def means(lesson, column):
    return scores(lesson)[column].groupby("method").mean()


def hidden():
    return over_seeds(13)


def any_way_up():
    return over_seeds(14)


def affordances():
    return over_seeds(15)


def hidden_finding():
    error = means(13, "error at a side (mm)")
    return (
        "Learned surfaces guess the hidden side of a solid to within "
        f"{error['learned with the regulariser']:.1f} mm on average, where smooth filling is "
        f"{error['thin plate']:.1f} mm out and simply storing the training images gives "
        f"{error['all views, stored']:.1f} mm."
    )


def any_way_up_finding():
    right = means(14, "wide, rolled")
    return (
        f"Features that can rotate name {right['rotating, trained']:.0f}% of the wide patches on "
        "solids that are turned sideways or upside down, where the published network names "
        f"{right['published network']:.0f}%; but simply turning each patch by its slope names "
        f"{right['turned by slope']:.0f}%."
    )


def affordances_finding():
    wrong = means(15, "all four")
    return (
        "Asked whether a new kind of object will stand, roll, carry a load or fit a gripper, a "
        f"learner is wrong {wrong['found parts']:.0f}% of the time from the parts that we find, "
        f"and {wrong['point cloud']:.0f}% of the time from the bare points."
    )
