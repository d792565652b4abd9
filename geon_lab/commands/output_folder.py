"""The rule of every command: replace only what it wrote itself, and nobody has changed since."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from geon_lab.files import locked, write_together

# Holds {writer: {file name: [SHA-256 digests of contents that the writer may replace]}}.
RECORD = ".geon-lab.json"
NO_PLAIN_FILE = "a link or a folder"  # in place of a digest


@dataclass(frozen=True)
class OutputFolder:
    """A folder of results, with a hidden record of who wrote which contents.

    The files of another ``writer`` are as foreign as a user's. ``committed`` files are a checkout's
    own copies, which git looks after: they need no record, and are replaced as they are.
    """

    path: Path
    writer: str
    committed: bool = False

    def foreign(self, names: Iterable[str]) -> list[Path]:
        """Return those of the named files that exist and may not be replaced."""
        found = {name: _digest(self.path / name) for name in names if not self.committed}
        ours = self._record().get(self.writer, {})
        return [self.path / n for n, now in found.items() if now and now not in ours.get(n, ())]

    def check(self, names: Iterable[str]) -> None:
        """Raise now, before any work is done, the ``OSError`` that writing these files would."""
        names = list(names)
        record = self.path / RECORD
        if taken := [record] if _digest(record) == NO_PLAIN_FILE else self.foreign(names):
            more = f" and {len(taken) - 3} more" if len(taken) > 3 else ""
            raise FileExistsError(
                f"will not replace {', '.join(map(str, taken[:3]))}{more}: changed since "
                f"`geon-lab {self.writer}` wrote it, or not on record as its work. "
                "Move or delete what is in the way, or choose another --out"
            )
        for name in names:
            folder = next(p for p in (self.path / name).absolute().parents if os.path.lexists(p))
            if not (folder.is_dir() and os.access(folder, os.W_OK)):
                raise PermissionError(f"{folder} is not a folder that can be written to")

    def write(self, files: Mapping[str, bytes]) -> None:
        """Write all the files or, if one is foreign or the disk is full, none."""
        with locked(self.path):
            self.check(files)
            for name in files:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            if not self.committed:
                record = self._record()
                ours = record.setdefault(self.writer, {})
                for name, content in files.items():
                    ours[name] = [hashlib.sha256(content).hexdigest(), _digest(self.path / name)]
                # The record goes first and admits old and new, so an interrupt disowns nothing.
                files = {RECORD: json.dumps(record, indent=1).encode(), **files}
            write_together({self.path / name: content for name, content in files.items()})

    def _record(self) -> dict[str, dict[str, list[str]]]:
        # Without a record of the right shape, every file counts as the user's.
        with suppress(OSError, ValueError, AttributeError):
            record = json.loads((self.path / RECORD).read_bytes())
            if all(type(held) is list for files in record.values() for held in files.values()):
                return record
        return {}


def _digest(path: Path) -> str:
    """Return a file's SHA-256, or "" if nothing has that name."""
    if path.is_file() and not path.is_symlink():
        return hashlib.sha256(path.read_bytes()).hexdigest()
    return NO_PLAIN_FILE if os.path.lexists(path) else ""
