"""`sync`."""

import os
import shlex
from collections.abc import Sequence

from skillpm.engine.copies import Copy, copies_of, strays
from skillpm.engine.draft import Draft
from skillpm.engine.follow import follow, require_unedited
from skillpm.engine.moves import Move, move_to
from skillpm.engine.outcome import Report, Status
from skillpm.engine.workspace import Workspace
from skillpm.errors import NeedsDecision
from skillpm.model.lockfile import ConflictedLockfile, Entry


def sync(ws: Workspace) -> Report:
    with ws.changing() as draft:
        ws.require_lockfile()
        try:
            entries, resealed = ws.entries, set()
        except ConflictedLockfile:
            from skillpm.engine.relock import repair_lockfile

            resealed = repair_lockfile(draft)
            entries = ws.entries
        left = strays(ws)
        ws.contents.prefetch(
            entry.pin
            for name, entry in entries.items()
            if ws.contents.lacks(entry.pin)
            and any(not c.path.exists() or c.started_from not in (None, entry.pin) for c in copies_of(ws, name, entry))
        )
        for name in sorted({*entries, *left}):
            hint = f"It left the lockfile. `skillpm fork {name} NEW` keeps it; `remove --force` drops it"
            for copy in left.get(name, ()):
                with draft.attempt(name):
                    require_unedited(copy, _hint_for_one(copy) if name in entries else hint)
            leaving = [copy for copy in left.get(name, ()) if not copy.edits]
            with draft.attempt(name):
                if entry := entries.get(name):
                    if name not in resealed:
                        ws.contents.check_patches(name, entry.pin)
                    draft.add(_sync(draft, name, entry, leaving))
                elif leaving:
                    # A teammate's `remove` takes the patch along. One that is still here was never shared.
                    if ws.scope.patch(name, "edit").exists():
                        raise NeedsDecision(f"Cannot remove `{name}`: it has your saved edits", hint)
                    draft.add(move_to(draft.ws, name, None, Status.REMOVED, dict.fromkeys(leaving)))
    return draft.report()


def _hint_for_one(copy: Copy) -> str:
    which = f"{copy.name} --dir {shlex.quote(os.path.relpath(copy.home))}"
    return f"That folder left the lockfile. `skillpm install {which}` keeps it; `remove {which} --force` drops it"


def _sync(draft: Draft, name: str, entry: Entry, leaving: Sequence[Copy]) -> Move:
    move = follow(draft.ws, name, entry, leaving=leaving)
    if move.outcome.status not in (Status.UPDATED, Status.MERGED):
        return move
    had = next(filter(None, (copy.started_from for copy in copies_of(draft.ws, name, entry))), entry.pin)
    if had.edit_patch not in (None, entry.pin.edit_patch):
        # Usually a teammate's doing, but it may be the wrong side of a git conflict.
        what = "changed" if entry.pin.edit_patch else "withdrawn"
        move = move._replace(discards=True).noting(f"its saved edit was {what} in the lockfile")
    return move.with_outcome(previous=had.label if had.label != entry.pin.label else None)
