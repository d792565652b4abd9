"""Our own stages, which are not in the dissertation: they fit solids to what is seen."""
