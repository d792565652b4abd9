"""`geon-lab learn`: photographs, videos and meshes in; a recogniser and its cut-outs out."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

import geon_lab
from geon_lab.commands.cutout_sheet import cutout_sheet
from geon_lab.commands.learn_inputs import Turn, calibration_views, training_views
from geon_lab.commands.output_folder import OutputFolder
from geon_lab.commands.terminal import print_row, printable, warnings_as_notes
from geon_lab.drawing import png_from_picture
from geon_lab.errors import InputError
from geon_lab.sensors.names import natural_order
from geon_lab.sensors.photographs import SHEET_ENDING, Photographs
from geon_lab.trajectories.angles import on_circle

if TYPE_CHECKING:
    from geon_lab.trajectories.recognizer import ViewRecognizer

HEADINGS = ("object", "views", "named rightly", "unknown", "mean error", "worst", "mistaken for")
CAVEAT = """\
This is what to expect of new photographs in the same place and light, as told by leaving each view
out. The errors are in the angles of the rightly named views; a mean of 90° is a guess."""


class Answer(NamedTuple):
    """What a view is called, if it is known, and the error of its angle."""

    name: str | None
    error: float = np.nan


def run(
    places: Sequence[Path], out: Path, even_turn: bool, add_to: Path | None, calibrate: Path | None
) -> None:
    """Learn the places, write ``out`` and the sheet beside it, and print what to expect."""
    if out.suffix.lower() != ".npz":
        raise InputError(f"--out names the recogniser's file, which ends in .npz, unlike {out}")
    if not (places or (add_to and calibrate)):
        raise InputError("give a folder or a file to learn, or both --add-to and --calibrate")
    output, sheet = OutputFolder(out.parent, "learn"), out.with_name(out.stem + SHEET_ENDING)
    output.check([out.name, sheet.name])
    old = geon_lab.ViewRecognizer.load(add_to) if add_to else None
    if old and not hasattr(old, "cutout_"):
        raise InputError(f"{add_to} was fitted to features, and cannot describe a photograph")
    with warnings_as_notes():
        further = calibration_views(calibrate) if calibrate else None
        learned = set(zip(*old.fst_.views[:2], strict=True)) if old else set()
        views = Photographs([], np.array([]), np.array([]))
        views = training_views(places, even_turn, learned) if places else views
        recognizer = old or geon_lab.ViewRecognizer()
        try:
            if places:
                recognizer.partial_fit(*views)
        except ValueError as error:
            output.write({sheet.name: png_from_picture(_sheet_of_failure(views))})
            raise InputError(f"{error}. Nothing was learned; {sheet} shows the cut-outs") from error
        if further:
            recognizer.calibrate(*further)

    answers, picture = _forecast(recognizer, views)
    with tempfile.TemporaryDirectory() as scratch:
        recognizer.save(saved := Path(scratch, "recognizer.npz"))
        files = {sheet.name: png_from_picture(picture)} if places else {}
        output.write({out.name: saved.read_bytes(), **files})

    turns = sorted(answers, key=lambda turn: tuple(map(natural_order, turn)))
    rows = [_row(f"{a} ({b})" if b else a, [(a, x) for x in answers[a, b]]) for a, b in turns]
    if len(rows) > 1:
        rows.append((*_row("all", [(t[0], x) for t in turns for x in answers[t]])[:-1], ""))
    fst = recognizer.fst_.views
    for label, count in Counter(fst.labels[fst.rendered].tolist()).items():
        rows.append((f"{label} (mesh)", str(count), "renders only", "", "", "", ""))
    if further:
        beliefs = map(recognizer.observe, further[0])
        named = [Answer(belief.name if belief.known else None) for belief in beliefs]
        rows.append(_row("--calibrate's photographs", list(zip(further[1], named, strict=True))))
    rows.insert(0, HEADINGS)
    name_width, *widths, _ = (max(map(len, map(printable, c))) for c in zip(*rows, strict=True))
    for row in rows:
        print_row(row, [name_width, *(-width for width in widths), 0])
    print(f"\n{CAVEAT}" if answers else "\nRenders do not foretell how photographs will fare.")
    if even_turn:
        print("0° is each turn's first view, and a positive turn goes the way that it turned.")
    advice = f" Check in {sheet} that each object is whole and alone." if places else ""
    print(f"Wrote {out}.{advice}")


def _forecast(
    recognizer: "ViewRecognizer", views: Photographs
) -> tuple[dict[Turn, list[Answer | None]], Image.Image]:
    """Foretell the answer to each photograph, where there are enough to tell; draw the sheet."""
    from geon_lab.trajectories.left_out import left_out_answers  # slow to load: bad input is spared

    known = recognizer.fst_.views
    known = known.only(~known.rendered)
    places = list(zip(map(str, known.labels), known.positions, known.angles, strict=True))
    doubts = dict(zip(places, known.angle_doubts, strict=True))
    foretold: dict[tuple, Answer | None] = dict.fromkeys(places)
    for row in left_out_answers(recognizer).fillna({"position": ""}).itertuples() if places else ():
        if (place := (str(row.label), row.position, row.angle)) in doubts:
            error = float(np.hypot(row.error, doubts[place]))
            foretold[place] = Answer(str(row.answer) if row.known else None, error)

    positions = [position or "" for position in views.positions]
    given = list(zip(views.labels, positions, on_circle(views.angles), strict=True))
    counts, cutouts = Counter(given), {}
    own = [foretold.get(place) for place in given]
    for k, place in enumerate(given):
        if counts[place] > 1:  # they were averaged, and the average may be like none of them
            cutouts[k] = (belief := recognizer.observe(views.images[k])).cutout
            if not belief.known or belief.label != place[0]:
                own[k] = Answer(belief.name if belief.known else None)
    answers: dict[Turn, list[Answer | None]] = {}
    earlier = [(place, answer) for place, answer in foretold.items() if place not in counts]
    for place, answer in [*earlier, *zip(given, own, strict=True)]:
        if place in foretold:
            answers.setdefault(place[:2], []).append(answer)

    def cutout(k: int) -> np.ndarray | None:
        label, position, angle = given[k]
        return cutouts.get(k, (recognizer.album_.nearest(label, angle, position) or [None])[-1])

    doubted = {k for k, answer in enumerate(own) if answer and answer.name != given[k][0]}
    return answers, cutout_sheet(views, cutout, doubted)


def _sheet_of_failure(views: Photographs) -> Image.Image:
    """Cut out what can be cut out, with the cut-out's own checks set aside."""
    from geon_lab.trajectories.cutout import NetworkCutout
    from geon_lab.trajectories.framing import frame_object, named_pictures

    network = NetworkCutout()
    with suppress(ValueError):
        turns = np.char.add(views.labels, views.positions.astype(str))
        network.partial_fit([picture for _, picture in named_pictures(views.images)], turns)

    def cutout(k: int) -> np.ndarray | None:
        with suppress(ValueError):
            return frame_object(views.images[k], cutout=network)
        return None

    return cutout_sheet(views, cutout, set())


def _row(name: str, views: Sequence[tuple[str, Answer | None]]) -> tuple[str, ...]:
    if not (tested := [(label, answer) for label, answer in views if answer]):
        return name, str(len(views)), "too few to test", "", "", "", ""
    errors = np.array([answer.error for label, answer in tested if answer.name == label])
    others = Counter(answer.name for label, answer in tested if answer.name != label)
    placed = errors[np.isfinite(errors)]  # with very few views, the error cannot be foretold
    return (
        name,
        str(len(views)),
        f"{len(errors)} of {len(tested)}",
        str(others.pop(None, 0)),
        *(f"{summary(placed):.1f}°" if placed.size else "" for summary in (np.mean, np.max)),
        ", ".join(f"{other} ({count})" for other, count in others.most_common()),
    )
