"""What every lesson owes a student: ideas first, plumbing folded, and fair checks."""

import ast
import builtins
import symtable

import pytest

from geon_lab.commands.runner.cells import FOLDED_TAGS, has_tag, read_notebook, tagged
from geon_lab.commands.runner.parameters import defaults
from geon_lab.course.index import lessons

CHECK_LABEL = "# Run this cell to check your answer."
MOST_LINES_BEFORE_A_PICTURE = 60  # of prose and open code: about two screens
MOST_OPEN_LINES = 30  # in one cell
PLUMBING = ("lesson.record", "lesson.expect", "lesson.publish", "lesson.keep", "lesson.start")
PLUMBING += ("lesson.live", "lesson.remember", "plt.subplots", "plt.figure")


@pytest.fixture(params=lessons())
def notebook(request):
    return read_notebook(lessons()[request.param])


def code(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def folded(cell):
    return any(has_tag(cell, tag) for tag in FOLDED_TAGS)


def first_lines(cells):
    return [cell.source.splitlines()[0] for cell in cells]


def nodes(cell, kind):
    return [node for node in ast.walk(ast.parse(cell.source)) if isinstance(node, kind)]


def symbols(cell):
    return symtable.symtable(cell.source, "cell", "exec").get_symbols()


def assigned(cell):
    """The global names that a cell sets, other than by import, def or class."""
    plain = {s.get_name() for s in symbols(cell) if s.is_assigned() and not s.is_namespace()}
    return plain - {
        name.id
        for loop in nodes(cell, ast.comprehension)
        for name in ast.walk(loop.target)
        if isinstance(name, ast.Name)
    }


def globals_read(table):
    own = {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    return own.union(*map(globals_read, table.get_children()))


def test_no_bare_assert(notebook):
    assert first_lines(cell for cell in code(notebook) if nodes(cell, ast.Assert)) == []


def test_a_picture_comes_early(notebook):
    lines = 0
    for cell in notebook.cells:
        lines += 1 if folded(cell) else sum(map(bool, cell.source.splitlines()))
        if any("image/png" in output.get("data", {}) for output in cell.get("outputs", ())):
            break
    assert lines <= MOST_LINES_BEFORE_A_PICTURE


def test_plumbing_is_folded(notebook):
    shown = [cell for cell in code(notebook) if not folded(cell) and not has_tag(cell, "blank")]
    assert first_lines(c for c in shown if any(f"{call}(" in c.source for call in PLUMBING)) == []
    assert first_lines(c for c in shown if len(c.source.splitlines()) > MOST_OPEN_LINES) == []


def test_a_folded_cell_says_what_it_does(notebook):
    for cell in code(notebook):
        assert cell.metadata.get("jupyter", {}).get("source_hidden", False) == folded(cell)
    labels = first_lines(filter(folded, code(notebook)))
    assert [label for label in labels if not label.startswith("# ")] == []
    assert set(first_lines(tagged(notebook, "check"))) == {CHECK_LABEL}


def test_a_students_variables_cannot_break_a_check(notebook):
    variables = set().union(*map(assigned, code(notebook))) - set(defaults(notebook))
    variables = {name for name in variables if not name.startswith("_") and not name.isupper()}
    for blank, check in zip(tagged(notebook, "blank"), tagged(notebook, "check"), strict=True):
        read = globals_read(symtable.symtable(check.source, "cell", "exec"))
        own = {symbol.get_name() for symbol in symbols(blank) if symbol.is_assigned()}
        loop_names = {s.get_name() for s in symbols(check) if s.is_assigned()} - assigned(check)
        at_risk = (read & variables) - own - loop_names - set(dir(builtins))
        assert not at_risk, "use lesson.remember and lesson.given for these"
        assert not assigned(check) & variables, "a check's own names begin with _"
