import os
from contextlib import contextmanager

import pytest
from hypothesis import settings

from geon_lab.paths import data_folder

# The tests run side by side, and the workers inherit this. More threads would only fight.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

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


@pytest.fixture
def small_disk():
    """Return a context in which writing fails, as on a full disk, once a file reaches a size."""
    resource = pytest.importorskip("resource", reason="needs a limit on the size of files")

    @contextmanager
    def limited(size):
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)

    return limited
