"""Committing a skill works, and so does ignoring it. Doing half of each does not."""

from collections.abc import Iterator

from skillpm.disk.places import RECEIPTS
from skillpm.engine.draft import Draft
from skillpm.errors import quoted
from skillpm.git.project import checkout_around, ignored


def dropped_by_git(draft: Draft) -> Iterator[str]:
    """For a change that has been applied, so that a skill's own `.gitignore` counts."""
    if not checkout_around((scope := draft.ws.scope).root):
        return
    changed = draft.changed_entries
    moves = {name: move for name, move in draft.moves.items() if changed.get(name)}
    patches = [change.path for move in moves.values() for change in move.patches if change.after]
    copies = [
        (name, [*(place / path for path in move.entry.pin.expected), place.parent / RECEIPTS / f"{name}.json"])
        for name, move in moves.items()
        if move.entry and not move.entry.disabled
        for place in (scope.resolve(folder) / name for folder in move.entry.folders)
    ]
    if not copies and not patches:
        return
    left_out = ignored(scope.root, [*patches, *(path for _, paths in copies for path in paths)])
    for patch in filter(left_out.__contains__, patches):
        yield f"git ignores {scope.show(patch)}. Commit it, or `sync` and `verify` fail elsewhere"
    for name, paths in copies:
        if 0 < len(dropped := [path for path in paths if path in left_out]) < len(paths):
            yield (
                f".gitignore would drop part of `{name}` from a commit: {quoted(map(scope.show, dropped))}. "
                "Ignore the whole skills folder, or add these with `git add -f`"
            )
