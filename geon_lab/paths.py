"""Where the lessons, the samples and the reader's data are, in a checkout or an installed copy."""

import hashlib
import os
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent
IN_CHECKOUT = not (PACKAGE / "bundled").is_dir()


@cache
def code_digest() -> str:
    """Return a key for caches, which changes with any of the package's code."""
    code = b"".join(source.read_bytes() for source in sorted(PACKAGE.rglob("*.py")))
    return hashlib.sha256(code).hexdigest()[:16]


def bundled(name: str) -> Path:
    """Find ``notebooks``, ``figures`` or ``data/samples``, which a wheel carries too."""
    return (PACKAGE.parent if IN_CHECKOUT else PACKAGE / "bundled") / name


def data_folder() -> Path:
    """Return ``GEON_LAB_DATA``, or else ``data`` in the checkout or the working folder."""
    default = (PACKAGE.parent if IN_CHECKOUT else Path.cwd()) / "data"
    return Path(os.environ.get("GEON_LAB_DATA") or default).expanduser().resolve()


def places_for(typed: Path) -> list[Path]:
    """List what a path that a reader typed in a lesson may mean, likeliest first.

    JupyterLab starts a lesson in ``notebooks``, but the manual's paths start at the root.
    """
    typed = typed.expanduser()
    places = [Path.cwd() / typed, bundled("notebooks").parent / typed]
    if typed.parts[:1] == ("data",):
        places.insert(0, data_folder().joinpath(*typed.parts[1:]))
    else:
        places.append(data_folder() / typed)  # where lesson 03 saves, given a bare name
    return list(dict.fromkeys(place.resolve() for place in places))
