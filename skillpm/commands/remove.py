"""`remove`."""

from collections.abc import Sequence

from skillpm.disk.places import real
from skillpm.engine.copies import Copy, copies_of, strays
from skillpm.engine.draft import Draft
from skillpm.engine.folders import named_folders, usual_folders
from skillpm.engine.follow import require_unedited
from skillpm.engine.moves import move_to
from skillpm.engine.outcome import Report, Status
from skillpm.engine.sweep import sweep, warn_of_dead_links
from skillpm.engine.workspace import Workspace
from skillpm.errors import NeedsDecision, SkillpmError, quoted


def remove(ws: Workspace, names: Sequence[str], agents: Sequence[str], dirs: Sequence[str], *, force: bool) -> Report:
    folders = named_folders(ws, agents, dirs)
    with ws.changing() as draft:
        left = strays(ws)
        for given in names:
            with draft.attempt(given):
                name = ws.name_of(given) or given
                _remove(draft, name, folders, left.get(name, ()), force=force)
        warn_of_dead_links(draft)
        sweep(draft)
        removed = {change.path for move in draft.moves.values() for change in move.changes}
        for link in (ws.scope.resolve(folder) / name for folder in usual_folders(ws) for name in draft.moves):
            if link.is_symlink() and link not in removed and real(link) in removed:
                draft.warnings.append(f"{ws.scope.show(link)} is a link to what was removed. Delete it if you like")
    return draft.report()


def _remove(draft: Draft, name: str, folders: Sequence[str], left: Sequence[Copy], *, force: bool) -> None:
    """`left` are the copies that the lockfile no longer lists."""
    ws, rest = draft.ws, None
    places = {*map(ws.scope.resolve, folders)}
    copies = [copy for copy in left if not places or copy.home in places]
    if name in ws.entries or not copies:
        _, entry = ws.entry(name)
        staying = tuple(folder for folder in entry.folders if places and ws.scope.resolve(folder) not in places)
        if staying == entry.folders and not copies:
            raise SkillpmError(f"`{name}` is not in {quoted(folders)}", f"It is in {quoted(entry.folders)}")
        rest = entry._replace(folders=staying) if staying else None
        copies += [copy for copy in copies_of(ws, name, entry) if copy.folder not in staying]
    hint = (
        f"See the edits with `skillpm diff {name}`, or remove it anyway with `--force` (`skillpm undo` brings it back)"
    )
    pin = None if rest else ws.entries[name].pin if name in ws.entries else copies[0].started_from
    yours = pin is not None and (pin.edit_patch is not None or pin.origin is None)
    if not force:
        for copy in copies:
            require_unedited(copy, hint)
        if yours:
            raise NeedsDecision(f"Cannot remove `{name}`: it has your saved edits", hint)
    # A folder that another lockfile has taken over is no longer this one's to delete.
    placed = dict.fromkeys(copy for copy in copies if not copy.belongs_elsewhere)
    draft.add(
        move_to(draft.ws, name, rest, Status.REMOVED, placed, discards=yours or any(copy.edits for copy in copies))
    )
