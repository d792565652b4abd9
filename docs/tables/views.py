"""The scores on turntable photographs."""

from pathlib import Path

import pandas as pd

from geon_lab.experiments.tables import markdown_table, read_table

TABLES = Path(__file__).parents[2] / "benchmarks/tables"
VIEWS = read_table("views").set_index(["method", "data", "views"]).sort_index()
ROOMS = pd.read_csv(TABLES / "views_rooms.csv").set_index(["data", "method"])
CHANGES = pd.read_csv(TABLES / "views_changes.csv")
PEER = "DINOv2, nearest view"


def percent(share, digits=2):
    return f"{round(100 * share, digits):g}%"


def entry(method, data="COIL-20", views=8):
    return accuracy_and_pose(VIEWS.loc[method, data, views])


def accuracy_and_pose(row):
    pose = "" if pd.isna(row["pose_error"]) else f", {row['pose_error']:.1f}°"
    return percent(row["nearest_right" if pd.isna(row["accuracy"]) else "accuracy"]) + pose


def main_changes(method):
    return CHANGES[CHANGES["main"] & (CHANGES["method"] == method)].mean(numeric_only=True)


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
        "nearest_right": "the nearest object is right",
        "learned_flagged": "learned objects unknown after the last look",
        "unknown_caught": "unlearned objects caught",
    }
    for key, name in shares.items():
        rows.append(
            [f"defaults: {name}", *(percent(ROOMS.loc[d, "defaults"][key], 1) for d in sets)]
        )
    return markdown_table(["", "ETH-80", "Lab"], rows)


def positions():
    table = read_table("views_positions").set_index(["test", "method"])
    tests = {
        "meshes": "learned from meshes alone",
        "meshes, masks eroded": "the same, masks eroded",
        "meshes, masks shifted": "the same, masks shifted",
        "meshes, masks roughened": "the same, masks roughened",
        "simulated sockets": "the two sockets from their meshes, simulated photographs",
        "between heights": "between learned heights",
        "between heights: dino": "the same, without the apples",
        "15° higher": "15° above the learned height",
        "15° higher: dino": "the same, without the apples",
        "other lamps": "under other lamps",
        "1 of a kind": "one of a kind learned",
        "2 of a kind": "two of a kind learned",
    }

    def cells(test, method):
        if (test, method) not in table.index:
            return ["", ""]
        row = table.loc[test, method]
        error = "" if pd.isna(row["median_error"]) else f", {row['median_error']:.1f}°"
        named = f"{percent(row['named'], 0)} ({percent(row['nearest_right'], 0)}){error}"
        return [named, "" if pd.isna(passed := row["strangers_passed"]) else percent(passed, 0)]

    rows = [[name, *cells(t, "defaults"), cells(t, PEER)[0]] for t, name in tests.items()]
    rows.insert(1, ["the same, `as_published()`", *cells("meshes", "published"), ""])
    header = ["Named (nearest is right), median error", "Ours", "Strangers let in", "DINOv2"]
    return markdown_table(header, rows)


def stages():
    table = pd.read_csv(TABLES / "views_stages.csv")
    table["wrong"] = (table["settled"] * table["far_out_when_settled"]).fillna(0)
    table["cell"] = [f"{r.looks:.2f}, {percent(r.wrong, 1)}" for r in table.itertuples()]
    tests = table["test"].unique()
    rows = [[variant, *own["cell"]] for variant, own in table.groupby("variant", sort=False)]
    return markdown_table(["Looks, and runs that settle over 10° out", *tests], rows)


def changes():
    def line(name, peer, pretrained, ours):
        shares = ("wrong_when_sure", "far_out_when_settled")
        scores = map(accuracy_and_pose, (peer, pretrained, ours))
        return [name, *scores, *(percent(ours[share], 1) for share in shares)]

    methods, table = (PEER, "pretrained", "defaults"), CHANGES.set_index(["change", "method"])
    rows = [
        line(change, *(table.loc[change, method] for method in methods))
        for change in CHANGES.sort_values("main", ascending=False, kind="stable")["change"].unique()
    ]
    n_main = CHANGES.loc[CHANGES["main"], "change"].nunique()
    rows.insert(n_main, line("**mean of the above**", *map(main_changes, methods)))
    header = ["Change", "DINOv2", "`pretrained()`", "Defaults", "Wrong when sure"]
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
