"""Feature space trajectories: from photographs to an object, its pose and the next view.

The paper is `thresholding`, `framing`, `eigenspace`, `fst`, `bayes`, `likelihood.GaussianNoise` and
`planning.BestViewPlanner`. `recognizer` joins them, through the contracts in `stages`. The folders
`cutout`, `light_proof` and `checks` are ours.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
