"""The compiled model at work for one annotator: its cache, its workspace and its thread."""

from typing import Any

import numpy as np

from streamer.core.chunk import Chunk
from streamer.core.decisions import Wait, no_wait
from streamer.core.kernels.columns import Desk
from streamer.core.kernels.jit import Array, aligned_zeros
from streamer.models.compiled.memory import NOTE
from streamer.models.compiled.note_cache import NoteCache
from streamer.models.compiled.second_thread import SecondThread
from streamer.models.compiled.serving import WORK, serve

_WORTH_A_THREAD = 64  # Messages.


class CompiledTagger:
    def __init__(self, tables: tuple[Array, ...], desk: Desk, cache_bytes: int) -> None:
        self._fixed = tuple(desk), *tables
        self._workspace = aligned_zeros(desk.messages.shape, NOTE), aligned_zeros((1,), WORK)
        self._cache = NoteCache(cache_bytes)
        self._thread = SecondThread()
        self._is_compiled = False

    def tag(self, chunk: Chunk, ahead: bool) -> Wait:
        self._thread.join()
        codes = np.empty(len(chunk.given), np.uint32)
        arrays: tuple[Any, ...] = tuple(chunk.columns), *self._fixed, *self._cache.arrays(), *self._workspace, codes
        # Ctrl-C must be able to stop compiling.
        if ahead and len(chunk.columns.arrivals) >= _WORTH_A_THREAD and self._is_compiled:
            return self._thread.start(serve, *arrays).result
        serve(*arrays)
        self._is_compiled = True
        return no_wait
