"""The one type in which skill reading, `lint`, `audit` and the role checks report what is wrong."""

from enum import StrEnum
from typing import NamedTuple

from skillpm.model.tree import SKILL_MD


class Severity(StrEnum):
    ERROR = "error"  # A host drops or misreads the skill.
    WARNING = "warning"


class Diagnostic(NamedTuple):
    rule: str  # A stable name for the kind of problem, such as `name-missing`.
    path: str  # A check gives it relative to the skill's folder, and a command respells it for the user.
    line: int | None  # None means that it is about the whole file.
    message: str
    skill: str = ""  # This is set where a report covers several skills or references.
    severity: Severity = Severity.WARNING  # `lint` sets this and the hint from its table of rules.
    hint: str = ""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


def in_skill_md(rule: str, line: int, message: str) -> Diagnostic:
    return Diagnostic(rule, SKILL_MD, line, message)
