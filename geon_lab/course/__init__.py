"""What lessons call: `lesson`, the exercises' checks, and the index of lessons and figures."""
