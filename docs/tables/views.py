"""The FST paper's results, and the scores on turntable photographs."""

from pathlib import Path

import pandas as pd

from geon_lab.experiments.tables import markdown_table, read_table
from geon_lab.simulation.parts import SOCKET_DIFFERENCE

TABLES = Path(__file__).parents[2] / "benchmarks/tables"
PARTS = read_table("machined_parts").set_index(["figure", "quantity"])
VIEWS = read_table("views").set_index(["method", "data", "views"]).sort_index()
ROOMS = pd.read_csv(TABLES / "views_rooms.csv").set_index(["data", "method"])
CHANGES = pd.read_csv(TABLES / "views_changes.csv")
PEER = "DINOv2, nearest view"
TOGETHER = "ends settled and right, though no view alone is settled"


def ours(figure, quantity, digits=1, unit=""):
    """Return the mean over the seeds, and their standard deviation if it shows."""
    mean, spread = PARTS.loc[(f"fst-{figure}", quantity), ["mean", "spread"]]
    scale = 100 if unit == "%" else 1
    shown = f" ± {scale * spread:.{digits}f}" if scale * spread >= 0.5 / 10**digits else ""
    return f"{scale * mean:,.{digits}f}{shown}{unit}"


def published(figure, quantity, unit=""):
    value = PARTS.loc[(f"fst-{figure}", quantity), "published"]
    return "not given" if pd.isna(value) else f"{value:,g}{unit}"


def difference():
    return f"{SOCKET_DIFFERENCE:g}"


def search():
    rows = read_table("socket_difference")
    errors = [f"{error:.1f}°" for error in rows["least_error"]]
    header = ["`difference`", *(f"{value:g}" for value in rows["difference"])]
    return markdown_table(header, [["least pose error", *errors]])


def peaks():
    return " and ".join(ours(3, f"peak near {side}°, 11 to 21", 0, "°") for side in (90, 270))


def least_error():
    return ours(5, "least error (°), fitted", unit="°")


def both_ends():
    both, front, back = (
        ours(6, f"{views}: settled", 0, "%") for views in ("both ends", "front alone", "back alone")
    )
    return f"{both} of draws, against {front} for the front alone and {back} for the back"


def run_summary(figure):
    looks, last = ours(figure, "median, looks", 1), ours(figure, "median, last look: U (°)", 1, "°")
    return f"{looks} looks, U = {last}"


def class_run():
    return run_summary(4)


def pose_run():
    return run_summary(6)


