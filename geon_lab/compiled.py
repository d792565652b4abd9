"""Compile a loop with numba, and keep the result in a cache on disk that mends itself."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

from geon_lab.paths import code_digest


def compiled(**options: Any) -> Callable[[Callable], Any]:
    """Return a decorator like ``numba.njit(cache=True, **options)``."""

    def decorate(function: Callable) -> Any:
        kernel: Any = numba.njit(**options)(function)
        kernel._cache = _MendingCache(function)  # where numba's own cache=True puts its cache
        return kernel

    return decorate


class _MendingCache(FunctionCache):
    """The cache only saves time, so neither a damaged file nor a full disk may stop the work."""

    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        # numba watches a kernel's own file, and not the kernels and constants that it takes in.
        stamp = self._impl.locator.get_source_stamp(), code_digest()
        self._cache_file = IndexDataCacheFile(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, *key: Any) -> Any:
        try:
            return super().load_overload(*key)
        except Exception:  # unpickling a damaged file can raise nearly anything
            with suppress(OSError):
                self.flush()
            return None  # numba then compiles, and saves the result

    def save_overload(self, *entry: Any) -> None:
        with suppress(Exception):
            super().save_overload(*entry)
