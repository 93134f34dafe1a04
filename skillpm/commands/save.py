"""`save`: making the lockfile say what the disk holds."""

from collections.abc import Sequence

from skillpm.engine.copies import copies_of
from skillpm.engine.draft import Draft
from skillpm.engine.edits import current_content
from skillpm.engine.moves import move_to, stay
from skillpm.engine.outcome import Report, Status
from skillpm.engine.workspace import Workspace
from skillpm.model.lockfile import Entry


def save(ws: Workspace, names: Sequence[str], agent: str | None) -> Report:
    with ws.changing() as draft:
        ws.require_lockfile()
        for name, entry in draft.chosen(names).items():
            with draft.attempt(name):
                _save(draft, name, entry, agent)
    return draft.report()


def _save(draft: Draft, name: str, entry: Entry, agent: str | None) -> None:
    ws = draft.ws
    copies = copies_of(ws, name, entry)
    if not any(copy.edits for copy in copies):
        draft.add(stay(draft.ws, name, Status.UNCHANGED))
        return
    pin, tree = current_content(ws, name, entry, copies, agent)
    saved = ws.contents.sealed(entry._replace(pin=pin), tree)
    move = move_to(draft.ws, name, saved, Status.SAVED, dict.fromkeys(copies, tree), discards=bool(agent))
    from skillpm.model.skill import skill_of

    notes = [f"in {ws.scope.show(patch.path)}" for patch in move.patches if patch.after]
    draft.add(move.noting(*notes).warning(*map(str, skill_of(tree).faults)))