def single_views():
    operations = "operations for 8 × 16 views"
    off_axis = "best view, degrees from front or back"
    rows = [
        ["2", operations, published(2, operations), ours(2, operations, 0)],
        ["2", "variance in 80 features", "95%", ours(2, "share of variance kept", unit="%")],
        ["3", "views that best tell the sockets apart", "near 90° and 270°", peaks()],
        ["5", "least pose error (fitted)", "16.1°", least_error()],
        ["5", off_axis, published(5, off_axis, "°"), ours(5, off_axis, 0, "°")],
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
    shares = {"first estimate flipped": "yes", "ends settled and right": "yes", TOGETHER: "yes"}
    for quantity, paper in shares.items():
        # The paper does not give U for the second view of its Figure 6 alone.
        in_6 = "not given" if quantity == TOGETHER else paper
        rows.append([quantity, paper, ours(4, quantity, 0, "%"), in_6, ours(6, quantity, 0, "%")])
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


def percent(share, digits=2):
    return f"{round(100 * share, digits):g}%"


def entry(method, data="COIL-20", views=8):
    return accuracy_and_pose(VIEWS.loc[method, data, views])


def accuracy_and_pose(row):
    pose = "" if pd.isna(row["pose_error"]) else f", {row['pose_error']:.1f}°"
    return percent(row["accuracy"]) + pose


def main_changes(method):
    return CHANGES[CHANGES["main"] & (CHANGES["method"] == method)].mean(numeric_only=True)


def headline():
    methods = (PEER, "defaults")
    scored = {
        "COIL-20: a black cloth": [VIEWS.loc[method, "COIL-20", 8] for method in methods],
        "ETH-80: look-alikes on uneven cloth": [ROOMS.loc["ETH-80", method] for method in methods],
        "a cluttered lab": [ROOMS.loc["lab", method] for method in methods],
        "COIL-100 under eleven simulated changes": map(main_changes, methods),
    }
    rows = [[name, *map(accuracy_and_pose, both)] for name, both in scored.items()]
    return markdown_table(
        ["Photographs, about 8 views learned: accuracy, pose error", "DINOv2", "Ours"], rows
    )


def rooms():
    names = {
        PEER: "DINOv2-small, nearest stored view",
        "threshold and plain histograms": "`ThresholdCutout` and `HistogramFeatures`",
        "pretrained": "`pretrained()`",
        "defaults": "defaults",
    }
    sets = ("ETH-80", "lab")
    rows = [
        [name, *(accuracy_and_pose(ROOMS.loc[d, m]) for d in sets)] for m, name in names.items()
    ]
    shares = {
        "wrong_when_sure": "wrong when sure",
        "settled": "runs that settle",
        "far_out_when_settled": "of those, over 10° out",
        "flagged_at_first": "learned objects flagged at the first look",
        "learned_flagged": "and at the last",
        "unknown_caught": "unlearned objects caught",
    }
    for key, name in shares.items():
        rows.append(
            [f"defaults: {name}", *(percent(ROOMS.loc[d, "defaults"][key], 1) for d in sets)]
        )
    return markdown_table(["", "ETH-80", "Lab"], rows)


def real_light():
    row = ROOMS.loc["lights", "defaults"]
    named, flagged = (percent(row[key], 0) for key in ("accuracy", "flagged_at_first"))
    return f"the nearest object is right in {named} of views, but {flagged} are called unknown"


def changes():
    def line(name, peer, pretrained, ours):
        shares = ("flagged_at_first", "wrong_when_sure", "far_out_when_settled")
        scores = map(accuracy_and_pose, (peer, pretrained, ours))
        return [name, *scores, *(percent(ours[share], 1) for share in shares)]

    methods, table = (PEER, "pretrained", "defaults"), CHANGES.set_index(["change", "method"])
    rows = [
        line(change, *(table.loc[change, method] for method in methods))
        for change in CHANGES["change"].unique()
    ]
    n_main = CHANGES.loc[CHANGES["main"], "change"].nunique()
    rows.insert(n_main, line("**mean of the above**", *map(main_changes, methods)))
    header = ["Change", "DINOv2", "`pretrained()`", "Defaults", "Flagged", "Wrong when sure"]
    return markdown_table([*header, "Settled, over 10° out"], rows)


def calibrated():
    rows = pd.read_csv(TABLES / "views_calibrated.csv").query("after == 'calibrate'")
    caught, flagged = percent(rows["unknown_caught"].min()), percent(rows["learned_flagged"].max())
    return f"catches {caught} of unlearned objects at worst, and flags {flagged} of learned ones"


def coil():
    columns = [(data, views) for data in ("COIL-20", "COIL-100") for views in (8, 4)]
    names = {
        PEER: "DINOv2-small, nearest stored view",
        "SVM on KL features": "SVM on KL features",
        "SVM on our features": "SVM on our features",
        "published": "`as_published()`",
        "pretrained": "`pretrained()`",
        "defaults": "defaults",
    }
    rows = [[name, *(entry(method, *c) for c in columns)] for method, name in names.items()]
    active = [VIEWS.loc["defaults", *column] for column in columns]
    cells = [f"{percent(row['active_accuracy'])}, {row['looks']:.1f} looks" for row in active]
    header = ["", *(f"{data}, {views} views" for data, views in columns)]
    return markdown_table(header, [*rows, ["defaults, active", *cells]])


def honesty():
    rows = [
        [
            data,
            str(views),
            *(percent(row[share]) for share in ("sure", "wrong_when_sure")),
            *(f"{row[angle]:.1f}°" for angle in ("pose_error", "uncertainty")),
            *(percent(row[share]) for share in ("unknown_caught", "learned_flagged")),
        ]
        for data in ("COIL-20", "COIL-100")
        for views, row in VIEWS.loc["defaults", data].iterrows()
    ]
    header = ["Data", "Views", "Sure", "Wrong when sure", "Pose error", "Stated uncertainty"]
    return markdown_table([*header, "Unlearned caught", "Learned flagged"], rows)
