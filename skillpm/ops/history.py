"""`history` and `undo`. An undo is a change like any other, so it can be undone too."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from skillpm.disk.journal import require_finished
from skillpm.disk.places import data_folder
from skillpm.disk.reading import read_file, read_tree
from skillpm.errors import NeedsDecision, SkillpmError, quoted
from skillpm.model.change import Change, file_change, tree_from_json
from skillpm.model.lockfile import entry_from_json
from skillpm.model.paths import is_litter
from skillpm.model.tree import File, differences
from skillpm.ops.draft import Draft, Move
from skillpm.ops.outcome import Outcome, Report, Status
from skillpm.ops.workspace import Workspace


class Past(NamedTuple):
    number: int
    time: str
    command: str
    skills: Sequence[str]
    holds_edits: bool


class History(NamedTuple):
    scope: str
    changes: Sequence[Past]  # the newest first
    forgotten: int = 0
    dry_run: bool = False


def history(ws: Workspace) -> History:
    require_finished(ws.scope)
    past = [Past(past.number, holds_edits=past.holds_edits, **past.summary) for past in ws.store.history()]
    return History(ws.scope.name, past)


def forget(ws: Workspace, before: int) -> History:
    """The only way in which a change that holds an edit ever leaves history."""
    with ws.changing():
        old = [past.number for past in ws.store.history() if past.number < before]
        if not ws.dry_run:
            ws.store.drop(old)
    return history(ws)._replace(forgotten=len(old), dry_run=ws.dry_run)


def undo(ws: Workspace, number: int | None, *, force: bool) -> Report:
    with ws.changing() as draft:
        past = next((past for past in ws.store.history() if number in (None, past.number)), None)
        if past is None:
            what = "nothing to undo" if number is None else f"no change number {number}"
            raise SkillpmError(f"There is {what} in the {ws.scope.name} scope", "See `skillpm history`")
        details = ws.store.details(past.number)
        since: list[str] = []
        changes = [_reversed(ws, fields, since) for step in details["steps"] for fields in step]
        since += _reverse_entries(draft, details["entries"])
        changes += _lacking_patches(draft, {change.path for change in changes})
        if since and not force:
            raise NeedsDecision(
                f"Cannot undo `{past.summary['command']}`: {quoted(since)} changed since",
                "Undo it anyway with `--force`, which moves those changes into history",
            )
        draft.other_changes += [change for change in changes if change.before != change.after]
        written: dict[str, list[Path]] = {}
        for path in (change.path for change in draft.other_changes if not change.path.is_relative_to(data_folder())):
            written.setdefault(path.name, []).append(path)
        for name in past.summary["skills"]:
            folders = [ws.scope.show(path) for path in written.get(name, ())]
            move = draft.moves.get(name) or draft.stay(name, Status.RESTORED)
            draft.add(move.saying(folders=folders))
        draft.notes |= {
            (kind, key): value for kind, key, value in details["notes"] if kind not in ("folder", "outside")
        }
        # What it takes off the disk may be the user's: a save, a fork, or a conflict settled by hand.
        litter = any(is_litter(name) for c in changes if c.whole for path in c.before or () for name in path.split("/"))
        draft.discards = bool(since) or past.holds_edits or litter
        # A project keeps its lockfile, or the next `undo` would act on the global scope.
        draft.drop_empty_lockfile = details["started_lockfile"] and not ws.scope.is_project
        draft.remarks.append(
            f"{'Would undo' if ws.dry_run else 'Undid'} change {past.number}: {past.summary['command']}"
        )
    return draft.report()


def _reversed(ws: Workspace, fields: Any, since: list[str]) -> Change:
    path, was, became, area, whole = fields
    before, after = tree_from_json(was, ws.store.read), tree_from_json(became)
    now = read_tree(Path(path), after)
    since += [ws.scope.show(Path(path, file)) for file, _ in differences(after or {}, now or {})]
    if whole := whole or before is None:
        now = read_tree(Path(path), after, whole=True)
    return Change(Path(path), now, before, Path(area), whole)


def _reverse_entries(draft: Draft, entries: dict[str, Any]) -> list[str]:
    """Returns those that have changed since."""
    changed = []
    for name, sides in entries.items():
        before, after = (fields and entry_from_json(name, fields) for fields in sides)
        if (now := draft.ws.entries.get(name)) != after:
            changed.append(f"{draft.ws.lock_name}: {name}")
        outcome = Outcome(name, Status.RESTORED if before else Status.REMOVED, (before or after).pin.label)
        draft.add(Move(before, outcome, discards=bool(now and now.pin.edit_patch)))
    removed = {name for name, move in draft.moves.items() if not move.entry}
    return changed + [
        f"{name}, which links to it"
        for name, e in draft.entries.items()
        if name not in entries and removed & {*e.needs}
    ]


def _lacking_patches(draft: Draft, covered: set[Path]) -> Iterator[Change]:
    """An entry that comes back over later changes needs its patches back too."""
    ws = draft.ws
    for name, move in draft.moves.items():
        for kind in ("edit", "content"):
            path, digest = ws.scope.patch(name, kind), move.entry and move.entry.pin.patches[kind]
            if path not in covered and ((now := read_file(path)) and now.lf_digest) != digest:
                yield file_change(path, now, File.of(ws.store.read(digest)) if digest else None, ws.scope.root)
