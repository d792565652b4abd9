"""How large a range file may be. Each reader checks the header before it loads the data."""

from geon_lab.errors import InputError

MAX_PIXELS = 20_000_000  # 4096×4096 fits
MAX_STACK_VALUES = 1_000_000_000  # in a .mat or .npz file, whose stack is loaded whole
MAX_TEXT_BYTES = 1_000_000_000


class NoSuchFrame(InputError):
    """A frame number that the file does not have."""


def check_size(pixels: int, limit: int = MAX_PIXELS) -> None:
    """Refuse an image or a cloud of more than ``limit`` pixels or points."""
    if pixels > limit:
        raise InputError(f"it is too large: {pixels:,} pixels or points; the limit is {limit:,}")


def check_frame(frame: int, count: int) -> None:
    """Refuse a frame number that the file does not have."""
    if not 0 <= frame < count:
        raise NoSuchFrame(
            f"there is no frame {frame}: the file holds {count}, numbered from 0 (`frame`)"
        )
