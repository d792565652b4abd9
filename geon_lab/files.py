"""Write a file whole or not at all. Everything that the package saves goes through here."""

import errno
import io
import os
import shutil
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np


def write_whole(path: Path, content: bytes) -> Path:
    """Write one file as `write_together` does, and return its path."""
    write_together({path: content})
    return path


def write_together(files: Mapping[Path, bytes]) -> None:
    """Write each file beside its place, and only then rename them all, in order.

    A full disk therefore leaves every earlier file as it was, and no mixture of old and new.
    An ``OSError`` names the file that was asked for, or the folder that is missing.
    """
    partials = {}
    try:
        for path, content in files.items():
            target = path.resolve()  # a link stays a link
            partials[path] = target.with_name(f".{uuid.uuid4().hex}.partial")
            with partials[path].open("xb") as file:
                if target.exists():
                    shutil.copymode(target, partials[path])  # a private file stays private
                file.write(content)
                file.flush()
                os.fsync(file)  # or a power cut could leave the new name on an empty file
        for path, partial in partials.items():
            partial.replace(path.resolve())
    except OSError as error:
        if not path.parent.is_dir():
            raise FileNotFoundError(errno.ENOENT, "No such folder", str(path.parent)) from None
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        for partial in partials.values():
            with suppress(OSError):
                partial.unlink()


def write_npz(path: Path, arrays: dict[str, Any]) -> Path:
    """Write named arrays as a compressed ``.npz`` file."""
    archive = io.BytesIO()
    np.savez_compressed(archive, **arrays)
    return write_whole(path, archive.getvalue())


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder if need be, and wait until no other thread or process has it locked.

    The lock leaves no file and ends with its process. Windows cannot lock a folder.
    """
    folder.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks either
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)
