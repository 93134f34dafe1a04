"""`undo`: the target is what a recorded change found. It is a change like any other, and can be undone too."""

from collections.abc import Iterator, Mapping, Set
from pathlib import Path

from skillpm.disk.places import PATCHES, RECEIPTS
from skillpm.disk.reading import read_tree
from skillpm.engine.links import warn_of_dead_links
from skillpm.engine.outcome import Report, Status
from skillpm.engine.plan import PlanBuilder, changing
from skillpm.engine.target import Target
from skillpm.engine.workspace import Workspace
from skillpm.errors import NeedsDecision, SkillpmError, quoted
from skillpm.model.change import ITSELF, Change
from skillpm.model.lockfile import entry_to_json
from skillpm.model.record import Memo, Record
from skillpm.model.tree import differences


def undo(ws: Workspace, number: int | None, *, force: bool) -> Report:
    with changing(ws) as plan:
        history = ws.store.history()
        past = next((past for past in history if number in (None, past.number)), None)
        if past is None:
            what = "nothing to undo" if number is None else f"no change number {number}"
            raise SkillpmError(f"There is {what} in the {ws.scope.name} scope", f"See {ws.scope.command('history')}")
        record = ws.store.record(past.number)
        if any(change.path == ws.lock_path for change in record.changes):
            # A repair of git's conflict. Entries cannot give the markers back, so its files are put back as they were.
            record, past = record._replace(entries={}), past._replace(skills=[])
        later = {name for change in history if change.number > past.number for name in change.skills}
        if (since := list(_changed_since(ws, record, later))) and not force:
            raise NeedsDecision(
                f"Cannot undo `{past.command}`: {quoted(since)} changed since",
                f"{ws.scope.command('undo', past.number, '--force')} moves those changes into history, and goes on",
            )
        by_skill: dict[str | None, dict[Path, Change]] = {name: {} for name in (None, *past.skills)}
        for change in record.changes:
            owner = _skill_of(ws, change.path)
            by_skill[owner if owner in by_skill else None][change.path] = change
        for name in past.skills:
            plan.reach(_target(plan, name, record, by_skill[name])._replace(discard=bool(since)))
        plan.other_changes += map(_reversed, by_skill[None].values())
        warn_of_dead_links(plan)
        plan.memos |= {key: value for key, value in record.memos.items() if key[0] in (Memo.HELD, Memo.RESOLVING)}
        # Choices that were undone were not the right ones, so their clashes are asked again.
        plan.memos |= {key: None for key in record.memos if key[0] is Memo.CHOICE}
        # A project keeps its lockfile, or the next `undo` would act on the global scope.
        plan.drops_empty_lockfile = record.started_lockfile and not ws.scope.is_project
        plan.notes.append(f"{'Would undo' if ws.dry_run else 'Undid'} change {past.number}: {past.command}")
    return plan.report()


def _changed_since(ws: Workspace, record: Record, later: Set[str]) -> Iterator[str]:
    """`later` are the skills that later changes touched."""
    project = ws.scope.root if ws.scope.is_project else None
    for change in record.changes:
        for path, _ in differences(change.after or {}, read_tree(change.path, change.after, project=project) or {}):
            yield ws.scope.show(change.path / path)
    for name, (_, after) in record.entries.items():
        if len({str(entry and entry_to_json(name, entry)) for entry in (ws.entries.get(name), after)}) > 1:
            yield f"{ws.lock_name}: {name}"
    if leaving := {name for name, (before, _) in record.entries.items() if before is None}:
        others = {name: entry for name, entry in ws.entries.items() if name in later and name not in record.entries}
        yield from (f"{name}, which links to it" for name, e in others.items() if leaving & {*e.needs} - {*e.without})


def _skill_of(ws: Workspace, path: Path) -> str | None:
    """The skill whose copy or receipt lies at `path`."""
    if path.parent.name == RECEIPTS:
        return path.stem
    return None if path.parent.name == PATCHES or path.parent == ws.scope.private_folder("resolve") else path.name


def _target(plan: PlanBuilder, name: str, record: Record, changes: Mapping[Path, Change]) -> Target:
    skill = plan.status(name)
    old, new = record.entries.get(name, (skill.entry, skill.entry))
    # Copies that later changes made have no place in the entry that comes back.
    known = [*skill.places_either_way(old), *skill.places_either_way(new)]
    later = [
        copy for copy in skill.copies if copy not in (*skill.places(old), *skill.places(new)) and copy.started_from
    ]
    contents, receipts = dict.fromkeys(later if skill.entry != new and not (old and old.shared) else ()), {}
    for path, change in changes.items():
        is_receipt = path.parent.name == RECEIPTS
        home = path.parent.parent if is_receipt else path.parent
        copy = next((copy for copy in known if copy.home == home), None) or skill.copy_in(str(home))
        if is_receipt:
            receipts[copy] = change.before[ITSELF] if change.before else None
            contents.setdefault(copy, copy.on_disk and copy.tree)
        else:
            copy.like = {**copy.like, **(change.after or {})}
            contents[copy] = change.before
            receipts.setdefault(copy, copy.receipt_file)
    return Target(
        skill,
        old,
        keeps_pin=True,
        copies=list(contents),
        whole=any(change.whole and change.after is not None for change in changes.values()),
        contents=contents,
        receipts=receipts,
        status=Status.REMOVED if skill.entry and not old else Status.RESTORED,
    )


def _reversed(change: Change) -> Change:
    """For what is no copy of a skill: a patch, the config file, a work copy, a zip."""
    whole = change.whole or change.before is None
    return change._replace(before=read_tree(change.path, change.after, whole=whole), after=change.before, whole=whole)
