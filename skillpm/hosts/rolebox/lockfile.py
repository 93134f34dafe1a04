"""rolebox's own folders and lockfile. skillpm only ever reads them."""

import os
from pathlib import Path
from typing import NamedTuple

from skillpm.disk.places import tilde
from skillpm.errors import SkillpmError
from skillpm.hosts.rolebox.role import opencode_skills_folder
from skillpm.model.document import Document, YamlError, read_yaml
from skillpm.model.tree import decode

_KEYS = ("role", "registry", "version", "installedAt", "integrity")
_HINT = "It is rolebox's file: correct it, or install the role again with rolebox"


class LockedRole(NamedTuple):
    role: str
    registry: str
    version: str
    installed_at: str | None
    integrity: str | None

    @property
    def folder(self) -> Path:
        return roles_folder() / self.registry / f"{self.role}@{self.version}"

    @property
    def link(self) -> Path:
        """The link that `rolebox sync opencode` makes to the role's folder."""
        return opencode_skills_folder().with_name("rolebox") / self.role


def _own_folder(kind: str, usual: str, on_windows: str) -> Path:
    if named := os.environ.get(f"ROLEBOX_{kind}_DIR"):
        return Path(named)
    base = os.environ.get(f"XDG_{kind}_HOME") or (os.name == "nt" and os.environ.get(on_windows))
    return Path(base or Path.home() / usual, "rolebox")


def lock_path() -> Path:
    return _own_folder("CONFIG", ".config", "APPDATA") / "rolebox.lock"


def roles_folder() -> Path:
    return _own_folder("DATA", ".local/share", "LOCALAPPDATA") / "roles"


def locked_roles() -> dict[str, LockedRole]:
    """Of two entries with one name, rolebox takes the first."""
    if not (path := lock_path()).exists():
        return {}
    try:
        return _parse(read_yaml(decode(path.read_bytes())))
    except YamlError as error:
        raise SkillpmError(f"Cannot read {tilde(path)}:{error.line}: {error.message}", _HINT) from None


def _parse(lock: Document) -> dict[str, LockedRole]:
    if lock.data and lock.text("version") != "1":
        raise YamlError("skillpm reads only `version: 1`", lock.line("version"))
    if not isinstance(entries := lock.get("roles") or [], list):
        raise YamlError("`roles` is not a list", lock.line("roles"))
    roles: dict[str, LockedRole] = {}
    for index, entry in enumerate(entries):
        role, registry, version, installed_at, integrity = map(Document(entry, {}).text, _KEYS)
        if not (role and registry and version):
            raise YamlError("an entry needs `role`, `registry` and `version`", lock.line("roles", index))
        roles.setdefault(role, LockedRole(role, registry, version, installed_at, integrity))
    return roles
