"""Making the real command fail at an exact system call."""

import os
import shutil

import pytest

needs_strace = pytest.mark.skipif(not shutil.which("strace"), reason="strace is what kills at an exact system call")
RENAMES = "?rename,?renameat,?renameat2"


def failing(calls, nth, how):
    return ["strace", "-o", os.devnull, "-e", f"trace={calls}", "-e", f"inject={calls}:{how}:when={nth}"]
