"""The text of ``figures/README.md``: every figure with its lesson and its numbers."""

import json
from pathlib import Path

import pandas as pd

from geon_lab.commands.runner import results
from geon_lab.course.index import FIGURES, PAPERS, PaperFigure, lessons

INTRODUCTION = """# The figures

`geon-lab reproduce` writes this page. Our copies of the papers have no pictures, so each figure
follows its caption and the text around it, and may look unlike the printed one. Neither paper's
data are public, so every figure is computed from simulated data unless it says otherwise: compare
patterns, not decimals. Accuracies and shares are fractions, and ± is the standard deviation over
seeds or, for a share of runs, its standard error."""


def gallery(folder: Path) -> str:
    """Describe the figures that ``folder`` holds, and name the command for those it lacks."""
    numbers = results.read(folder)
    blocks = [INTRODUCTION]
    for paper, heading in PAPERS.items():
        blocks.append(f"## {heading}")
        for figure in FIGURES.values():
            if figure.paper == paper:
                blocks += _entry(figure, folder, numbers[numbers.figure == figure.number])
    return "\n\n".join(blocks) + "\n"


def _entry(figure: PaperFigure, folder: Path, numbers: pd.DataFrame) -> list[str]:
    blocks = [f"### {figure.name}: {figure.shows.removesuffix('.')}"]
    if not (folder / f"{figure.stem}.png").exists():
        return [*blocks, f"Not made here yet: `geon-lab reproduce {figure.number}`."]
    link = f"[Notebook {figure.notebook}](../notebooks/{lessons()[figure.notebook].name})"
    blocks += [f"![{figure.name}]({figure.stem}.png)", f"{link}. {figure.differs}"]
    run = folder / f"run_{figure.notebook}.json"
    if run.exists() and (altered := json.loads(run.read_text(encoding="utf-8"))["altered"]):
        blocks.append(f"Made with altered parameters:\n\n    {json.dumps(altered)}")
    if len(numbers):
        rows = ["| Quantity | Published | Ours |", "|---|---|---|"]
        for row in numbers.itertuples():
            published = "not given" if pd.isna(row.published) else f"{row.published:.5g}"
            spread = "" if pd.isna(row.spread) else f" ± {row.spread:.2g}"
            rows.append(f"| {row.quantity} | {published} | {row.ours:.5g}{spread} |")
        blocks.append("\n".join(rows))
    return blocks
