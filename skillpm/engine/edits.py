"""Gathering a skill's edits from its copies, for `save` and `fork` to record."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from skillpm.disk.local_files import is_secret, local_among
from skillpm.engine.copies import Copy
from skillpm.engine.folders import folder_of
from skillpm.engine.status import SkillStatus
from skillpm.engine.workspace import Workspace
from skillpm.errors import NeedsDecision, SkillpmError, quoted
from skillpm.merge.pieces import Side
from skillpm.merge.tree import Merge, merge_trees
from skillpm.model import limits
from skillpm.model.paths import check_paths
from skillpm.model.tree import SKILL_MD, Mode, Tree, same, with_line_ends_of


def edits_in_one(skill: SkillStatus, agent: str | None) -> Tree:
    """The locked content with the edits of all the copies. Where those conflict, the copy of `agent` decides."""
    copies = _edited_copies(skill, agent)
    if skill.edit_fault or not all(skill.is_on_locked_version(copy) for copy in skill.copies if copy.tree):
        # Against the new pin, the old copy would look like an edit that takes back a teammate's update.
        how = ("enable", skill.name) if skill.copies != skill.places(skill.entry) else ("sync",)
        raise NeedsDecision(
            f"`{skill.name}` is not in step with the lockfile", f"Run {skill.ws.scope.command(*how)} first"
        )
    if not agent:
        _require_agreement(skill, copies)
    tree = skill.pin.expected
    for copy in reversed(copies):
        tree = merge_trees(skill.pin.expected, copy.tree, tree, "mine").tree
    return with_line_ends_of(skill.pin.expected, tree)


def overruled_copies(skill: SkillStatus, agent: str | None) -> dict[Path, Tree]:
    """Each other copy, with the text of `agent`'s wherever the two conflict. No other edit moves between copies."""
    copies = _edited_copies(skill, agent)
    if not agent:
        _require_agreement(skill, copies)
        return {}
    overruled = {}
    for other in copies[1:]:
        # These two differ only where the copies conflict, so merging that difference changes nothing else.
        won, lost = (_merge(skill, other, copies[0], side).tree for side in ("mine", "theirs"))
        overruled[other.path] = merge_trees(won, other.tree, lost, "theirs").tree
    return overruled


def _edited_copies(skill: SkillStatus, agent: str | None) -> list[Copy]:
    """That of `agent` comes first."""
    scope = skill.ws.scope
    winner = scope.resolve(folder_of(skill.ws, agent)) if agent else None
    if agent and all(scope.resolve(copy.folder) != winner for copy in skill.copies):
        raise SkillpmError(f"`{skill.name}` has no copy for `{agent}`", f"See {scope.command('info', skill.name)}")
    edited = [copy for copy in skill.copies if copy.edits or (not copy.is_missing and copy.base != copy.locked)]
    for copy in edited:
        skill.require_record(copy)
    return sorted(edited, key=lambda copy: scope.resolve(copy.folder) != winner)


def _merge(skill: SkillStatus, copy: Copy, other: Copy, side: Side | None = None) -> Merge:
    assert other.base is not None
    return merge_trees(skill.blobs.attach(other.base).expected, copy.tree, other.tree, side)


def _require_agreement(skill: SkillStatus, copies: Sequence[Copy]) -> None:
    for copy, other in combinations(copies, 2):
        if copy.base == other.base and (conflicts := _merge(skill, copy, other).conflicts):
            raise NeedsDecision(
                f"The copies of `{skill.name}` were edited differently in {quoted(c.path for c in conflicts)}",
                f"Say whose copy decides with `-a AGENT` (or `-a FOLDER`: {quoted(copy.folder for copy in copies)})",
            )


def recordable(ws: Workspace, folder: Path, upstream: Tree, tree: Tree) -> tuple[Tree, list[str]]:
    """`tree`, which is that of the skill in `folder`, as it may be shared; and the paths whose content was left out.

    That is a key that the user wrote into one of upstream's files, or a local file that an earlier release saved.
    """
    changed = {path: file for path, file in tree.items() if not same(upstream.get(path), file)}
    added = {path: file for path, file in changed.items() if path not in upstream}
    private = local_among(folder, added, ws.scope.root if ws.scope.is_project else None)
    private |= {path for path, file in changed.items() if path in upstream and is_secret(path, file)}
    shared = {path: file for path, own in tree.items() if (file := upstream.get(path) if path in private else own)}
    _check_recordable(folder.name, shared, is_skill=SKILL_MD in upstream)
    return shared, sorted(private)


def _check_recordable(name: str, tree: Tree, *, is_skill: bool) -> None:
    """What is saved gets written on other machines, so it meets the rules for a registry's files."""
    check_paths(tree, "Rename it, then try again")
    if links := [path for path, file in tree.items() if file.mode is Mode.LINK]:
        raise SkillpmError(f"Cannot record the link {quoted(links)} in `{name}`", "Replace it with the file itself")
    if not tree or (is_skill and SKILL_MD not in tree):
        raise SkillpmError(f"`{name}` has no {SKILL_MD}", "Put it back, or restore the skill")
    if len(tree) > limits.SKILL_FILES:
        raise SkillpmError(f"`{name}` has more than {limits.SKILL_FILES:,} files", "Move some out of it")


def left_out_note(copies: Sequence[Copy], private: Sequence[str]) -> list[str]:
    local = sorted({*private, *(path for copy in copies if copy.on_disk for path in copy.on_disk.local)})
    return [f"not recorded, as local to this machine: {quoted(local, 10)}"] if local else []
