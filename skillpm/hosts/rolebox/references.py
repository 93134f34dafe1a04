"""A skill's reference documents, by rolebox's rules: those under `references/`, and those that it declares."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from skillpm.model.document import Document
from skillpm.model.skill import read_skill
from skillpm.model.tree import Tree

FOLDER = "references"


class Reference(NamedTuple):
    name: str
    path: str  # This is relative to the skill's folder, and starts with `../` or `/` if it lies outside.
    description: str
    explicit: bool
    exists: bool


def references_of(header: Document, files: Tree, outside: Callable[[str], bytes | None]) -> list[Reference]:
    """List the references by name. `outside` reads a declared path that `files` lacks, such as one in `../`."""
    by_path = {}
    for path, file in files.items():
        if name := _discovered_name(path):
            by_path[path] = Reference(name, path, _describe(name, file.read()), explicit=False, exists=True)
    missing = []
    for name, path, description in _declared(header):
        data = files[path].read() if path in files else outside(path)
        reference = Reference(name, path, description or _describe(name, data), explicit=True, exists=data is not None)
        if reference.exists:
            by_path[path] = reference
        else:
            missing.append(reference)
    return sorted([*by_path.values(), *missing])


def _discovered_name(path: str) -> str | None:
    top, _, rest = path.partition("/")
    return rest.removesuffix(".md") if top == FOLDER and rest.endswith(".md") and "/." not in path else None


def _declared(header: Document) -> Iterator[tuple[str, str, str | None]]:
    """Entries of a wrong type are passed over, as rolebox passes over them; `lint` reports them."""
    entries = header.get("references")
    for name in entries if isinstance(entries, dict) else ():
        if path := header.text("references", name) or header.text("references", name, "path"):
            yield name, posixpath.normpath(path), header.text("references", name, "description")


def _describe(name: str, data: bytes | None) -> str:
    if data and (description := read_skill(data).description):
        return description
    words = re.sub("[-_]", " ", posixpath.basename(name))
    return re.sub(r"\b\w", lambda first: first[0].upper(), words, flags=re.ASCII)
