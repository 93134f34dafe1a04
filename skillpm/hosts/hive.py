"""Checks Hive-Mind's fields in a skill. Hive-Mind silently drops a mistyped one, so only `lint` can tell the author."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any

from skillpm.errors import suggestion
from skillpm.model.diagnostic import Diagnostic, in_skill_md
from skillpm.model.document import Boolean, Document, Number
from skillpm.model.scripts import RUNTIMES
from skillpm.model.skill import Skill

_SWITCH, _NUMBER, _TEXT, _TEXTS, _MAPPING = "true or false", "a number", "text", "a list of text", "a mapping"
_KINDS: dict[type, str] = {Boolean: _SWITCH, Number: _NUMBER, str: _TEXT, dict: _MAPPING}
_FIELDS = {
    "agent": _SWITCH,
    "maxSteps": _NUMBER,
    "scripts": {"approval": _SWITCH, "timeout": _NUMBER, "runtimes": _TEXTS},
    "models": {"preferred": _TEXT, "fallback": _TEXT},
    "workspace": _TEXT,
}


def hive_faults(header: Document) -> Iterator[Diagnostic]:
    return _check(header, ("x-hive",), _FIELDS)


def _check(header: Document, path: tuple[str, ...], expected: str | Mapping[str, Any]) -> Iterator[Diagnostic]:
    value, wanted = header.get(*path), expected if isinstance(expected, str) else _MAPPING
    if value is not None and (found := kind_of(value)) != wanted:
        yield in_skill_md("hive-type", header.line(*path), f"`{'.'.join(path)}` should be {wanted}, not {found}")
    elif not isinstance(expected, str):
        for key in value or ():
            if key in expected:
                yield from _check(header, (*path, key), expected[key])
            else:
                message = f"Hive-Mind ignores `{'.'.join(path)}.{key}`. {suggestion(key, expected)}"
                yield in_skill_md("hive-key", header.line(*path, key), message.rstrip(". "))


def kind_of(value: object) -> str:
    """Name the type of `value` as a host's YAML parser sees it."""
    if isinstance(value, list):
        return _TEXTS if all(type(item) is str for item in value) else "a list of other values"
    return _KINDS.get(type(value), "empty")


def allowed_scripts(skill: Skill) -> Iterator[str]:
    """Yield the skill's own files that `allowed-tools` names. In `Bash(python manage.py)`, it is a project's file."""
    for tool in skill.tools or ():
        for place, word in enumerate(tool.removeprefix("Bash(").removesuffix(")").split()):
            path = word.strip("\"'").removesuffix(":*").removeprefix("./")
            is_command = place == 0 and posixpath.splitext(path)[1] in RUNTIMES
            if (is_command or path.startswith("scripts/")) and re.fullmatch(r"[\w.][\w./-]*", path):
                yield path
