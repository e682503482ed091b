"""How kernels are compiled and cached, and how the records that they work on are laid out."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numpy.typing import DTypeLike, NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Array = NDArray[Any]
Record = Any  # One element of a structured array, whose fields Numba reads as attributes.

signed = cast(Callable[[Any], int], np.int64)  # Numba makes a float of a signed and an unsigned integer.

_CACHE_LINE = 64

# Kernels allocate nothing, so Numba's reference counting is turned off.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def _cache_folder() -> str:
    """One folder for each version of the kernels: Numba alone misses a change in a function that another calls."""
    package = Path(__file__).parents[2]
    sources = [package / "state.py", *package.glob("models/compiled/*.py"), *package.glob("fitting/kernels/*.py")]
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sorted(sources))).hexdigest()
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("streamer")
    return str(Path(root, digest[:16]))


_CACHE_FOLDER = _cache_folder()


def kernel(function: Function) -> Function:
    """Compile a function that other kernels call."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def entry_point(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    others_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE_FOLDER
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = others_folder


def record(**fields: DTypeLike) -> np.dtype[np.void]:
    """A structured type that fills whole cache lines. List its vectors first, so that each starts on one."""
    packed = np.dtype(list(fields.items()), align=True)
    size = -(-packed.itemsize // _CACHE_LINE) * _CACHE_LINE
    return np.dtype({"names": list(fields), "formats": list(fields.values()), "itemsize": size}, align=True)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    room = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    return room[start : start + size].view(dtype).reshape(shape)
