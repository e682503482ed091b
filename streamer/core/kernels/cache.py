"""Machine code on disk. A cache that is missing, damaged or read-only costs time, and is never a reason to fail."""

import hashlib
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs
from numba.core.caching import CompileResultCacheImpl, FunctionCache

_PACKAGES = Path(__file__).parents[__name__.count(".")]
_IMPORT = re.compile(rb"^\s*from (streamer[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def source_digest(module: str) -> str:
    """Of a module and all of ours that it imports. Numba alone misses a change in a function that another calls."""
    sources: dict[str, bytes] = {}
    due = [module]
    while due:
        name = due.pop()
        path = _PACKAGES.joinpath(*name.split(".")).with_suffix(".py")
        if name not in sources and path.is_file():
            sources[name] = path.read_bytes()
            for parent, members in _IMPORT.findall(sources[name]):
                due += [parent.decode(), *(b".".join((parent, one)).decode() for one in re.findall(rb"\w+", members))]
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:16]


class _Locator:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._digest = source_digest(function.__module__)

    def get_cache_path(self) -> str:
        return str(Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("streamer"), self._digest))

    def ensure_cache_path(self) -> None:
        Path(self.get_cache_path()).mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> str:
        return self._digest


class _Storage(CompileResultCacheImpl):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        """Numba's own search for a folder fails where it can write to none."""
        self._lineno, self._locator = function.__code__.co_firstlineno, _Locator(function)
        self._filename_base = f"{function.__name__}.{sys.implementation.cache_tag}"


class KernelCache(FunctionCache):  # type: ignore[misc]
    _impl_class = _Storage

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            loaded = super().load_overload(signature, context)
        except Exception:  # Unpickling damaged bytes can raise anything.
            loaded = None
            with suppress(OSError):
                self.flush()
        if loaded is None:
            _say_once_that_it_compiles()
        return loaded

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # Saving reads the index too.
            super().save_overload(signature, compiled)


@cache
def _say_once_that_it_compiles() -> None:
    if sys.stderr and sys.stderr.isatty():
        print(
            "Compiling the model for this machine. That takes up to a minute, on the first run only.", file=sys.stderr
        )
