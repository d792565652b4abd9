"""Time the rows of each speed_TOPIC.py, and keep them in the committed speed table."""

import argparse
import importlib
from pathlib import Path

import pandas as pd

from geon_lab.experiments.tables import read_table, table_path

TOPICS = sorted(p.stem.removeprefix("speed_") for p in Path(__file__).parent.glob("speed_*.py"))


def measure(topic: str) -> pd.DataFrame:
    rows = []
    for row in importlib.import_module(f"speed_{topic}").rows():
        versus = f"  {row.peer_seconds / row.ours:.1f}× {row.peer}" if row.peer_seconds else ""
        print(f"{row.work}: {1000 * row.ours:.3g} ms{versus}", flush=True)
        rows.append(row)
    return pd.DataFrame(rows).assign(topic=topic)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
    parser.add_argument("--save", action="store_true", help="rewrite the committed figures")
    options = parser.parse_args()
    table = pd.concat(measure(topic) for topic in options.topics or TOPICS)
    if options.save:
        if table_path("speed").exists():
            kept = read_table("speed")
            table = pd.concat([kept[~kept.topic.isin(table.topic)], table])
        table.to_csv(table_path("speed"), index=False, float_format="%.4g")
