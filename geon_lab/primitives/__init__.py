"""From a range image to its shape primitives."""
