"""Gathering a skill's edits from its copies, for `save`, `fork` and `resolve` to record."""

from collections.abc import Sequence

from skillpm.engine.copies import Copy
from skillpm.engine.folders import folder_of
from skillpm.engine.layers import unify, with_line_ends_of
from skillpm.engine.workspace import Workspace
from skillpm.errors import NeedsDecision, SkillpmError, quoted
from skillpm.model import limits
from skillpm.model.lockfile import Entry, Pin
from skillpm.model.paths import check_paths
from skillpm.model.tree import SKILL_MD, Mode, Tree


def current_content(
    ws: Workspace, name: str, entry: Entry, copies: Sequence[Copy], agent: str | None
) -> tuple[Pin, Tree]:
    """The locked pin, readable, and all that the user has made of it."""
    if any(copy.tree and (copy.base or entry.pin) != entry.pin for copy in copies):
        # Against the new pin, the old copy would look like an edit that takes back a teammate's update.
        command = f"enable {name}" if entry.disabled and ws.scope.is_project else "sync"
        raise NeedsDecision(f"`{name}` is not in step with the lockfile", f"Run `skillpm {command}` first")
    pin = ws.contents.attach(name, entry.pin)
    if not any(copy.tree for copy in copies):
        return pin, pin.expected
    tree = with_line_ends_of(pin.expected, edits_in_one(ws, copies, agent)[1])
    check_recordable(name, tree, is_skill=SKILL_MD in pin.files)
    return pin, tree


def check_recordable(name: str, tree: Tree, *, is_skill: bool) -> None:
    """What is saved gets written on other machines, so it meets the rules for a registry's files."""
    check_paths(tree, "Rename it, then try again")
    if links := [path for path, file in tree.items() if file.mode is Mode.LINK]:
        raise SkillpmError(f"Cannot record the link {quoted(links)} in `{name}`", "Replace it with the file itself")
    if not tree or (is_skill and SKILL_MD not in tree):
        raise SkillpmError(f"`{name}` has no {SKILL_MD}", f"Put it back, or run `skillpm restore {name}`")
    if len(tree) > limits.SKILL_FILES:
        raise SkillpmError(f"`{name}` has more than {limits.SKILL_FILES:,} files", "Move some out of it")


def edits_in_one(ws: Workspace, copies: Sequence[Copy], agent: str | None) -> tuple[Pin, Tree]:
    """The edits of all the copies in one tree, with its base. Where they disagree, `agent`'s copy decides."""
    winner = ws.scope.resolve(folder_of(ws, agent)) if agent else None
    if agent and all(ws.scope.resolve(copy.folder) != winner for copy in copies):
        raise SkillpmError(f"`{copies[0].name}` has no copy for `{agent}`", f"See `skillpm info {copies[0].name}`")
    present = [copy for copy in copies if copy.tree]
    present.sort(key=lambda copy: (ws.scope.resolve(copy.folder) != winner, not copy.edits))
    for copy in present:
        copy.require_record()
    bases = [copy.readable_base() for copy in present]
    merge = unify([(base.expected, c.tree) for base, c in zip(bases, present, strict=True)], first_wins=bool(agent))
    if merge.conflicts:
        raise NeedsDecision(
            f"The copies of `{present[0].name}` were edited differently in {quoted(c.path for c in merge.conflicts)}",
            f"Say whose copy decides with `-a AGENT` (or `-a FOLDER`: {quoted(copy.folder for copy in present)})",
        )
    return bases[0], merge.tree
