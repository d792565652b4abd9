"""Feature space trajectories: from photographs to an object, its pose and the next view."""
