"""Lets Numba load kernels from a read-only image. deploy/Dockerfile names this in NUMBA_CACHE_LOCATOR_CLASSES."""

from pathlib import Path

from numba.core.caching import UserProvidedCacheLocator


class BakedKernels(UserProvidedCacheLocator):  # type: ignore[misc]
    """Numba passes over a cache folder that it cannot write to, even one that holds all it needs."""

    def ensure_cache_path(self) -> None:
        Path(self.get_cache_path()).mkdir(parents=True, exist_ok=True)
