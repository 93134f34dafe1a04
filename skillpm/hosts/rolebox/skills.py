"""Loads a skill or a role as rolebox would, and reports the problems that rolebox silently ignores."""

import os
from pathlib import Path
from typing import NamedTuple

from skillpm.disk.places import tilde
from skillpm.hosts.rolebox.references import FOLDER, Reference, references_of
from skillpm.hosts.rolebox.role import Declared, Role
from skillpm.hosts.rolebox.walking import linked_files
from skillpm.model.diagnostic import Diagnostic
from skillpm.model.document import Document
from skillpm.model.skill import Skill, read_skill
from skillpm.model.tree import File


class Loaded(NamedTuple):
    skill: Skill
    references: list[Reference]  # Only the references that exist are listed.
    problems: list[Diagnostic]


def load_skill(name: str, file: Path) -> Loaded:
    skill = read_skill(file.read_bytes())
    references = _references_in(file.parent, skill.header)
    problems = [unreadable(name, file, fault.line, fault.message) for fault in skill.faults]
    problems += _missing(references, file, skill.header)
    return Loaded(skill, [reference for reference in references if reference.exists], problems)


def problems_in(role: Role) -> list[Diagnostic]:
    """List each problem once, although several subagents may load the same skill."""
    # Subagents get the role's references, and rolebox never reads a `references` key of theirs.
    problems = _missing(_references_in(role.folder, role.header), role.file, role.header)
    for declared in role.declared:
        problems += problems_with(declared)
        problems += load_skill(declared.name, declared.winner).problems if declared.winner else ()
    return list(dict.fromkeys(problems))


def problems_with(declared: Declared) -> list[Diagnostic]:
    name, file = declared.name, tilde(declared.file)
    if not declared.winner:
        message = f"the skill `{name}` is in none of the places where rolebox looks"
        return [Diagnostic("missing-skill", file, declared.line, message, name)]
    if declared.readings_differ:
        message = f"rolebox 0.13 loads the role's own `{name}`, but its manual says that `{declared.key}` are global"
        return [Diagnostic("readings-differ", file, declared.line, message, name)]
    return []


def unreadable(name: str, file: Path, line: int | None, message: str) -> Diagnostic:
    return Diagnostic("unreadable", tilde(file), line, message, name)


def _references_in(folder: Path, header: Document) -> list[Reference]:
    def read(path: str) -> bytes | None:
        # Like rolebox, this drops `..` before it follows any link.
        return Path(place).read_bytes() if os.path.isfile(place := os.path.normpath(folder / path)) else None

    found = linked_files(folder / FOLDER, f"{FOLDER}/")
    files = {name: File.of(path.read_bytes()) for name, path in found if name.endswith(".md")}
    return references_of(header, files, read)


def _missing(references: list[Reference], file: Path, header: Document) -> list[Diagnostic]:
    problems = []
    for name, path, _, _, exists in references:
        if not exists:
            message = f"the reference `{name}` has no file {path}"
            problems.append(Diagnostic("missing-reference", tilde(file), header.line(FOLDER, name), message, name))
    return problems
