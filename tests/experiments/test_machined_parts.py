import numpy as np
import pytest

from geon_lab.experiments.tables import read_table
from geon_lab.simulation.parts import SOCKET_DIFFERENCE


def test_the_sockets_difference_is_the_one_that_the_search_found():
    search = read_table("socket_difference")
    found = np.interp(-16.1, -search["least_error"], search["difference"])
    assert found == pytest.approx(SOCKET_DIFFERENCE, abs=0.01)
