"""Time the rows of each speed_TOPIC.py, and keep some of their tables in docs/measurements.md."""

import argparse
import importlib
import re
from pathlib import Path

from timing import Row

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "measurements.md"
TOPICS = sorted(path.stem.removeprefix("speed_") for path in HERE.glob("speed_*.py"))


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def cells(row: Row) -> dict[str, str]:
    return {
        "Work": row.work,
        "Ours": duration(row.ours),
        "Peer": f"{row.peer}: {duration(row.peer_seconds)}" if row.peer_seconds else "",
        "Ratio": f"{row.peer_seconds / row.ours:.1f}×" if row.peer_seconds else "",
        "Target": row.target,
        "Over the floor": f"{row.ours / row.floor:.1f}×" if row.floor else "",
    }


def measure(topic: str) -> str:
    """Print each row as it is timed, and return them all as a Markdown table."""
    rows = []
    for row in map(cells, importlib.import_module(f"speed_{topic}").rows()):
        print(*filter(None, row.values()), sep=" | ", flush=True)
        rows.append(row)
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    lines = [columns, ["---"] * len(columns), *([row[name] for name in columns] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def save(topic: str, table: str) -> None:
    """Replace the table that follows the topic's command, if the page has one."""
    place = re.compile(rf"(`benchmarks/run speed {topic}`\n\n)(\|.*\n)+")
    page = PAGE.read_text(encoding="utf-8")
    PAGE.write_text(place.sub(lambda found: found[1] + table, page), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
    parser.add_argument(
        "--save", action="store_true", help=f"rewrite the tables that {PAGE.name} has"
    )
    options = parser.parse_args()
    if unknown := set(options.topics) - set(TOPICS):
        parser.error(f"there is no topic {min(unknown)!r}: choose from {', '.join(TOPICS)}")
    for topic in options.topics or TOPICS:
        table = measure(topic)
        if options.save:
            save(topic, table)
