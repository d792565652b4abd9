"""The dissertation's published confusion matrices, with outputs as rows and targets as columns.

It does not say which primitive each of its classes 2 to 4 is.
"""

import pandas as pd

_CLASSES = ["background", "class 2", "class 3", "class 4"]

RAW_CONFUSION = pd.DataFrame(  # Figure 6-12
    [[4309, 11, 13, 4], [103, 699, 289, 159], [10, 244, 944, 63], [69, 138, 128, 620]],
    index=_CLASSES,
    columns=_CLASSES,
)
SMOOTHED_CONFUSION = pd.DataFrame(  # Figure 6-14
    [[4440, 51, 126, 134], [30, 1041, 169, 0], [21, 0, 1058, 0], [0, 0, 21, 712]],
    index=_CLASSES,
    columns=_CLASSES,
)
