"""Keep the results of slow steps that several lessons share."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar

import joblib
import numpy as np
import platformdirs
import sklearn

from geon_lab.paths import code_digest

RUN_CACHE_VARIABLE = "GEON_LAB_RUN_CACHE"

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@functools.cache
def cache_folder() -> Path:
    """Return the cache for this version of the code; `geon-lab reproduce` supplies an empty one."""
    if folder := os.environ.get(RUN_CACHE_VARIABLE):
        return Path(folder)
    # joblib notices edits to the cached function alone, not to what it calls.
    key = f"{code_digest()}-{np.__version__}-{sklearn.__version__}"
    return platformdirs.user_cache_path("geon_lab") / key


def cached(step: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Decorate a package function so that it runs once for each set of arguments."""

    @functools.wraps(step)
    def remembered(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return joblib.Memory(cache_folder(), verbose=0).cache(step)(*args, **kwargs)

    return remembered
