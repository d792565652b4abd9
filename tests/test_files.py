import os
import subprocess
import sys
import threading

import pytest

from geon_lab.files import locked, write_together, write_whole
from geon_lab.paths import PACKAGE


def test_a_failed_write_keeps_every_earlier_file_and_names_the_right_one(tmp_path, small_disk):
    small, large = write_whole(tmp_path / "small", b"old"), write_whole(tmp_path / "large", b"old")
    with small_disk(1000), pytest.raises(OSError, match="File too large") as caught:
        write_together({small: b"new", large: bytes(2000)})
    assert caught.value.filename == str(large)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old", b"old"]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"No such folder: .*absent'$"):
        write_whole(tmp_path / "absent" / "capture.npz", b"")


def test_a_replaced_file_keeps_its_links_and_permissions(tmp_path):
    private = write_whole(tmp_path / ("long" * 63), b"old")
    private.chmod(0o600)
    (tmp_path / "link").symlink_to(private)
    write_whole(tmp_path / "link", b"new")
    assert (private.read_bytes(), private.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_locked_folder_makes_others_wait(tmp_path):
    entered = threading.Event()

    def enter():
        with locked(tmp_path):
            entered.set()

    with locked(tmp_path):
        threading.Thread(target=enter).start()
        assert not entered.wait(0.2)
    assert entered.wait(30)
    assert not list(tmp_path.iterdir())


KERNEL = """
from geon_lab.compiled import compiled
@compiled(fastmath=True)
def double(x):
    return 2 * x
print(double(21), len(double.stats.cache_hits))
"""


@pytest.mark.parametrize(("suffix", "kept"), [("nbi", 0), ("nbi", 40), ("nbc", 500)])
def test_a_damaged_cache_of_compiled_code_mends_itself(tmp_path, suffix, kept):
    (tmp_path / "kernel.py").write_text(KERNEL)

    def answer_and_cache_hits():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, tmp_path / "kernel.py"]
        return subprocess.check_output(command, env=environment).split()

    answer_and_cache_hits()
    (cached,) = tmp_path.rglob(f"*.{suffix}")
    cached.write_bytes(cached.read_bytes()[:kept])
    assert answer_and_cache_hits() == [b"42", b"0"]
    assert answer_and_cache_hits() == [b"42", b"1"]


CALLER = """
import pathlib
from geon_lab import paths
paths.PACKAGE = pathlib.Path(__file__).parent
from geon_lab.compiled import compiled
from callee import factor
@compiled()
def scaled(x):
    return factor() * x
print(scaled(21))
"""


def test_a_kernel_is_compiled_anew_when_one_that_it_calls_has_changed(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    for factor in (2, 10):
        callee = f"import numba\nfactor = numba.njit(lambda: {factor})"
        (tmp_path / "callee.py").write_text(callee)
        assert int(subprocess.check_output([sys.executable, tmp_path / "caller.py"])) == 21 * factor


def test_every_kernel_has_that_cache():
    sources = [path for path in PACKAGE.rglob("*.py") if path.name != "compiled.py"]
    assert [path.name for path in sources if b"cache=True" in path.read_bytes()] == []
