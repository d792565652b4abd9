"""The scores on depth images, from what `benchmarks/run accuracy scenes` wrote."""

from pathlib import Path

import pandas as pd

from geon_lab.experiments.tables import markdown_table, read_table

BENCHMARK_TABLES = Path(__file__).parents[2] / "benchmarks/tables"
FIGURES = Path(__file__).parents[2] / "figures"
SETS = {
    "osd": "real: OSD, all",
    "osd learn": "real: OSD learn",
    "osd test": "real: OSD test",
    "edinburgh": "real: Edinburgh balls",
    "tabletop": "simulated tabletop",
    "suspended": "simulated, suspended",
    "kinect": "simulated Kinect",
    "realsense": "simulated RealSense",
    "varied": "simulated, varied",
    "misfits": "simulated, with misfits",
    "untidy": "simulated, untidy",
}
GROUPS = ["tables", "hots", "bins"]


def _scores(name):
    return read_table(name).set_index(["set", "method"])


def _cell(scores, key, columns, digits=1):
    if key not in scores.index or scores.loc[key, columns].isna().any():
        return ""
    return " / ".join(f"{value:.{digits}f}" for value in scores.loc[key, columns])


def cropped():
    scores, columns = _scores("scene_accuracy"), ["named", "whole", "tight", "precision"]
    rows = [
        [title, int(scores.loc[(name, "geon_lab"), "objects"])]
        + [_cell(scores, (name, method), columns) for method in ("geon_lab", "CGAL")]
        for name, title in SETS.items()
    ]
    return markdown_table(
        ["named / whole / tight / precision, %", "Objects", "geon_lab", "CGAL"], rows
    )


def uncropped():
    scores, rows = _scores("scene_uncropped"), []
    for name in [*GROUPS, "empty"]:
        ours, theirs = (name, "geon_lab"), (name, "CGAL")
        rows.append(
            [
                f"`{name}`",
                _cell(scores, ours, ["scenes", "objects"], 0),
                *(_cell(scores, key, ["whole", "precision"]) for key in (ours, theirs)),
                *(_cell(scores, ours, [column]) for column in ("flips", "sizes", "guessed")),
                _cell(scores, ours, ["strays"], 2) if name in ("hots", "empty") else "",
            ]
        )
    head = ["Group", "Frames / objects", "Whole / precision, %", "CGAL's", "Flips, %", "Sizes, %"]
    return markdown_table([*head, "Guessed", "Strays"], rows)


def errors():
    scores = _scores("scene_accuracy")
    columns = ["radius_mm", "height_mm", "edge_mm", "center_mm", "axis_degrees"]
    rows = [
        [SETS[name], *(_cell(scores, (name, "geon_lab"), [column]) for column in columns)]
        for name in ("tabletop", "suspended", "kinect", "realsense", "untidy")
    ]
    return markdown_table(
        ["", "Radius (mm)", "Height (mm)", "Box edge (mm)", "Centre (mm)", "Axis (°)"], rows
    )


def calibration():
    table = pd.read_csv(BENCHMARK_TABLES / "scene_calibration.csv")
    table["cell"] = [
        f"{100 * row.confidence:.0f} → {100 * row.right:.0f} ({row.parts})"
        for row in table.itertuples()
    ]
    wide = table.pivot(index="band", columns="set", values="cell")[["untidy", "osd", "uncropped"]]
    rows = []
    for band, cells in wide.fillna("").iterrows():
        low, high = pd.to_numeric(band.strip("(]").split(","))
        rows.append([f"{low:g} to {high:g}" if low else f"up to {high:g}", *cells])
    return markdown_table(["Confidence", "Simulated, untidy", "OSD", "Uncropped frames"], rows)


def _steps():
    return pd.read_csv(BENCHMARK_TABLES / "scene_steps.csv").set_index(["without", "set"])


def steps():
    table = _steps()
    found, sizes = ["whole", "false_parts"], ["sizes_within_5_mm", "guessed", "wrong_sizes"]
    sets = {"real": "Real", "simulated": "Simulated", "capped": "Capped"}
    rows = [
        [
            step,
            *(_cell(table, (step, name), found, 0) for name in sets),
            _cell(table, (step, "simulated"), sizes, 0),
        ]
        for step in table.index.unique("without")
    ]
    head = [
        f"{title} ({table.loc[('nothing', name), 'objects']:.0f})" for name, title in sets.items()
    ]
    return markdown_table(["Without", *head, "Sizes"], rows)


def limits_hold():
    row = _steps().loc["nothing", "simulated"]
    return f"{100 * row['held'] / row['sizes']:.0f}% of {row['sizes']:,.0f} simulated sizes"


def _benchmark(name, head=None):
    table = pd.read_csv(BENCHMARK_TABLES / f"{name}.csv")
    rows = [
        [cell if isinstance(cell, str) else f"{round(cell, 1):g}" for cell in row]
        for row in table.itertuples(index=False)
    ]
    return markdown_table(head or [name.capitalize() for name in table.columns], rows)


def fused_built():
    return _benchmark("fusion_built")


def fused_poses():
    return _benchmark("fusion_poses")


def fused_real():
    head = ["Scene", "Views", "Primitives", "One part", "Of known size", "Within 10 mm"]
    return _benchmark("fusion_real", [*head, "Limits hold", "False parts"])


def next_view():
    table = pd.read_csv(FIGURES / "next_view.csv").drop(columns="at the end")
    rows = [[plan, *(f"{cell:.1f}" for cell in cells)] for plan, *cells in table.to_numpy()]
    return markdown_table([name.capitalize() for name in table.columns], rows)


def naming():
    table = pd.read_csv(FIGURES / "naming_by_parts.csv")
    table["cell"] = [
        f"{r['mean']:.0f} ({r['min']:.0f} to {r['max']:.0f})" for _, r in table.iterrows()
    ]
    rows = [[name, *rows["cell"]] for name, rows in table.groupby("method", sort=False)]
    return markdown_table(["Named, %", "Whole", "A part hidden"], rows)


def headline():
    """The README's table."""
    both = pd.concat([_scores("scene_accuracy"), _scores("scene_uncropped")])
    titles = {
        "osd": "OSD: one Kinect, cropped to the table",
        "tables": "uncropped tables and shelves, from many cameras",
        "hots": "uncropped HOTS: small, shiny things",
        "bins": "uncropped heaps in bins",
    }
    rows = [
        [title, int(both.loc[(name, "geon_lab"), "objects"])]
        + [
            _cell(both, (name, method), ["whole", "precision"], 0)
            for method in ("CGAL", "geon_lab")
        ]
        for name, title in titles.items()
    ]
    return markdown_table(
        ["Real depth images: found whole / precision, %", "Objects", "CGAL", "Ours"], rows
    )
