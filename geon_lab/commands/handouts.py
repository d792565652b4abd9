"""`geon-lab handouts`: the lessons as students get them."""

import re
from pathlib import Path

from geon_lab.commands.output_folder import OutputFolder
from geon_lab.commands.runner import cells
from geon_lab.course.index import lessons

# The manual does not travel with the handouts, so a link to it becomes the page's name.
MANUAL_LINK = re.compile(r"\[([^][]*)\]\(\.\./([^)#]*)[^)]*\)")


def run(out: Path) -> None:
    """Write each lesson without its solutions or outputs, and keep copies that were worked in."""
    folder = OutputFolder(out, "handouts")
    for path in lessons().values():
        if folder.foreign([path.name]):
            print(f"kept {out / path.name}: it may hold someone's work")
            continue
        notebook = cells.read_notebook(path)
        notebook.cells = [cell for cell in notebook.cells if not cells.has_tag(cell, "solution")]
        for cell in notebook.cells:
            cells.clear_outputs(cell)
            cell.source = MANUAL_LINK.sub(r"\1 (`\2` in the project)", cell.source)
        cells.fold(notebook)
        folder.write({path.name: cells.notebook_bytes(notebook)})
        print(f"wrote {out / path.name}")
