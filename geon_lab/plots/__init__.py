"""Plots and live controls that several lessons share."""
