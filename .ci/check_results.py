"""Fail if a committed figure is missing, or a fresh run has left a committed number's tolerance."""

import sys
from pathlib import Path

from geon_lab.commands.runner.results import drift

faults = drift(Path(__file__).parents[1] / "figures", Path(sys.argv[1]))
if faults:
    sys.exit("\n".join(faults))
print("Every figure is committed, and every number is within its tolerance.")
