"""`geon-lab recognize`: photographs in; a row for each, and if asked a picture of why, out."""

import csv
import io
import itertools
import math
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import geon_lab
from geon_lab.commands.output_folder import OutputFolder
from geon_lab.commands.terminal import print_row, printable, warnings_as_notes
from geon_lab.drawing import png_from_picture
from geon_lab.errors import reason
from geon_lab.sensors.photographs import WHY_ENDING
from geon_lab.sensors.pictures import read_photograph
from geon_lab.trajectories.angles import angle_text

if TYPE_CHECKING:
    from geon_lab.trajectories.belief import Belief
    from geon_lab.trajectories.recognizer import ViewRecognizer

TABLE = "results.csv"
NUMBERS = ("confidence", "angle_deg", "uncertainty_deg", "turn_deg")
COLUMNS = ("photo", "name", *NUMBERS, "note", "picture", "position")
HEADINGS = ("confidence", "angle (°)", "uncertainty (°)", "turn (°)")
FORMULA_STARTS = ("=", "+", "-", "@")  # a spreadsheet would run a cell that begins so


def run(file: Path, photos: Sequence[Path], turns: Sequence[float] | None, out: Path | None) -> int:
    """Print a row for each photograph, and return the exit status: 1 if any of them failed."""
    if turns is not None and len(turns) != len(photos) - 1:
        raise ValueError(
            "--turns takes the turn between each photograph and the next: "
            f"{len(photos) - 1} for {len(photos)}, not {len(turns)}"
        )
    if not all(map(math.isfinite, turns or ())):
        raise ValueError("--turns takes finite numbers of degrees")
    pictures = _picture_names(photos)
    output = OutputFolder(out, "recognize") if out else None
    if output:
        output.check([TABLE, *pictures])
    recognizer = geon_lab.ViewRecognizer.load(file)
    if not hasattr(recognizer, "cutout_"):
        raise ValueError(f"{file} was fitted to features, and cannot describe a photograph")

    texts = (photos, recognizer.classes_, recognizer.fst_.positions_)
    headings = ["photo", "name", "position", *HEADINGS, "note"]
    widths = [max(len(printable(str(text))) for text in ["position", *own]) for own in texts]
    widths += [*(-len(heading) for heading in HEADINGS), 0]
    print_row(headings, widths)
    rows, files, failures = [], {}, 0
    answers = _answers(recognizer, photos, turns)
    for photo, picture, answer in zip(photos, pictures, answers, strict=True):
        if isinstance(answer, str):
            name, position, cells = "", "", [*[""] * len(NUMBERS), f"failed: {answer}"]
            failures += 1
        else:
            name, position = answer.name, (answer.position or "") if answer.known else ""
            cells = [*_numbers(answer), _note(answer)]
            if output:
                files[picture] = png_from_picture(answer.picture())
        print_row([str(photo), name, position, *cells], widths)
        rows.append([str(photo), name, *cells, picture if picture in files else "", position])
    if output:
        output.write(files | {TABLE: _csv(rows)})
        print(f"Wrote {output.path / TABLE}, and beside it a picture of why for each answer.")
    if failures:
        print(f"geon-lab: {failures} of {len(photos)} photographs failed", file=sys.stderr)
    return 1 if failures else 0


def _answers(
    recognizer: "ViewRecognizer", photos: Sequence[Path], turns: Sequence[float] | None
) -> Iterator["Belief | str"]:
    """Yield a belief for each photograph, or why there is none."""
    earlier, turned = None, 0.0
    for photo, turn in zip(photos, [0, *turns] if turns else [0] * len(photos), strict=True):
        turned += turn  # the turn before a look that failed still counts
        try:
            with warnings_as_notes():
                image = read_photograph(photo)
                belief = recognizer.observe(image, earlier, turned if earlier else None)
        except (OSError, ValueError) as error:
            yield reason(error).removeprefix(f"{photo}: ")
        else:
            earlier, turned = belief if turns else None, 0.0
            yield belief


def _numbers(belief: "Belief") -> list[str]:
    turn = "" if belief.next_turn is None else f"{belief.next_turn:z.1f}"
    if not belief.known:  # the others would be about an object that it is not
        return ["", "", "", turn]
    angle = angle_text(belief.angle).removesuffix("°")
    return [f"{belief.confidence:.3f}", angle, f"{belief.uncertainty:.1f}", turn]


def _note(belief: "Belief") -> str:
    if not belief.known:
        several = belief.n_objects > 1
        return (
            f"it seems to show {belief.n_objects} objects"
            if several
            else f"nearest: {belief.label}"
        )
    return {
        None: "settled",
        "label": f"may be {belief.rival}" if belief.rival is not None else "name in doubt",
        "known": "may be an unlearned object",
        "angle": "angle in doubt",
    }[belief.doubt]


def _picture_names(photos: Sequence[Path]) -> list[str]:
    """Name each picture after its photograph: NAME, NAME-2 and so on, on any file system."""
    names: dict[str, str] = {}
    for photo in photos:
        stem = printable(photo.stem).replace("\\", "_").lstrip(".") or "photo"
        choices = (stem if k == 1 else f"{stem}-{k}" for k in itertools.count(1))
        free = next(name for name in choices if name.casefold() not in names)
        names[free.casefold()] = free + WHY_ENDING
    return list(names.values())


def _csv(rows: list[list[str]]) -> bytes:
    table = csv.writer(text := io.StringIO())
    table.writerow(COLUMNS)
    for row in rows:
        table.writerow(
            f"'{cell}" if name not in NUMBERS and cell.lstrip().startswith(FORMULA_STARTS) else cell
            for name, cell in zip(COLUMNS, map(printable, row), strict=True)
        )
    return text.getvalue().encode("utf-8-sig")  # the mark tells Excel that it is UTF-8
