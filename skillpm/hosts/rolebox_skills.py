"""What rolebox makes of a skill or a role once it has found the file, and what it passes over without a word."""

import os
from pathlib import Path
from typing import NamedTuple

from skillpm.disk.places import tilde
from skillpm.hosts.references import FOLDER, Reference, references_of
from skillpm.hosts.role import Declared, Role
from skillpm.hosts.walking import linked_files
from skillpm.model.document import Document
from skillpm.model.skill import Skill, read_skill
from skillpm.model.tree import File


class Problem(NamedTuple):
    kind: str  # missing-skill, missing-reference, unreadable or readings-differ
    name: str
    file: Path
    line: int
    message: str

    def __str__(self) -> str:
        return f"{tilde(self.file)}:{self.line}: {self.message}"


class Loaded(NamedTuple):
    skill: Skill
    references: list[Reference]  # those that exist
    problems: list[Problem]


def load_skill(name: str, file: Path) -> Loaded:
    skill = read_skill(file.read_bytes())
    references = _references_in(file.parent, skill.header)
    problems = [Problem("unreadable", name, file, fault.line, fault.message) for fault in skill.faults]
    problems += _missing(references, file, skill.header)
    return Loaded(skill, [reference for reference in references if reference.exists], problems)


def problems_in(role: Role) -> list[Problem]:
    """Each once, though several subagents may load the same skill."""
    # Subagents get the role's references, and rolebox never reads a `references` key of theirs.
    problems = _missing(_references_in(role.folder, role.header), role.file, role.header)
    for declared in role.declared:
        problems += problems_with(declared)
        problems += load_skill(declared.name, declared.winner).problems if declared.winner else ()
    return list(dict.fromkeys(problems))


def problems_with(declared: Declared) -> list[Problem]:
    name, where = declared.name, (declared.file, declared.line)
    if not declared.winner:
        return [
            Problem("missing-skill", name, *where, f"the skill `{name}` is in none of the places where rolebox looks")
        ]
    if declared.readings_differ:
        message = f"rolebox 0.13 loads the role's own `{name}`, but its manual says that `{declared.key}` are global"
        return [Problem("readings-differ", name, *where, message)]
    return []


def _references_in(folder: Path, header: Document) -> list[Reference]:
    def read(path: str) -> bytes | None:
        # Like rolebox, this drops `..` before it follows any link.
        return Path(place).read_bytes() if os.path.isfile(place := os.path.normpath(folder / path)) else None

    found = linked_files(folder / FOLDER, f"{FOLDER}/")
    files = {name: File.of(path.read_bytes()) for name, path in found if name.endswith(".md")}
    return references_of(header, files, read)


def _missing(references: list[Reference], file: Path, header: Document) -> list[Problem]:
    return [
        Problem(
            "missing-reference", name, file, header.line(FOLDER, name), f"the reference `{name}` has no file {path}"
        )
        for name, path, _, _, exists in references
        if not exists
    ]
