"""`rolebox info` describes the roles in rolebox's own lockfile, and repeats rolebox's integrity check."""

import math
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from skillpm.disk.places import tilde
from skillpm.errors import SkillpmError, suggestion
from skillpm.hosts.rolebox.digest import digests_of
from skillpm.hosts.rolebox.lockfile import LockedRole, lock_path, locked_roles
from skillpm.hosts.rolebox.role import ROLE_YAML, Role, RoleError, read_role
from skillpm.hosts.rolebox.skills import problems_in, unreadable
from skillpm.model.diagnostic import Diagnostic
from skillpm.model.document import Document
from skillpm.model.skill import words

_DEFAULT_FUNCTIONS = ("plan", "execute")
_ORDER_NOTE = (
    "some names are not ASCII, and their order depends on the machine that made the lock: that may be the cause"
)


class Subagent(NamedTuple):
    name: str
    description: str | None


class Collaboration(NamedTuple):
    topology: str | None
    max_iterations: float | None


class Sync(NamedTuple):
    synced: bool
    symlink_valid: bool


class IntegrityCheck(NamedTuple):
    passed: bool
    expected: str | None
    actual: str | None
    note: str | None = None


class RoleInfo(NamedTuple):
    """These are the keys of rolebox's own JSON, except that the last two are added by skillpm."""

    role: str
    name: str | None
    description: str | None
    version: str
    registry: str
    installed_at: str | None
    integrity: str | None
    path: Path
    model: str | None
    mode: str | None
    temperature: float | None
    skills: Sequence[str]
    functions: Sequence[str]
    subagents: Sequence[Subagent]
    collaboration: Collaboration | None
    sync: Sync
    integrity_check: IntegrityCheck | None
    folder_exists: bool
    problems: Sequence[Diagnostic]

    @property
    def failed(self) -> bool:
        return not self.folder_exists or (self.integrity_check is not None and not self.integrity_check.passed)


class Roles(dict[str, Any]):
    """This is a mapping, because the JSON for a named role must be rolebox's own object, with no wrapper around it."""

    def __init__(self, roles: Sequence[RoleInfo], *, named: bool) -> None:
        super().__init__(_as_rolebox(roles[0]) if named else {"roles": _as_rolebox(roles)})
        self.roles, self.named = roles, named
        self.exit_code = int(any(role.failed for role in roles))


def has_role(name: str) -> bool:
    """Say whether rolebox installed this role. `info` asks as a fallback, so a damaged lockfile just means no."""
    try:
        return name in locked_roles()
    except (SkillpmError, OSError):
        return False


def info(role: str | None, *, check: bool = False) -> Roles:
    locked = locked_roles()
    if not locked or (role is not None and role not in locked):
        what = "no roles" if role is None else f"no role `{role}`"
        hint = (role and suggestion(role, locked)) or "rolebox installs roles; `ROLEBOX_CONFIG_DIR` moves its lockfile"
        raise SkillpmError(f"rolebox has {what} in {tilde(lock_path())}", hint)
    entries = locked.values() if role is None else [locked[role]]
    return Roles([_describe(entry, check=check) for entry in entries], named=role is not None)


def _describe(entry: LockedRole, *, check: bool) -> RoleInfo:
    exists = entry.folder.is_dir()
    role, problems = _read(entry) if exists else (None, [])
    header = role.header if role else Document({}, {})
    together = Collaboration(
        header.text("collaboration", "topology"), _number(header, "collaboration", "max_iterations")
    )
    return RoleInfo(
        **entry._asdict(),
        name=header.text("name"),
        description=header.text("description"),
        path=entry.folder,
        model=header.text("model"),
        mode=header.text("mode"),
        temperature=_number(header, "temperature"),
        skills=[skill.name for skill in role.skills] if role else [],
        functions=_DEFAULT_FUNCTIONS if header.get("functions") is None else words(header.get("functions")),
        subagents=[Subagent(sub.name, sub.header.text("description")) for sub in role.subagents] if role else [],
        collaboration=None if header.get("collaboration") is None else together,
        sync=Sync(entry.link.is_symlink(), entry.link.is_symlink() and entry.link.exists()),
        integrity_check=_check(entry) if check else None,
        folder_exists=exists,
        problems=problems,
    )


def _read(entry: LockedRole) -> tuple[Role | None, list[Diagnostic]]:
    """A role that was changed until it cannot be read still has a digest to compare."""
    try:
        role = read_role(entry.folder, entry.role)
    except RoleError as error:
        return None, [unreadable(entry.role, error.file, error.line, error.problem)]
    except SkillpmError:
        return None, [unreadable(entry.role, entry.folder / ROLE_YAML, 1, "the file is missing")]
    return role, problems_in(role)


def _check(entry: LockedRole) -> IntegrityCheck:
    if not entry.folder.is_dir():
        return IntegrityCheck(False, entry.integrity, None)
    digests = digests_of(entry.folder)
    if entry.integrity in (digests.of_files, digests.of_entries):
        return IntegrityCheck(True, entry.integrity, entry.integrity)
    return IntegrityCheck(False, entry.integrity, digests.of_files, None if digests.order_is_sure else _ORDER_NOTE)


def _number(header: Document, *path: str) -> float | None:
    with suppress(ValueError):
        if math.isfinite(number := float(header.text(*path) or "")):
            return int(number) if number.is_integer() else number
    return None


def _as_rolebox(value: Any) -> Any:
    """Shape a value like rolebox's JSON, which has keys in camel case and leaves out absent values."""
    if isinstance(value, Diagnostic):
        file = os.path.expanduser(value.path)
        return {"kind": value.rule, "name": value.skill, "file": file, "line": value.line, "message": value.message}
    if hasattr(value, "_asdict"):
        fields = ((key, item) for key, item in value._asdict().items() if item is not None)
        return {re.sub("_(.)", lambda found: found[1].upper(), key): _as_rolebox(item) for key, item in fields}
    return [_as_rolebox(item) for item in value] if isinstance(value, list | tuple) else value
