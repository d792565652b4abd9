"""Measure the rows that the README quotes again, and compare them with the committed tables."""

import pandas as pd
import pytest

from geon_lab import read_photographs
from geon_lab.experiments.tables import read_table
from geon_lab.paths import PACKAGE

pytestmark = pytest.mark.scores
TABLES = PACKAGE.parent / "benchmarks/tables"


def assert_agree(row, committed, share=0.02):
    """Processors round differently, which moves a few views across a limit."""
    assert row["accuracy"] == pytest.approx(committed["accuracy"], abs=share)
    assert row["pose_error"] == pytest.approx(committed["pose_error"], rel=0.25)


def test_on_a_black_cloth(real_data):
    from accuracy_views import score

    row, _ = next(score(read_photographs(real_data("views/coil-20-proc")), "COIL-20", [8], False))
    table = read_table("views").set_index(["data", "views", "method"])
    assert_agree(row, table.loc["COIL-20", 8, "defaults"], share=0.005)


@pytest.mark.parametrize(("name", "folder"), [("ETH-80", "eth-80"), ("lab", "lab")])
def test_in_ordinary_rooms(real_data, name, folder):
    from accuracy_rooms import room_rows

    photographs = read_photographs(real_data(f"views/{folder}"), even_turn=name == "lab")
    table = pd.read_csv(TABLES / "views_rooms.csv").set_index(["data", "method"])
    assert_agree(next(room_rows(photographs, peers=False)), table.loc[name, "defaults"], share=0.03)


def test_under_one_of_the_changes(real_data):
    from accuracy_rooms import change_rows

    coil = read_photographs(real_data("views/coil-100-first20"))
    row = pd.DataFrame(change_rows(coil, ["side light"], peers=False)).mean(numeric_only=True)
    table = pd.read_csv(TABLES / "views_changes.csv").set_index(["change", "method"])
    assert_agree(row, table.loc["side light", "defaults"])


def test_across_meshes_heights_and_lamps(real_data):
    from accuracy_positions import main_rows

    views, *_ = (real_data(f"views/{name}").parent for name in ("cad", "turns", "lights", "eth-80"))
    table = read_table("views_positions").set_index(["test", "method"])
    for row in main_rows(views, peers=False):
        if "strangers_passed" in row:
            for score in ("named", "nearest_right", "strangers_passed"):
                committed = table.loc[row["test"], "defaults"][score]
                assert row[score] == pytest.approx(committed, abs=0.04), row
