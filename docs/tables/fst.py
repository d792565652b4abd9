"""The FST paper's results, over five seeds."""

from pathlib import Path

import pandas as pd

from geon_lab.experiments.tables import markdown_table, read_table
from geon_lab.experiments.verdicts import judge
from geon_lab.simulation.parts import SOCKET_DIFFERENCE
from geon_lab.trajectories.angles import angle_error

ROOT = Path(__file__).parents[2]
PARTS = (
    read_table("machined_parts")
    .set_index(["figure", "quantity"])
    .sort_index(level=0, sort_remaining=False)
)
TOGETHER = "ends settled and right, though no view alone is settled"
IN_TWO = "ends so within two looks"
OFF_AXIS = "best view, degrees from front or back"


def summary(values, digits=1, unit=""):
    """Return the mean over the seeds, and their standard deviation if it shows."""
    values = values * (100 if unit == "%" else 1)
    shown = f" ± {values.std():.{digits}f}" if values.std() >= 0.5 / 10**digits else ""
    return f"{values.mean():,.{digits}f}{shown}{unit}"


def ours(figure, quantity, digits=1, unit=""):
    return summary(PARTS.loc[f"fst-{figure}", quantity].filter(like="seed"), digits, unit)


def published(figure, quantity, unit=""):
    value = PARTS.loc[(f"fst-{figure}", quantity), "published"]
    return "not given" if pd.isna(value) else f"{value:,g}{unit}"


def difference():
    return f"{SOCKET_DIFFERENCE:g}"


def search():
    rows = pd.read_csv(ROOT / "benchmarks/tables/socket_difference.csv")
    errors = [f"{error:.1f}°" for error in rows["least_error"]]
    header = ["`difference`", *(f"{value:g}" for value in rows["difference"])]
    return markdown_table(header, [["least pose error", *errors]])


def peaks():
    return " and ".join(ours(3, f"peak near {side}°, 11 to 21", 0, "°") for side in (90, 270))


def least_error():
    return ours(5, "least error (°), fitted", unit="°")


def best_view():
    return ours(5, OFF_AXIS, 0, "°")


def both_ends():
    both, front, back = (
        ours(6, f"{views}: settled", 0, "%") for views in ("both ends", "front alone", "back alone")
    )
    return f"{both} of draws, against {front} for the front alone and {back} for the back"


def pose_run():
    return f"{ours(6, 'median, looks')} looks; two in {ours(6, IN_TWO, 0, '%')} of draws"


def single_views():
    operations = "operations for 8 × 16 views"
    rows = [
        ["2", operations, published(2, operations), ours(2, operations, 0)],
        ["2", "variance in 80 features", "95%", ours(2, "share of variance kept", unit="%")],
        ["3", "views that best tell the sockets apart", "near 90° and 270°", peaks()],
        ["5", "least pose error (fitted)", "16.1°", least_error()],
        ["5", OFF_AXIS, published(5, OFF_AXIS, "°"), best_view()],
        ["5", "pose error near the sides", "high", ours(5, "error near the sides (°)", 0, "°")],
    ]
    return markdown_table(["Figure", "Quantity", "Published", "Ours"], rows)


def runs():
    rows = []
    for quantity in PARTS.loc["fst-4"].index:
        if quantity.startswith("median, "):
            name = quantity.removeprefix("median, ").removesuffix(" (°)")
            unit, digits = "°" * quantity.endswith("(°)"), 2 if name.endswith("C") else 1
            cells = [
                (published(n, quantity, unit), ours(n, quantity, digits, unit)) for n in (4, 6)
            ]
            rows.append([name, *cells[0], *cells[1]])
    for quantity in ("first estimate flipped", "ends settled and right", IN_TWO, TOGETHER):
        # The paper does not give U for the second view of its Figure 6 alone.
        in_6 = "not given" if quantity == TOGETHER else "yes"
        rows.append([quantity, "yes", ours(4, quantity, 0, "%"), in_6, ours(6, quantity, 0, "%")])
    return markdown_table(["", "Figure 4, published", "ours", "Figure 6, published", "ours"], rows)


def all_starts():
    rows = []
    for kind in ("sockets", "brackets"):
        for policy in ("one look", "random turns", "planned turns"):
            name = f"{kind}, {policy}"
            shares = [
                ours(6, f"{name}: {s}", unit="%") for s in ("right class", "and pose", "settled")
            ]
            rows.append([name, *shares, ours(6, f"{name}: looks", 2)])
    return markdown_table(["", "Right class", "And pose within 3.5°", "Settled", "Looks"], rows)


def verdicts():
    rows = pd.read_csv(ROOT / "figures/fst_verdicts.csv")
    return markdown_table(["Claim", "Verdict", "95% interval"], rows.to_numpy())


def trade_off():
    table, rows = read_table("sigma_trade_off"), []
    for (thin_walls, factor), runs in table.groupby(["thin_walls", "σ factor"], sort=False):
        off_axis = angle_error(2 * runs["best view"], 0) / 2
        rows.append(
            [
                "thin walls" if thin_walls else "default",
                f"{factor:g}",
                summary(runs["least error"], 1, "°"),
                f"{off_axis.mean():.0f}°",
                *(summary(runs[run], 0, "%") for run in ("Figure 4", "Figure 6")),
            ]
        )
    header = ["Sockets", "σ ×", "Least pose error", "Best view, from end-on"]
    return markdown_table([*header, "Two looks: Figure 4", "Figure 6"], rows)


def real_photographs():
    rows = read_table("views_positions").query("method == 'published'")
    each = rows[rows["test"].str.startswith("meshes: ")]
    verdict, _ = judge({"named": (100 * each["named"], 50)}, observation=True)
    named = rows.set_index("test").loc["meshes", "named"]
    return (
        f"{verdict}: `as_published()` names {named:.0%} of the photographs of {len(each)} objects"
    )
