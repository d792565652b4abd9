"""Real data in: range files, the SR4000, photograph folders and public data sets."""
