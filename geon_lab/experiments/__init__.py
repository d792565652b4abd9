"""Data sets, training recipes, scores and the published values."""
