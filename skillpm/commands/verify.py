"""`verify`: offline, by hashing, and writing nothing."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillpm.disk.reading import read_folder, skill_files
from skillpm.engine.copies import distinct
from skillpm.engine.workspace import Workspace
from skillpm.errors import SkillpmError
from skillpm.hosts.loading import PROJECT_FOLDERS
from skillpm.model.change import ITSELF
from skillpm.model.lockfile import Entry
from skillpm.model.tree import differences


class Problem(NamedTuple):
    skill: str
    path: str
    problem: str  # a `Difference.change`, or missing-skill, not-a-folder, not-disabled, litter or unlisted


class Verification(NamedTuple):
    ok: bool
    lockfile: str
    skills: int
    files: int
    problems: Sequence[Problem]
    unlisted: Sequence[str]
    local: Sequence[str] = ()  # The paths of files that belong to this machine, such as a `.env`.

    @property
    def exit_code(self) -> int:
        return int(not self.ok)


def verify(ws: Workspace, names: Sequence[str], *, strict: bool) -> Verification:
    ws.require_lockfile()
    if not (entries := ws.chosen(names)):
        raise SkillpmError(f"{ws.lock_name} lists no skills, so there is nothing to verify", "Install one first")
    problems = [problem for name, entry in entries.items() for problem in _problems_of(ws, name, entry, strict=strict)]
    unlisted = list(_unlisted(ws)) if ws.scope.is_project and not names else []
    if strict:
        problems += [Problem(os.path.basename(path), path, "unlisted") for path in unlisted]
    files = sum(len(entry.pin.expected) for entry in entries.values())
    return Verification(not problems, ws.lock_name, len(entries), files, problems, unlisted)


def _problems_of(ws: Workspace, name: str, entry: Entry, *, strict: bool) -> Iterator[Problem]:
    expected, show = entry.pin.expected, ws.scope.show
    for folder in distinct(ws, entry.folders):
        path = ws.scope.resolve(folder) / name
        found = read_folder(path, expected)
        if entry.disabled:
            if found and found.tree:
                yield Problem(name, show(path), "not-disabled")
        elif not found or ITSELF in found.tree:
            yield Problem(name, show(path), "not-a-folder" if found else "missing-skill")
        else:
            for file, change in differences(expected, found.tree, strict=strict):
                yield Problem(name, show(path / file), change)
            for file in sorted(found.litter) if strict else ():
                yield Problem(name, show(path / file), "litter")
    if any(entry.pin.patches.values()):
        for patch, change in ws.contents.damaged_patches(name, entry.pin).items():
            yield Problem(name, patch, change)


def _unlisted(ws: Workspace) -> Iterator[str]:
    listed = {ws.scope.resolve(folder) / name for name, entry in ws.entries.items() for folder in entry.folders}
    usual = (ws.scope.root / folder for folder in PROJECT_FOLDERS)
    for folder in sorted({path.parent for path in listed} | {path.resolve() for path in usual}):
        for file in skill_files(folder, skip=listed):
            yield ws.scope.show(file.parent)
