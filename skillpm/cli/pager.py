"""Sends output that is longer than the terminal to the user's pager."""

import io
import os
import re
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout

from skillpm.cli.output import progress, width

_SHELL_COULD_NOT_RUN = 126, 127


class _Screen(io.StringIO):
    """Collects what is meant for the terminal, so it is laid out and coloured as for one."""

    def isatty(self) -> bool:
        return True


@contextmanager
def paged() -> Iterator[None]:
    """As in git, `PAGER` is a shell command, `less` if it is unset, and none if it is empty."""
    pager = os.environ.get("PAGER", "less" if shutil.which("less") else "").strip()
    if not pager or not sys.stdout.isatty():
        yield
        return
    progress.clear()
    screen = _Screen()
    # Remarks on stderr go along, or the pager would draw over them.
    with redirect_stdout(screen), redirect_stderr(screen if sys.stderr.isatty() else sys.stderr):
        yield
    if _fits(text := screen.getvalue()) or not _page(pager, text):
        sys.stdout.write(text)


def _fits(text: str) -> bool:
    columns, rows = shutil.get_terminal_size()
    lines = re.sub("\x1b\\[[\\d;]*m", "", text).expandtabs().split("\n", rows)
    return sum(max(-(-width(line) // columns), 1) for line in lines) <= rows


def _page(pager: str, text: str) -> bool:
    """Say whether the pager could be started."""
    import subprocess

    sys.stdout.flush()
    # These are git's defaults. They let colours through, and leave the text on the screen.
    environment = {"LESS": "FRX", "LV": "-c", **os.environ}
    # Ctrl-C is the pager's to handle. If it ended skillpm, the pager and the shell would both read the keyboard.
    earlier = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        data = text.encode(sys.stdout.encoding, "backslashreplace")
        return subprocess.run(pager, shell=True, input=data, env=environment).returncode not in _SHELL_COULD_NOT_RUN
    finally:
        signal.signal(signal.SIGINT, earlier)
