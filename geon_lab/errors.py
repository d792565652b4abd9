"""Refusals of a user's input, worded once for Python and the command line."""

import re


class InputError(ValueError):
    """Input that is damaged or ambiguous.

    Attributes
    ----------
    args : tuple of str
        The message, which names the cause. An argument that would mend it stands in backquotes.

    Examples
    --------
    >>> import geon_lab as gl
    >>> try:
    ...     gl.load_sample("teapot")
    ... except gl.InputError as error:
    ...     print(error)
    there is no sample 'teapot'; choose tabletop or cone
    """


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


def reason(error: Exception) -> str:
    """Word an error for the terminal, with the file that it concerns and no error number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return with_flags(str(error)) or type(error).__name__
