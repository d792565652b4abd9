"""The colours that figures, 3-D views and saved models share, safe for colour-blind readers."""

# Okabe and Ito's colours.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
SHAPE_COLORS = {"background": "#999999"} | dict(
    zip(("box", "cone", "cylinder", "sphere", "torus"), PALETTE, strict=False)
)


def shape_color(shape: str) -> str:
    """Return a shape's colour as "#RRGGBB"; those that `SHAPE_COLORS` does not list share one."""
    return SHAPE_COLORS.get(shape, PALETTE[5])
