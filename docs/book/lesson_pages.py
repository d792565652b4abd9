"""A Sphinx extension that turns the committed notebooks into pages that move."""

import json
import re
from pathlib import Path

import plotly.io

from geon_lab.course.index import figures_of
from geon_lab.course.widgets import NOTE, STILL

PLOTLY_TYPE = "application/vnd.plotly.v1+json"
TRY_IT = re.compile(r"^\*\*Try it\.\*\*\s(.*?)(?=\n\n|\Z)", re.MULTILINE | re.DOTALL)
BOX = "```{admonition} Try it\n:class: tip\n\n\\1\n```"
LEFT_OUT = "<p><em>This shows other people's data, so run the notebook to see it.</em></p>"


def as_html(text):
    return {"output_type": "display_data", "metadata": {}, "data": {"text/html": text}}


def anchor(stem):
    """Name the place of the figure whose files are, say, ``fst/fig_3``."""
    return re.sub(r"[/_]", "-", stem)


def player(frames):
    """Return the HTML that ``static/player.js`` gives its controls."""
    data = json.dumps(frames).replace("<", r"\u003c")  # so that no label can end the script
    return f'<div class="player"><script type="application/json">{data}</script></div>'


def with_players(outputs, frames):
    """Put a player in the place of each live picture's still and its note."""
    if not frames:
        return outputs
    if len(frames) != sum(output.get("metadata") == STILL for output in outputs):
        raise ValueError("a live picture has no committed still: run its lesson with `--out .`")
    players = iter(frames)
    return [
        as_html(player(next(players))) if output.get("metadata") == STILL else output
        for output in outputs
        if output.get("metadata") != NOTE
    ]


def with_views(outputs):
    """Sphinx cannot draw a plotly figure, so give it HTML that loads the book's own script."""
    for output in outputs:
        if view := output.get("data", {}).get(PLOTLY_TYPE):
            script = "../_static/plotly.min.js"
            output = as_html(
                plotly.io.to_html(view, include_plotlyjs=script, full_html=False, validate=False)
            )
        yield output


def with_anchors(outputs, figures):
    """Mark the top of each of the papers' figures, which is the output before its caption."""
    captions = ["".join(output.get("data", {}).get("text/markdown", "")) for output in outputs]
    for output, below in zip(outputs, [*captions[1:], ""], strict=False):
        for figure in figures:
            if below.startswith(f"**{figure.name}.**"):
                yield as_html(f'<div class="figure-top" id="{anchor(figure.stem)}"></div>')
        yield output


def lesson_page(text, number, frames):
    """Return a notebook's text, with its boxes, players, views, anchors and labelled folds."""
    notebook = json.loads(text)
    for cell in (cell for cell in notebook["cells"] if cell["cell_type"] == "markdown"):
        cell["source"] = TRY_IT.sub(BOX, "".join(cell["source"]))
    for cell in (cell for cell in notebook["cells"] if cell["cell_type"] == "code"):
        tags = cell["metadata"].get("tags", ())
        outputs = list(with_views(with_players(cell["outputs"], frames.get(cell["id"]))))
        cell["outputs"] = list(with_anchors(outputs, figures_of(number)))
        if "third-party" in tags:
            cell["outputs"].append(as_html(LEFT_OUT))
        if "hide-input" in tags:
            label = "".join(cell["source"]).splitlines()[0].replace("#", "Code:", 1)
            cell["metadata"]["mystnb"] = {"code_prompt_show": label, "code_prompt_hide": label}
    return json.dumps(notebook)


def gallery_page(text):
    """Point each figure's link at the figure, and not at the top of its lesson."""

    def link(found):
        address = f"{found['lesson']}.html#{anchor(found['stem'])}"
        return f'{found["picture"]}<a href="{address}">{found["words"]}</a>'

    picture = r"(?P<picture>\((?P<stem>[\w/-]+)\.png\)\s+)"
    return re.sub(picture + r"\[(?P<words>.+?)\]\((?P<lesson>\S+)\.ipynb\)", link, text)


def front_page(frames):
    """Return the book's first page, which opens with the first live picture of lesson 00."""
    text = Path(__file__).with_name("front_page.txt").read_text(encoding="utf-8")
    readme = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    findings = re.search(r"^## What we found.*?(?=^## )", readme, re.MULTILINE | re.DOTALL)[0]
    moving = player(next(iter(frames.values()))[0])
    return text.replace("<!-- player -->", moving).replace("<!-- findings -->", findings)


def complete_page(app, page, source):
    def frames(number):
        return json.loads(Path(app.config.frames_folder, f"{number}.json").read_bytes())

    if page == app.config.root_doc:
        source[0] = front_page(frames("00"))
    elif page == "figures/README":
        source[0] = gallery_page(source[0])
    elif page.startswith("notebooks/"):
        number = Path(page).name[:2]
        source[0] = lesson_page(source[0], number, frames(number))


def setup(app):
    app.add_config_value("frames_folder", "", "env")  # `geon-lab book` fills it
    app.connect("source-read", complete_page, priority=400)  # before conf.py adds the contents
