"""The `.gitignore` rules that single out files in a skill, as opposed to those that ignore the whole skill."""

import os
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillpm.model.tree import SKILL_MD

if TYPE_CHECKING:
    from dulwich.ignore import Pattern

_UNLIKELY_NAME = "\x01.\x01"  # only a rule that is about every file matches this


class _Rule(NamedTuple):
    pattern: "Pattern"
    depth: int  # how many names the path of the folder with its `.gitignore` has

    def matches(self, path: tuple[str, ...], *, is_folder: bool) -> bool:
        below = path[self.depth :]
        return bool(below) and self.pattern.matches(os.fsencode("/".join(below)), is_folder)


class IgnoreRules:
    """Git's own answer will not do: once it ignores a folder, it says the same of every file in it."""

    def __init__(self, skill: Path, top: Path) -> None:
        """The `.gitignore` files count from `top` down. It is the skill's folder, or one above that."""
        self._skill = skill.parts
        folders = [folder for folder in (*reversed(skill.parents), skill) if folder.is_relative_to(top)]
        rules = [rule for folder in folders for rule in _rules_in(folder)]
        ignored = [folder.parts for folder in folders if _ignores(rules, folder.parts, is_folder=True)]
        # The rules that apply in each folder of the skill, or None where the folder itself is ignored.
        self._rules: dict[tuple[str, ...], list[_Rule] | None] = {
            self._skill: [rule for rule in rules if not self._ignores_whole_skill(rule, ignored)]
        }

    def _ignores_whole_skill(self, rule: _Rule, ignored_folders: list[tuple[str, ...]]) -> bool:
        return rule.pattern.is_exclude and (
            any(rule.matches(folder, is_folder=True) for folder in ignored_folders)
            or all(rule.matches((*self._skill, name), is_folder=False) for name in (SKILL_MD, _UNLIKELY_NAME))
        )

    def ignores(self, file: str) -> bool:
        """`file` is a path inside the skill."""
        path = (*self._skill, *file.split("/"))
        rules = self._rules_for(path[:-1])
        return rules is None or _ignores(rules, path, is_folder=False)

    def _rules_for(self, folder: tuple[str, ...]) -> list[_Rule] | None:
        if folder not in self._rules:
            above = self._rules_for(folder[:-1])
            if above is None or _ignores(above, folder, is_folder=True):
                self._rules[folder] = None
            else:
                self._rules[folder] = above + _rules_in(Path(*folder))
        return self._rules[folder]


def _ignores(rules: list[_Rule], path: tuple[str, ...], *, is_folder: bool) -> bool:
    """The last rule that matches decides."""
    return next((rule.pattern.is_exclude for rule in reversed(rules) if rule.matches(path, is_folder=is_folder)), False)


def _rules_in(folder: Path) -> list[_Rule]:
    file = folder / ".gitignore"
    if not os.path.isfile(file) or file.is_symlink():  # git does not follow a link here either
        return []
    return [_Rule(pattern, len(folder.parts)) for pattern in _patterns(file.read_bytes())]


@cache
def _patterns(text: bytes) -> "list[Pattern]":
    from dulwich.ignore import IgnoreFilter, read_ignore_patterns

    return IgnoreFilter(read_ignore_patterns(BytesIO(text.removeprefix(b"\xef\xbb\xbf")))).patterns
