"""The parts of `geon-lab reproduce`: set a lesson up, run it, and report on it."""
