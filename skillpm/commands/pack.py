"""`pack`: a skill as a zip whose bytes depend on nothing but the skill's."""

import io
import stat
import zipfile
from pathlib import Path
from typing import NamedTuple

from skillpm.checks.hidden import hidden_text
from skillpm.disk.local_files import is_secret
from skillpm.disk.places import out_of_sight, real, show_path
from skillpm.disk.reading import read_file
from skillpm.engine.plan import changing
from skillpm.engine.workspace import Workspace
from skillpm.errors import SkillpmError, quoted
from skillpm.model.change import file_change
from skillpm.model.paths import check_name
from skillpm.model.tree import SKILL_MD, File, Mode, Tree
from skillpm.sources.addresses import local_address, open_address
from skillpm.sources.skill import UpstreamSkill

_UNIX = 3  # as a member's `create_system`, which makes its mode count


class Packed(NamedTuple):
    name: str
    path: str
    files: int
    size: int  # bytes
    sha256: str
    replaced: bool  # other bytes were there, and history has them
    dry_run: bool
    warnings: list[str]


def pack(ws: Workspace, text: str, output: str | None) -> Packed:
    source = real(text)
    source = source.parent if source.name == SKILL_MD else source
    found = _open(ws, source)
    name = check_name(found.origin.name)
    target = real(output or f"{name}.zip")
    if target.suffix.lower() != ".zip" or target.is_dir():
        raise SkillpmError(f"{show_path(target)} is not the name of a zip file", "Give one, as in `-o skill.zip`")
    # After `pack .` the last zip lies in the skill, and must not go into the next.
    tree = {path: file for path, file in found.tree.items() if source / path not in (target, source / f"{name}.zip")}
    packed = File.of(_zip(name, tree))
    with changing(ws) as plan:
        before = read_file(target)
        if before != packed:
            plan.other_changes.append(file_change(target, before, packed, out_of_sight(target.parent)))
    warnings = [*plan.warnings, *found.warnings, *_warnings(found, tree)]
    size = len(packed.read())
    return Packed(
        name, show_path(target), len(tree), size, packed.digest, before not in (None, packed), ws.dry_run, warnings
    )


def _open(ws: Workspace, path: Path) -> UpstreamSkill:
    """Links are followed no further than the `skills` folder, so that none can put a private file in the zip."""
    if not ((path / SKILL_MD).is_file() or (path.suffix == ".md" and path.is_file())):
        cause = "is not a skill" if path.exists() else "does not exist"
        raise SkillpmError(f"{show_path(path)} {cause}", f"Give one folder that has a {SKILL_MD}, or one `.md` file")
    opened = open_address(ws.sources, local_address(path))
    offer = opened.catalog.at(opened.origin.path)
    return opened.at(opened.origin.path, offer.name if offer else path.stem)


def _warnings(found: UpstreamSkill, tree: Tree) -> list[str]:
    warnings = [f"{hidden.path}:{hidden.line}: {hidden.message}" for hidden in hidden_text(tree)]
    if siblings := [sibling.origin.name for sibling in found.siblings]:
        warnings.append(f"It links to {quoted(siblings)}, which the zip does not hold")
    if private := [path for path, file in tree.items() if is_secret(path, file)]:
        warnings.append(
            f"The zip holds {quoted(private)}, which git tracks: check that for secrets before you share it"
        )
    return warnings


def _zip(name: str, tree: Tree) -> bytes:
    """Members are stored, not deflated: each build of zlib compresses the same bytes differently."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, file in sorted(tree.items()):
            member = zipfile.ZipInfo(f"{name}/{path}")  # dated 1980-01-01
            member.create_system = _UNIX
            member.external_attr = (stat.S_IFREG | (0o755 if file.mode is Mode.EXECUTABLE else 0o644)) << 16
            archive.writestr(member, file.read())
    return buffer.getvalue()
