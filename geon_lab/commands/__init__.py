"""The subcommands of ``geon-lab``, one module each. Its ``run`` takes the options by name."""

from geon_lab.errors import with_flags


def reason(error: Exception) -> str:
    """Word an error for the terminal, with the file that it concerns and no error number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return with_flags(str(error)) or type(error).__name__
