"""The simulated world from which the segmenter and the judges learn."""
