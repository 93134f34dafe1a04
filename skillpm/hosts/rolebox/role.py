"""A rolebox role on disk: its `role.yaml`, its subagents, and where rolebox looks for the skills that they declare."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from skillpm.disk.places import tilde
from skillpm.errors import SkillpmError
from skillpm.model.document import Document, KeyPath, YamlError, read_yaml
from skillpm.model.paths import name_fault
from skillpm.model.tree import SKILL_MD, decode

ROLE_YAML = "role.yaml"
SKILLS, OPENCODE_SKILLS = "skills", "opencode_skills"
_SUBAGENT_DEPTH = 3


class RoleError(SkillpmError):
    """A `role.yaml` that cannot be used, with the file and line as fields so that `lint` can report them."""

    def __init__(self, file: Path, line: int, problem: str, hint: str = "Correct that line") -> None:
        super().__init__(f"{tilde(file)}:{line}: {problem}", hint)
        self.file, self.line, self.problem = file, line, problem


class Declared(NamedTuple):
    """One entry of `skills` or `opencode_skills`."""

    name: str
    key: str  # SKILLS or OPENCODE_SKILLS
    file: Path
    line: int
    owner: str  # `role`, or `role/subagent`
    candidates: tuple[Path, ...]  # in rolebox's order: two in the role, then two in opencode's global folder
    winner: Path | None

    @property
    def home(self) -> Path:
        """The skills folder of the role or subagent that declares it."""
        return self.candidates[1].parent

    @property
    def readings_differ(self) -> bool:
        """rolebox finds a role's own copy for `opencode_skills` too, though its manual says that it does not."""
        return self.key == OPENCODE_SKILLS and self.winner in self.candidates[:2]


class Role(NamedTuple):
    """A role, or one of its subagents."""

    id: str  # the role's folder name; for a subagent, `role/subagent`
    name: str
    folder: Path  # its own skills lie in `skills/` here
    file: Path
    header: Document  # its own part of `file`
    skills: tuple[Declared, ...]
    subagents: "tuple[Role, ...]"

    @property
    def members(self) -> "list[Role]":
        """The role itself, followed by its subagents at every depth."""
        return [self, *(member for subagent in self.subagents for member in subagent.members)]

    @property
    def declared(self) -> list[Declared]:
        return [skill for member in self.members for skill in member.skills]


def opencode_skills_folder() -> Path:
    """Return the folder where rolebox looks last. It ignores skillpm's config, so the agents' table is not used."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode", "skills")


def candidates_for(name: str, folder: Path | None) -> tuple[Path, ...]:
    """List the places where rolebox looks for a skill of the role or subagent in `folder`, in order."""
    homes = [*([folder / "skills"] if folder else []), opencode_skills_folder()]
    return tuple(path for home in homes for path in (home / name / SKILL_MD, home / f"{name}.md"))


def winner_of(candidates: tuple[Path, ...]) -> Path | None:
    return next(filter(os.path.isfile, candidates), None)


def undeclared(role: Role, name: str) -> str:
    """Word the warning for a skill that the role could find but does not list."""
    return f"`{role.id}` does not declare `{name}`, so rolebox will not load it until `skills` in role.yaml lists it"


def read_role(path: Path, role_id: str | None = None) -> Role:
    """`path` is a role's folder or its `role.yaml`. `role_id` is for a folder that is not named after its role."""
    folder = Path(os.path.abspath(os.path.expanduser(path)))
    folder = folder.parent if folder.name == ROLE_YAML else folder
    if not os.path.isfile(file := folder / ROLE_YAML):
        raise SkillpmError(f"There is no {ROLE_YAML} in {tilde(folder)}", "Give the folder of a rolebox role")
    return _role(role_id or folder.name, folder, file, _read(file), _SUBAGENT_DEPTH)


def _read(file: Path) -> Document:
    try:
        header = read_yaml(decode(file.read_bytes()))
    except YamlError as error:
        raise RoleError(file, error.line, f"the YAML cannot be read: {error.message}") from None
    for key, line in header.duplicates:
        raise RoleError(file, line, f"the key `{key}` is given twice", "Keep one of them")
    return header


def _role(role_id: str, folder: Path, file: Path, header: Document, depth: int, *, borrowed: bool = False) -> Role:
    """With `borrowed`, this subagent has no folder and uses its parent's, so the subagents there are its siblings."""
    subagents: dict[str, Role] = {}
    # Subagents written inside `role.yaml` come first, because they win over a folder with the same name.
    for place, part in (*_inline(file, header), *(() if borrowed else _filed(folder))) if depth else ():
        if not (name := part.text("name")):
            raise RoleError(place, part.line(), "a subagent has no `name`", "Add `name: NAME`")
        if name not in subagents:
            slug = re.sub(r"\s+", "-", name.lower())
            homes = (folder / "subagents" / spelling for spelling in (slug, name) if not name_fault(spelling))
            own = next(filter(os.path.isdir, homes), None)
            subagents[name] = _role(f"{role_id}/{slug}", own or folder, place, part, depth - 1, borrowed=not own)
    skills = tuple(_skills(role_id, folder, file, header))
    return Role(role_id, header.text("name") or role_id, folder, file, header, skills, tuple(subagents.values()))


def _skills(owner: str, folder: Path, file: Path, header: Document) -> Iterator[Declared]:
    for key in (SKILLS, OPENCODE_SKILLS):
        for index, name in enumerate(_items(file, header, key)):
            line = header.line(key, index)
            if not isinstance(name, str) or not name.strip():
                raise RoleError(file, line, f"an entry of `{key}` is not a name", "Write each as `- NAME`")
            candidates = candidates_for(name, folder)
            yield Declared(str(name), key, file, line, owner, candidates, winner_of(candidates))


def _inline(file: Path, header: Document) -> Iterator[tuple[Path, Document]]:
    for index, data in enumerate(_items(file, header, "subagents")):
        if not isinstance(data, dict):
            line = header.line("subagents", index)
            raise RoleError(file, line, "an entry of `subagents` is not a mapping", "Write each as `- name: NAME`")
        yield file, Document(data, _lines_under(header.lines, ("subagents", index)))


def _filed(folder: Path) -> list[tuple[Path, Document]]:
    return [(file, _read(file)) for file in sorted(folder.glob(f"subagents/[!.]*/{ROLE_YAML}"))]


def _lines_under(lines: Mapping[KeyPath, int], prefix: KeyPath) -> dict[KeyPath, int]:
    return {path[len(prefix) :]: line for path, line in lines.items() if path[: len(prefix)] == prefix}


def _items(file: Path, header: Document, key: str) -> list[object]:
    if not isinstance(items := header.get(key) or [], list):
        raise RoleError(file, header.line(key), f"`{key}` is not a list", "Write each entry on a line that starts `- `")
    return items
