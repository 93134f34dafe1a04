"""The errors that users see: a cause, a next step and an exit code."""

from collections.abc import Iterable


class SkillpmError(Exception):
    """The job could not be done."""

    exit_code = 2

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class NeedsDecision(SkillpmError):
    """Something of the user's is in the way, and only they can say what becomes of it."""

    exit_code = 1


def quoted(names: Iterable[object], most: int = 5) -> str:
    """`a`, `b` and 3 more."""
    items = [f"`{name}`" for name in names]
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def check_format(found: object, supported: int, where: object) -> None:
    """Refuse a stored file that a later release wrote: rewriting it would drop what this one cannot read."""
    if isinstance(found, int) and found > supported:
        raise SkillpmError(
            f"{where} was written by a newer skillpm (format {found}; this one reads {supported})",
            "Upgrade skillpm. The file was left as it is",
        )
    if found != supported:
        raise ValueError(f"`version` should be {supported}")
