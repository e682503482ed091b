"""A thread for kernels, which run without Python's lock."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from threading import Event
from typing import Any


class SecondThread:
    """It is kept from call to call, so that it stays on the core whose cache holds the weights."""

    def __init__(self) -> None:
        self._executor, self._process = ThreadPoolExecutor(1), os.getpid()
        self._running: Future[None] | None = None

    def start(self, kernel: Callable[..., None], *arguments: Any) -> Future[None]:
        if self._process != os.getpid():  # A forked process has no threads.
            self._executor, self._process = ThreadPoolExecutor(1), os.getpid()
        started = Event()

        def run() -> None:
            started.set()
            kernel(*arguments)

        self._running = self._executor.submit(run)
        started.wait()  # Or the thread would get Python's lock only after some milliseconds.
        return self._running

    def join(self) -> None:
        """Wait for the last kernel, which may still be running if its caller was interrupted."""
        if self._running and not self._running.done():
            wait([self._running])
