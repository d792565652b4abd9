"""The subcommands of ``geon-lab``, one module each. Its ``run`` takes the options by name."""


def reason(error: Exception) -> str:
    """Word an error for the terminal, with the file that it concerns and no error number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) or type(error).__name__
