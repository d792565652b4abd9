"""Refusals of a user's input, worded once for Python and the command line."""

import re


class InputError(ValueError):
    """Input that is damaged or ambiguous. The message puts each argument between backquotes."""


def with_flags(message: str) -> str:
    """Reword a message for the command line, where each argument is a flag.

    Examples
    --------
    >>> with_flags('give `depth_unit`, or `camera="kinect"`')
    'give --depth-unit, or --camera kinect'
    """
    return re.sub(
        r'`(camera|depth_unit|even_turn|frame|variable)(?:=True|="?([^`"]*)"?)?`',
        lambda found: f"--{found[1].replace('_', '-')} {found[2] or ''}".strip(),
        message,
    )
