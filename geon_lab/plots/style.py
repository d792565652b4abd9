"""One look for every figure: fit to print, and safe for colour-blind readers."""

import matplotlib as mpl
from cycler import cycler

from geon_lab.colors import PALETTE, SHAPE_COLORS, shape_color

__all__ = [
    "COLUMN_WIDTH",
    "DEPTH_COLORMAP",
    "PAGE_WIDTH",
    "PALETTE",
    "SHAPE_COLORS",
    "shape_color",
    "use_style",
]

COLUMN_WIDTH = 3.5  # inches
PAGE_WIDTH = 7.0
DEPTH_COLORMAP = "cividis_r"  # near is bright


def use_style() -> None:
    """Make the project's style matplotlib's default."""
    mpl.rcParams.update(
        {
            "figure.figsize": (COLUMN_WIDTH, 2.5),
            "figure.dpi": 120,
            "figure.constrained_layout.use": True,
            "savefig.dpi": 200,
            "font.size": 8,
            "axes.titlesize": 9,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": cycler(color=PALETTE),
            "legend.frameon": False,
            "image.cmap": DEPTH_COLORMAP,
            "image.interpolation": "nearest",
            "pdf.fonttype": 42,  # TrueType, which journals ask for
        }
    )
