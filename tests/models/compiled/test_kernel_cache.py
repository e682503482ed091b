import os
import pty
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

KERNEL = """
from streamer.core.kernels.jit import entry_point
from streamer.moved import STEP

@entry_point
def step(number):
    return number + STEP
"""


@pytest.fixture
def run(tmp_path):
    """Run a small kernel in a copy of the package, and return its result and what a terminal shows."""
    package = shutil.copytree(ROOT / "streamer", tmp_path / "streamer", ignore=shutil.ignore_patterns("data", "page"))
    (package / "small.py").write_text(KERNEL)

    def run(step, cache=tmp_path / "cache"):
        (package / "moved.py").write_text(f"STEP = {step}")
        screen, terminal = pty.openpty()
        command = [sys.executable, "-B", "-c", "from streamer.small import step; print(step(1))"]
        settings = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        result = subprocess.check_output(command, cwd=tmp_path, env=settings, stderr=terminal)
        os.write(terminal, b".")
        return int(result), b"Compiling" in os.read(screen, 10_000)

    return run


def test_it_compiles_once_and_again_when_any_source_changes(run):
    assert [run(1), run(1), run(2)] == [(2, True), (2, False), (3, True)]


def test_a_damaged_cache_is_written_again(run, tmp_path):
    run(1)
    for pattern in "*.nbi", "*.nbc":
        (file,) = (tmp_path / "cache").rglob(pattern)
        file.write_bytes(b"")
        assert [run(1), run(1)] == [(2, True), (2, False)]


def test_it_needs_no_folder_to_write_to(run):
    assert run(1, cache="/dev/null/cache") == (2, True)
