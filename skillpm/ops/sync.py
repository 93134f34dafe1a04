"""`sync`."""

from skillpm.model.change import file_change
from skillpm.model.lockfile import ConflictedLockfile, dump_lockfile
from skillpm.model.tree import File
from skillpm.ops.copies import copies_of, strays
from skillpm.ops.draft import Draft
from skillpm.ops.follow import follow, require_unedited
from skillpm.ops.outcome import Report, Status
from skillpm.ops.workspace import Workspace


def sync(ws: Workspace) -> Report:
    with ws.changing() as draft:
        ws.require_lockfile()
        try:
            entries = ws.entries
        except ConflictedLockfile:
            _repair(draft)
            entries = ws.entries
        left = strays(ws)
        ws.contents.prefetch(
            entry.pin
            for name, entry in entries.items()
            if ws.contents.lacks(entry.pin)
            and any(not c.path.exists() or c.started_from not in (None, entry.pin) for c in copies_of(ws, name, entry))
        )
        for name in sorted({*entries, *left}):
            for copy in left.get(name, ()):
                with draft.attempt(name):
                    hint = f"It left the lockfile. `skillpm fork {name} NEW` keeps it; `remove --force` drops it"
                    require_unedited(copy, hint)
            leaving = [copy for copy in left.get(name, ()) if not copy.edits]
            with draft.attempt(name):
                if entry := entries.get(name):
                    ws.contents.check_patches(name, entry.pin)
                    draft.add(follow(draft, name, entry, leaving=leaving))
                elif leaving:
                    draft.add(draft.move(name, None, Status.REMOVED, dict.fromkeys(leaving)))
    return draft.report()


def _repair(draft: Draft) -> None:
    from skillpm.git.project import conflict_sides
    from skillpm.plan.relock import merge_lockfiles, sides_from_markers

    ws = draft.ws
    assert ws.lock_file is not None
    # git's index knows the common ancestor, which the markers usually do not.
    ws.entries = merge_lockfiles(conflict_sides(ws.lock_path) or sides_from_markers(ws.lock_file.read()), ws.lock_name)
    repaired = File.of(dump_lockfile(ws.entries))
    draft.other_changes.append(file_change(ws.lock_path, ws.lock_file, repaired, ws.lock_path.parent))
    draft.remarks.append(f"Repaired the conflict in {ws.lock_name}; `git add` it to go on")
