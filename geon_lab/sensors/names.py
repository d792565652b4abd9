"""The order in which people expect numbered names."""

import re


def natural_order(name: str) -> str:
    """Return a sort key that puts obj2 before obj10, whatever their case."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.lower())
