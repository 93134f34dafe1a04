"""Markdown on stdout, progress on stderr."""

import os
import platform
import sys
from collections.abc import Iterable, Sequence


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def machine() -> str:
    return f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"


def seconds(value: float) -> str:
    return f"{value:.2f} s"


def amount(size: float) -> str:
    return f"{size / 1e3:.1f} kB" if size < 1e6 else f"{size / 1e6:.1f} MB"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
