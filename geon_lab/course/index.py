"""The lessons and the papers' figures, and which of them a word on the command line means."""

import difflib
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from geon_lab.paths import bundled

# How a batch run and the notebook inside it talk to each other.
RUN_FOLDER_VARIABLE = "GEON_LAB_RUN_FOLDER"
STRICT_VARIABLE = "GEON_LAB_STRICT"  # "full" or "quick": the size at which claims are enforced
RECORDS_FILE = "records.jsonl"

PAPERS = {"dissertation": "Gopikrishna's dissertation", "fst": "Sipe and Casasent's FST paper"}


@dataclass(frozen=True)
class PaperFigure:
    """One published figure; ``number`` is like ``6-12`` or ``fst-3``."""

    number: str
    notebook: str
    shows: str
    differs: str

    @property
    def paper(self) -> str:
        return "fst" if self.number.startswith("fst-") else "dissertation"

    @property
    def name(self) -> str:
        return f"Figure {self.number.removeprefix('fst-')}"

    @property
    def stem(self) -> str:
        """Its files' path under ``figures``, without an extension."""
        return f"{self.paper}/fig_{self.number.removeprefix('fst-')}"


FIGURES = {
    number: PaperFigure(number, **fields)
    for paper in PAPERS
    for number, fields in tomllib.loads(
        (Path(__file__).parent / "figures" / f"{paper}.toml").read_text(encoding="utf-8")
    ).items()
}


def lessons() -> dict[str, Path]:
    """Return each lesson's notebook by its two-digit number."""
    found = bundled("notebooks").glob("[0-9][0-9]_*.ipynb")
    # A reader's copies, such as 07_super_features-Copy1.ipynb, are not lessons.
    return {path.name[:2]: path for path in sorted(found) if f"_{path.stem}".isidentifier()}


def figures_of(notebook: str) -> list[PaperFigure]:
    """Return the published figures that a lesson makes."""
    return [figure for figure in FIGURES.values() if figure.notebook == notebook]


def select(words: Iterable[str]) -> list[str]:
    """Return the lessons that notebook numbers, figure numbers, papers or ``all`` ask for.

    ``other`` means the lessons that make none of the papers' figures.
    """
    meanings = {"all": set(lessons()), "other": {n for n in lessons() if not figures_of(n)}}
    for number, path in lessons().items():
        meanings |= {word: {number} for word in (number, str(int(number)), path.stem, path.name)}
    for figure in FIGURES.values():
        meanings[figure.number] = {figure.notebook}
        meanings.setdefault(figure.paper, set()).add(figure.notebook)
    chosen: set[str] = set()
    for word in words:
        if word.lower() not in meanings:
            raise ValueError(
                f"there is no figure or notebook {word!r}{suggest(word, meanings)}; "
                "`geon-lab reproduce --list` shows them all"
            )
        chosen |= meanings[word.lower()]
    return sorted(chosen)


def suggest(word: str, known: Iterable[str]) -> str:
    """Return a "did you mean" for a message, or nothing if no known word is close."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""
