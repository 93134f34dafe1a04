"""The part of `sync` that settles a git conflict in the lockfile."""

from skillpm.disk.reading import read_file
from skillpm.engine.draft import Draft
from skillpm.engine.layers import carry_saved
from skillpm.engine.lock_merge import Dispute, merge_lockfiles, sides_from_markers
from skillpm.engine.workspace import Workspace
from skillpm.errors import NeedsDecision, quoted
from skillpm.git.project import conflict_sides
from skillpm.merge.tree import merge_trees
from skillpm.model.change import file_change
from skillpm.model.lockfile import Entry, dump_lockfile
from skillpm.model.tree import File


def repair_lockfile(draft: Draft) -> set[str]:
    """Gives the skills whose saved edits were merged, and whose patches are about to be rewritten."""
    ws = draft.ws
    assert ws.lockfile_content is not None
    # git's index knows the common ancestor, which the markers usually do not.
    sides = conflict_sides(ws.lock_path) or sides_from_markers(ws.lockfile_content.read())
    entries, disputes = merge_lockfiles(sides, ws.lock_name)
    settled = {name: entry for name, dispute in disputes.items() if (entry := _settle(ws, name, dispute))}
    if unsettled := sorted(disputes.keys() - settled.keys()):
        raise NeedsDecision(
            f"Both sides of the conflict in {ws.lock_name} changed {quoted(unsettled)}, in ways that do not merge",
            "Edit it to keep one side's entry for that skill, keep the same side's patch if it has one, `git add` "
            "them and run `skillpm sync`. An edit that only the other side saved has to be made again",
        )
    ws.entries = entries | settled
    repaired = File.of(dump_lockfile(ws.entries))
    draft.other_changes.append(file_change(ws.lock_path, ws.lockfile_content, repaired, ws.lock_path.parent))
    draft.notes.append(f"{'Would repair' if draft.dry_run else 'Repaired'} {ws.lock_name}; `git add -A` to go on")
    return set(settled)


def _settle(ws: Workspace, name: str, dispute: Dispute) -> Entry | None:
    """One side saved and the other updated, or both saved: the edits merge as they would on one machine."""
    if not (entry := dispute.without_saved_edits()):
        return None
    patch = ws.scope.patch(name, "edit")
    ws.contents.remember(File.of(data) for data in conflict_sides(patch) or () if data)
    ws.contents.remember(filter(None, [read_file(patch)]))
    upstream = ws.contents.attach(name, entry.pin)
    carried = [carry_saved(ws.contents.attach(name, side.pin), upstream) for side in dispute if side]
    merge = merge_trees(carried[0].tree, carried[1].tree, carried[2].tree)
    if any(result.conflicts for result in (*carried, merge)):
        return None
    return ws.contents.sealed(entry._replace(pin=upstream), merge.tree)
