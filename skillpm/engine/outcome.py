"""What a changing command did, as values for the command line to show."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.merge.tree import Conflict


class Status(StrEnum):
    INSTALLED = "installed"
    UPDATED = "updated"
    MERGED = "merged"  # updated, with edits carried along
    UP_TO_DATE = "up-to-date"  # the source was asked
    UNCHANGED = "unchanged"  # nothing to do, and no claim about upstream
    BEHIND = "behind"  # a fork that a bare `update` leaves alone
    GONE = "gone"  # upstream deleted it
    HELD = "held-back"
    FAILED = "failed"
    REMOVED = "removed"
    SAVED = "saved"
    RESTORED = "restored"
    FORKED = "forked"
    RESOLVED = "resolved"
    ENABLED = "enabled"
    DISABLED = "disabled"
    ADOPTED = "adopted"
    RENAMED = "renamed"  # it goes on under upstream's new name for it


class Outcome(NamedTuple):
    name: str
    status: Status
    version: str | None = None
    previous: str | None = None  # the version that it had
    folders: Sequence[str] = ()  # that were written
    conflicts: Sequence[Conflict] = ()
    review: Sequence[str] = ()
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    error: SkillpmError | None = None

    @property
    def exit_code(self) -> int:
        return self.error.exit_code if self.error else int(self.status is Status.HELD)


class Report(NamedTuple):
    scope: str
    lockfile: str
    dry_run: bool
    skills: Sequence[Outcome]
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    exit_code: int = 0
    work_copy: str | None = None  # where `resolve` needs the user to go on by hand

    def after(self, earlier: "Report | None") -> "Report":
        """With what was said by a change that had to come first."""
        if earlier is None:
            return self
        said = {skill.name: skill.notes for skill in earlier.skills}
        skills = [skill._replace(notes=[*said.get(skill.name, ()), *skill.notes]) for skill in self.skills]
        return self._replace(
            skills=skills, notes=[*earlier.notes, *self.notes], warnings=[*earlier.warnings, *self.warnings]
        )

    def ignoring_conflicts(self) -> "Report":
        """For a command whose very job is to show conflicts."""
        return self._replace(exit_code=max((skill.error.exit_code for skill in self.skills if skill.error), default=0))
