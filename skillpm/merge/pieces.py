"""What every stage of a text merge yields: merged bytes, and between them the parts that clash."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeVar

Side = Literal["mine", "theirs"]
T = TypeVar("T")


class Clash(NamedTuple):
    base: bytes
    mine: bytes
    theirs: bytes
    reason: str
    path: str = ""


Piece = bytes | Clash


def settle(pieces: Iterable[Piece], side: Side) -> bytes:
    """The text with every clash decided for `side`."""
    return b"".join(
        piece if isinstance(piece, bytes) else piece.mine if side == "mine" else piece.theirs for piece in pieces
    )


def changed(base: T, mine: T, theirs: T) -> T:
    """The value that departs from `base`, where the sides cannot depart from it in two ways."""
    return theirs if mine == base else mine


def why(subject: str, *, in_base: bool, in_mine: bool, in_theirs: bool) -> str:
    """The reason that `subject` clashes, from which versions have it."""
    if not in_mine:
        return f"you deleted {subject} and upstream changed it"
    if not in_theirs:
        return f"you edited {subject} and upstream deleted it"
    return f"both changed {subject}" if in_base else f"both added {subject}"
