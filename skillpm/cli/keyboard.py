"""Reading single keys from a terminal."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_CTRL_C = b"\x03"


@contextmanager
def keyboard() -> Iterator[Callable[[], str]]:
    """Gives a function that waits for one key, and returns the empty text once the terminal is gone.

    Keys that were typed before this are dropped, so that they answer no question that the user has not seen. Print
    the question inside it: typer's `getchar` would also drop a key that is typed while the question is printed.
    """
    if sys.platform == "win32":
        import typer

        yield typer.getchar
        return
    import termios

    terminal = sys.stdin.fileno()
    usual, single_keys = termios.tcgetattr(terminal), termios.tcgetattr(terminal)
    *_, local_flags, _, _, special_keys = single_keys
    single_keys[3] = local_flags & ~(termios.ICANON | termios.ECHO | termios.ISIG)
    special_keys[termios.VMIN], special_keys[termios.VTIME] = 1, 0

    def read_key() -> str:
        typed = os.read(terminal, 1)
        if typed == _CTRL_C:
            raise KeyboardInterrupt
        if typed == b"\x1b":  # an arrow key comes as several bytes, and its last must not be taken for a letter
            termios.tcflush(terminal, termios.TCIFLUSH)
        return typed.decode(errors="replace")

    termios.tcsetattr(terminal, termios.TCSAFLUSH, single_keys)
    try:
        yield read_key
    finally:
        termios.tcsetattr(terminal, termios.TCSADRAIN, usual)
