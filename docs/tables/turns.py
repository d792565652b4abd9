"""The table that `benchmarks/run accuracy turns` writes."""

from pathlib import Path

import pandas as pd

from geon_lab.experiments.tables import markdown_table


def played_back():
    table = pd.read_csv(Path(__file__).parents[2] / "benchmarks/tables/turns.csv")
    for column in ("error", "doubt"):
        table[column] = table[column].map("{:.1f}°".format, na_action="ignore").fillna("")
    header = ["Turn", "Objects", "Refused", "Doubt over 3.5°", "Error", "Doubt"]
    return markdown_table(header, table.to_numpy().tolist())
