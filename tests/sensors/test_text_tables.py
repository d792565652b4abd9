import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from geon_lab.sensors.formats.text_tables import parse_table, read_table

TABLES = arrays(
    float,
    st.tuples(st.integers(2, 5), st.integers(3, 6)),
    elements=st.floats(-1e5, 1e5) | st.sampled_from([np.nan, np.inf]),
)
STYLES = [(",", "."), (", ", "."), (";", ","), ("; ", "."), ("\t", ","), (" ", "."), ("   ", ",")]


@given(
    TABLES,
    st.sampled_from(STYLES),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n", " \n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["", "% Calibrated Distance", "Scène 12, salle 3", "x;y;z", "# 1 2 3"]),
)
def test_any_way_of_saving_gives_the_same_numbers(
    tmp_path_factory, values, style, newline, encoding, title
):
    delimiter, mark = style
    rows = [delimiter.join(repr(v).replace(".", mark) for v in row) for row in values.tolist()]
    path = tmp_path_factory.getbasetemp() / "table.txt"
    path.write_bytes(newline.join([title, *rows, ""]).encode(encoding))
    np.testing.assert_array_equal(read_table(path).values, values)


@given(st.lists(st.text('0123456789.,;-e \tnaif#"x', max_size=12), max_size=4))
def test_any_text_gives_a_table_or_a_value_error(lines):
    try:
        table = parse_table(lines)
    except ValueError as error:
        assert "line" in str(error) or "empty" in str(error)
    else:
        assert 0 < len(table.values) <= len(lines)


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "#N/A", "#DIV/0!", "-1.#IND00", "-nan(ind)"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_gap_in_the_first_cell_keeps_its_row_and_column(gap, delimiter):
    lines = [delimiter.join([gap, "2", "3", "wall"]), delimiter.join(["4", "5", "6", "box"])]
    np.testing.assert_array_equal(parse_table(lines).values[:, :3], [[np.nan, 2, 3], [4, 5, 6]])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,2,3\n4,5,6\n7,8", "line 3 has 2 values"),
        ("title\n1 2 3\n4 5x 6\n7 8 9", "line 3 has '5x'"),
        ("about 1,2,3,4\n5,6,7,8", "line 1 has 'about 1'"),
        ("oops 2 3\n4 5 6", "line 1 has 'oops'"),
        ("1 2 3\n4x 5 6\n7 8 9", "line 2 has '4x'"),
    ],
)
def test_a_damaged_row_is_reported_and_never_skipped(text, words):
    with pytest.raises(ValueError, match=words):
        parse_table(text.splitlines())
