"""How large a range file may be. Each reader checks the header before it loads the data."""

MAX_PIXELS = 20_000_000  # 4096×4096 fits
MAX_TEXT_BYTES = 1_000_000_000


class NoSuchFrame(ValueError):
    """A frame number that the file does not have."""


def check_size(pixels: int) -> None:
    """Refuse an image or a cloud of more than `MAX_PIXELS`."""
    if pixels > MAX_PIXELS:
        raise ValueError(
            f"it is too large: {pixels:,} pixels or points, and the limit is {MAX_PIXELS:,}"
        )


def check_frame(frame: int, count: int) -> None:
    """Refuse a frame number that the file does not have."""
    if not 0 <= frame < count:
        raise NoSuchFrame(
            f"there is no frame {frame}: the file holds {count}, numbered from 0 (--frame)"
        )
