"""Spells paths for output that may name any folder on the machine."""

from pathlib import Path

from skillpm.disk.places import show_path, tilde


def short_path(path: Path) -> str:
    """Return `path` relative to the current folder, except in the home folder, where `~/` is clearer."""
    return tilde(path) if Path.cwd() == Path.home() else show_path(path)
