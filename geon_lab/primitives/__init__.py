"""From a range image to its shape primitives.

The dissertation is `patches`, the `networks`, `smoothing` and `regions`. The default stages, in
`solid_fitting`, are all ours.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
