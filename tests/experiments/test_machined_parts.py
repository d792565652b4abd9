from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from geon_lab.experiments.fst import machined_parts
from geon_lab.simulation.parts import SOCKET_DIFFERENCE, part_mesh
from geon_lab.simulation.shading import Turntable
from geon_lab.trajectories.recognizer import ViewRecognizer


def test_the_sockets_difference_is_the_one_that_the_search_found():
    search = pd.read_csv(Path(__file__).parents[2] / "benchmarks/tables/socket_difference.csv")
    found = np.interp(-16.1, -search["least_error"], search["difference"])
    assert found == pytest.approx(SOCKET_DIFFERENCE, abs=0.01)


def test_a_smaller_sigma_lowers_the_least_error_and_gives_two_looks(monkeypatch):
    monkeypatch.setattr(machined_parts, "SIGMA_FACTORS", (1, 0.1))
    tables = {label: Turntable(part_mesh(label), size=64) for label in (11, 12)}
    images = [table.render(a) for table in tables.values() for a in range(5, 360, 10)]
    recognizer = ViewRecognizer.as_published().set_params(likelihood__sigma=0.15)
    recognizer.fit(images, np.repeat([11, 12], 36), np.tile(range(5, 360, 10), 2))
    found = machined_parts.sigma_trade_off(recognizer, lambda c, at: tables[c].render(at), 1, 0)
    assert found["Figure 6"].tolist() == [0, 1]
    assert found.loc[1, "least error"] > 20 > found.loc[0.1, "least error"]
    assert recognizer.likelihood_.sigma_ == 0.15
