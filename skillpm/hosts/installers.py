"""Reads what other installers recorded about a skill's origin. skillpm never writes to their files."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.hosts.rolebox.digest import icu_order
from skillpm.model.document import YamlError, read_yaml
from skillpm.model.skill import read_skill
from skillpm.model.tree import SKILL_MD, Tree, decode, digest_of
from skillpm.sources.entry import Json

PROJECT_RECORDS = ("skills-lock.json", "apm.lock.yaml")


class Trace(NamedTuple):
    tool: str
    source: str
    path: str | None = None
    ref: str | None = None
    commit: str | None = None
    content_id: str | None = None  # git's id for upstream's folder, or the hash that `skills` makes of it
    omitted: tuple[str, ...] = ()  # upstream's files that the tool does not copy


class Records:
    def __init__(self, project: Path | None) -> None:
        self._root = project or Path.home()
        state = os.environ.get("XDG_STATE_HOME")
        user_files = [
            *([Path(state, "skills/.skill-lock.json")] if state else []),
            self._root / ".agents/.skill-lock.json",
        ]
        self._skills = [_read(path) for path in ([project / "skills-lock.json"] if project else user_files)]
        self._apm = _read(self._root / ("apm.lock.yaml" if project else ".apm/apm.lock.yaml"))

    def trace(self, folder: Path) -> Trace | None:
        readers: tuple[Callable[[Path], Iterator[Trace]], ...] = self._by_skills, self._by_apm, _by_openskills, _by_gh
        return next((trace for read in readers for trace in read(folder) if trace.source), None)

    def _by_skills(self, folder: Path) -> Iterator[Trace]:
        for lock in self._skills:
            for name in lock["skills"].value if isinstance(lock["skills"].value, dict) else ():
                # The key is the frontmatter's name, and the folder is a slug of it.
                if folder.name in (name, re.sub(r"[^a-z0-9._]+", "-", name.lower()).strip("-.")):
                    record = lock["skills"][name]
                    source, path = record["sourceUrl"].text or record["source"].text, record["skillPath"].text
                    yield Trace(
                        "skills",
                        str(self._root / source) if record["sourceType"].text == "local" else source,
                        posixpath.dirname(path) if path else None,
                        record["ref"].text or None,
                        content_id=record["computedHash"].text or record["skillFolderHash"].text or None,
                        omitted=("metadata.json",),
                    )

    def _by_apm(self, folder: Path) -> Iterator[Trace]:
        for record in self._apm["dependencies"].items:
            deployed = (file.text.rstrip("/") + "/" for file in record["deployed_files"].items)
            if any(f"/{folder.parent.name}/{folder.name}/" in f"/{path}" for path in deployed):
                host = ":".join(filter(None, (record["host"].text or "github.com", record["port"].text)))
                scheme = "http" if record["is_insecure"].text == "true" else "https"
                local = record["local_path"].text
                yield Trace(
                    "apm",
                    str(self._root / local) if local else f"{scheme}://{host}/{record['repo_url'].text}",
                    record["virtual_path"].text or None,
                    record["resolved_ref"].text or None,
                    record["resolved_commit"].text or None,
                )


def _by_openskills(folder: Path) -> Iterator[Trace]:
    record = _read(folder / ".openskills.json")
    yield Trace("openskills", record["repoUrl"].text or record["localPath"].text, record["subpath"].text or None)


def _by_gh(folder: Path) -> Iterator[Trace]:
    metadata = Json(read_skill((folder / SKILL_MD).read_bytes()).header.get("metadata"))
    yield Trace(
        "gh skill",
        metadata["github-repo"].text,
        metadata["github-path"].text or None,
        re.sub("^refs/(heads|tags)/", "", metadata["github-ref"].text) or None,
        content_id=metadata["github-tree-sha"].text or None,
    )


def skills_hash(tree: Tree) -> str:
    """Compute the hash that the `skills` tool records for upstream's folder."""
    return digest_of(b"".join(path.encode() + tree[path].read() for path in sorted(tree, key=icu_order)))


def _read(path: Path) -> Json:
    if not path.is_file():
        return Json(None)
    try:
        return (
            Json.parse(path.read_bytes()) if path.suffix == ".json" else Json(read_yaml(decode(path.read_bytes())).data)
        )
    except (ValueError, YamlError) as error:
        raise SkillpmError(f"Cannot read {path}: {error}", "Repair it, or name the source with `--from`") from None
