"""Feature space trajectories: from photographs to an object, its pose and the next view.

The paper is `framing`, `eigenspace`, `fst`, `bayes`, `likelihood.GaussianNoise` and
`planning.BestViewPlanner`. `recognizer` joins them, through the contracts in `stages`. The other
stages, and all of `checks`, are ours.
"""
