"""Simulated data: ray-cast scenes, sensor noise and shaded CAD parts."""
