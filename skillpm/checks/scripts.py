"""Finds a skill's scripts and their runtimes, and whether this machine has those. Nothing here runs a program."""

import posixpath
import re
import shutil
from functools import cache
from typing import NamedTuple

from skillpm.model.diagnostic import Diagnostic
from skillpm.model.scripts import RUNTIMES, is_script
from skillpm.model.skill import Skill, words
from skillpm.model.tree import SKILL_MD, File, Mode, Tree, decode

_OPENING, _CLOSING = "# /// script", "# ///"
_PYTHON = re.compile(r"python[\d.]*")
_COMMANDS = {"python": ("python3", "python", "py"), "node": ("node", "nodejs"), "pwsh": ("pwsh", "powershell")}
_WINDOWS = ("pwsh", "cmd")
_SHELLS = ("sh", "bash", "zsh", *_WINDOWS)
_BROWSER = re.compile(rb"\b(?:document|window)\.\w")


class Script(NamedTuple):
    path: str
    runtime: str | None
    requires_python: str | None
    dependencies: list[str]
    fault: Diagnostic | None  # This is set if its PEP 723 block cannot be read.


def scripts_of(tree: Tree) -> list[Script]:
    return [
        _script(path, _runtime(path, file.read()), file) for path, file in sorted(tree.items()) if is_script(path, file)
    ]


def needed_runtimes(skill: Skill, tree: Tree) -> list[str]:
    """List the runtimes that the skill declares, and those of the scripts that it runs."""
    instructions = tree[SKILL_MD].read() if SKILL_MD in tree else b""
    by_stem: dict[str, set[str]] = {}
    for path, file in tree.items():
        if _is_run(path, file, instructions) and (runtime := _runtime(path, file.read())):
            by_stem.setdefault(posixpath.splitext(posixpath.basename(path))[0], set()).add(runtime)
    needed = {_usual_name(name) for name in words(skill.header.get("x-hive", "scripts", "runtimes"))}
    for twins in by_stem.values():
        # `setup.ps1` beside `setup.sh` is the same script for another system, so one of them is enough.
        if len(twins) > 1 and not twins.isdisjoint(_SHELLS):
            twins = {min(twins, key=lambda runtime: (not has_runtime(runtime), runtime in _WINDOWS, runtime))}
        needed |= twins
    return sorted(needed)


@cache
def has_runtime(name: str) -> bool:
    return any(map(shutil.which, _COMMANDS.get(_usual_name(name), (name,))))


def _is_run(path: str, file: File, instructions: bytes) -> bool:
    """Guess whether the skill runs this file. Those outside `scripts/` and `bin/` are mostly templates or examples."""
    folder, name = posixpath.split(path)
    suffix = posixpath.splitext(name)[1].lower()
    if suffix and suffix not in RUNTIMES:
        return False
    if folder.partition("/")[0] not in ("scripts", "bin"):
        named = (not folder or file.mode is Mode.EXECUTABLE) and path.encode(errors="replace") in instructions
        if not named:
            return False
    return suffix != ".js" or (data := file.read()).startswith(b"#!") or not _BROWSER.search(data)


def _runtime(path: str, data: bytes) -> str | None:
    if data.startswith((b"#!/", b"#! /")):
        for word in decode(data[2:256]).partition("\n")[0].split():
            if (name := posixpath.basename(word)) and name != "env" and not word.startswith("-") and "=" not in word:
                return _usual_name(name)
    return RUNTIMES.get(posixpath.splitext(path)[1].lower())


def _usual_name(command: str) -> str:
    return "python" if _PYTHON.fullmatch(command) else command


def _script(path: str, runtime: str | None, file: File) -> Script:
    script = Script(path, runtime, None, [], None)
    if not (runtime in ("python", "uv") or path.endswith(".py")) or _OPENING.encode() not in (data := file.read()):
        return script
    lines = decode(data).replace("\r\n", "\n").split("\n")
    if _OPENING not in lines:
        return script
    start = lines.index(_OPENING) + 1
    try:
        requires_python, dependencies = _requirements(_block(lines[start:]))
    except (ValueError, RecursionError) as error:
        cause = str(error).partition("\n")[0]
        return script._replace(
            fault=Diagnostic("script-metadata", path, start, f"the PEP 723 block cannot be read: {cause}")
        )
    return script._replace(requires_python=requires_python, dependencies=dependencies)


def _block(lines: list[str]) -> str:
    """PEP 723 ends a block at the last `# ///` of the unbroken run of comments."""
    run = next((i for i, line in enumerate(lines) if line != "#" and not line.startswith("# ")), len(lines))
    ends = [i for i in range(run) if lines[i] == _CLOSING]
    if not ends:
        raise ValueError(f"it is not closed by `{_CLOSING}`")
    if _OPENING in lines[run:] and _CLOSING in lines[lines.index(_OPENING, run) :]:
        raise ValueError("the file has a second one")
    return "\n".join(line[2:] for line in lines[: ends[-1]])


def _requirements(block: str) -> tuple[str | None, list[str]]:
    import tomllib  # These are slow to import, and few scripts have a block.

    from packaging.requirements import Requirement
    from packaging.specifiers import SpecifierSet

    fields = tomllib.loads(block)
    python, dependencies = fields.get("requires-python"), fields.get("dependencies", [])
    if not isinstance(python, str | None):
        raise ValueError("`requires-python` should be text")
    if not isinstance(dependencies, list) or not all(isinstance(item, str) for item in dependencies):
        raise ValueError("`dependencies` should be a list of text")
    SpecifierSet(python or "")
    for dependency in dependencies:
        try:
            Requirement(dependency)
        except ValueError:
            raise ValueError(f"`{dependency}` is not a requirement") from None
    return python, dependencies
