"""The dissertation's experiments: their images, trials, ablations and published values."""
