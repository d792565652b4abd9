"""`geon-lab learn`: a folder of turntable photographs in; a recogniser and its cut-outs out."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import geon_lab
from geon_lab.commands.cutout_sheet import cutout_sheet
from geon_lab.commands.output_folder import OutputFolder
from geon_lab.commands.terminal import print_row, printable, warnings_as_notes
from geon_lab.drawing import png_from_picture
from geon_lab.sensors.names import natural_order
from geon_lab.sensors.photographs import SHEET_ENDING, read_photographs

if TYPE_CHECKING:
    import pandas as pd

HEADINGS = ("object", "views", "named rightly", "unknown", "mean error", "worst", "mistaken for")
CAVEAT = """\
Every fourth view was left out in turn, and shown to a recogniser without it. The errors are in the
angles of the rightly named views; a mean of 90° is no better than a guess. New photographs fall in
narrower gaps, which is easier, but may differ in light and place, which is harder."""


def run(folder: Path, out: Path, even_turn: bool) -> None:
    """Learn the folder, write ``out`` and the sheet beside it, and print how well it went."""
    if out.suffix.lower() != ".npz":
        raise ValueError(f"--out names the recogniser's file, which ends in .npz, unlike {out}")
    output, sheet = OutputFolder(out.parent, "learn"), out.stem + SHEET_ENDING
    output.check([out.name, sheet])
    with warnings_as_notes():
        images, labels, angles = read_photographs(folder, even_turn)
        recognizer = geon_lab.ViewRecognizer().fit(images, labels, angles)

    from geon_lab.trajectories.left_out import left_out_answers  # slow to load: bad input is spared

    answers = left_out_answers(recognizer)
    doubted = answers[~answers["known"] | (answers["answer"] != answers["label"])]
    picture = cutout_sheet(
        recognizer.album_, set(zip(doubted["label"], doubted["angle"], strict=True))
    )
    with tempfile.TemporaryDirectory() as scratch:
        recognizer.save(saved := Path(scratch, "recognizer.npz"))
        output.write({out.name: saved.read_bytes(), sheet: png_from_picture(picture)})

    rows: list[tuple[str, ...]] = [HEADINGS]
    rows += [
        _row(label, int(np.sum(labels == label)), answers[answers["label"] == label])
        for label in sorted(recognizer.classes_.tolist(), key=natural_order)
    ]
    if len(recognizer.classes_) > 1:
        rows.append((*_row("all", len(labels), answers)[:-1], ""))
    name_width, *widths, _ = (max(map(len, map(printable, c))) for c in zip(*rows, strict=True))
    for row in rows:
        print_row(row, [name_width, *(-width for width in widths), 0])
    print(f"\n{CAVEAT}")
    if even_turn:
        print("0° is each object's first view, and a positive turn goes the way that it turned.")
    print(f"Wrote {out}. Check in {out.with_name(sheet)} that each object is whole and alone.")


def _row(name: str, n_views: int, answers: "pd.DataFrame") -> tuple[str, ...]:
    if answers.empty:
        return name, str(n_views), "too few to test", "", "", "", ""
    known = answers[answers["known"]]
    right = known["answer"] == known["label"]
    errors = known.loc[right, "error"]
    placed = [f"{error:.1f}°" if right.any() else "" for error in (errors.mean(), errors.max())]
    mistakes = known.loc[~right, "answer"].value_counts()
    return (
        name,
        str(n_views),
        f"{right.sum()} of {len(answers)}",
        str(len(answers) - len(known)),
        *placed,
        ", ".join(f"{other} ({count})" for other, count in mistakes.items()),
    )
