"""`save` and `restore`: making the lockfile say what the disk holds, and the reverse."""

from collections.abc import Sequence

from skillpm.errors import NeedsDecision, SkillpmError, quoted
from skillpm.model import limits
from skillpm.model.lockfile import Entry, Pin
from skillpm.model.paths import check_paths
from skillpm.model.tree import SKILL_MD, Mode, Tree
from skillpm.ops.copies import Copy, copies_of, edits_in_one
from skillpm.ops.draft import Draft
from skillpm.ops.outcome import Report, Status
from skillpm.ops.workspace import Workspace
from skillpm.plan.layers import base_of, with_line_ends_of


def save(ws: Workspace, names: Sequence[str], agent: str | None) -> Report:
    with ws.changing() as draft:
        ws.require_lockfile()
        for name, entry in ws.chosen(names).items():
            with draft.attempt(name):
                _save(draft, name, entry, agent)
    return draft.report()


def _save(draft: Draft, name: str, entry: Entry, agent: str | None) -> None:
    ws = draft.ws
    copies = copies_of(ws, name, entry)
    if not any(copy.edits for copy in copies):
        draft.add(draft.stay(name, Status.UNCHANGED))
        return
    pin, tree = current_content(ws, name, entry, copies, agent)
    saved = entry._replace(pin=ws.contents.seal(pin, tree, fork=bool(entry.fork_of)))
    move = draft.move(name, saved, Status.SAVED, dict.fromkeys(copies, tree), discards=bool(agent))
    from skillpm.model.skill import skill_of

    notes = [f"in {ws.scope.show(patch.path)}" for patch in move.patches if patch.after]
    draft.add(move.saying(notes=notes, warnings=list(map(str, skill_of(tree).faults))))


def current_content(
    ws: Workspace, name: str, entry: Entry, copies: Sequence[Copy], agent: str | None
) -> tuple[Pin, Tree]:
    """The locked pin, readable, and all that the user has made of it."""
    if any(copy.tree and (copy.base or entry.pin) != entry.pin for copy in copies):
        # Against the new pin, the old copy would look like an edit that takes back a teammate's update.
        raise NeedsDecision(f"`{name}` is not in step with the lockfile", "Run `skillpm sync` first")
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


def restore(ws: Workspace, names: Sequence[str], *, upstream: bool) -> Report:
    with ws.changing() as draft:
        for name, entry in ws.chosen(names).items():
            with draft.attempt(name):
                _restore(draft, name, entry, upstream=upstream)
    return draft.report()


def _restore(draft: Draft, name: str, entry: Entry, *, upstream: bool) -> None:
    ws, pin = draft.ws, draft.ws.contents.attach(name, entry.pin)
    copies = copies_of(ws, name, entry)
    for copy in copies:
        ws.contents.remember(copy.tree.values())
    tree = base_of(pin) if upstream else pin.expected
    if upstream or ws.contents.damaged_patches(name, pin):
        pin = ws.contents.seal(pin, tree, fork=bool(entry.fork_of))
    edited = any(copy.edits for copy in copies) or pin != entry.pin
    move = draft.move(name, entry._replace(pin=pin), Status.RESTORED, dict.fromkeys(copies, tree), discards=edited)
    draft.add(move if move.steps or move.patches else move.saying(status=Status.UNCHANGED))
