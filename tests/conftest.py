import pytest
from hypothesis import settings

from geon_lab.paths import data_folder

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """Return a function that finds third-party data, or skips the test without it."""
    root = data_folder()

    def find(name):
        if not (root / name).exists():
            pytest.skip(f"needs the third-party data {name!r} under GEON_LAB_DATA")
        return root / name

    return find
