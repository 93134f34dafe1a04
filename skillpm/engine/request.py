"""What the user asked of `install` and `update`, beyond which skills."""

from collections.abc import Sequence
from typing import NamedTuple


class Placement(NamedTuple):
    agents: Sequence[str] = ()
    dirs: Sequence[str] = ()
    alias: str | None = None
    no_deps: bool = False


class Allowed(NamedTuple):
    """What the user has allowed."""

    force: bool = False
    hidden_text: bool = False
