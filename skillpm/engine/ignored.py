"""Committing a skill works, and so does ignoring it. This warns of doing half of each."""

from collections.abc import Iterator, Sequence

from skillpm.disk.places import RECEIPTS, Scope
from skillpm.engine.reconcile import SkillPlan
from skillpm.errors import quoted
from skillpm.git.project import checkout_around, ignored


def dropped_by_git(scope: Scope, changed: Sequence[SkillPlan]) -> Iterator[str]:
    """For changes that have been applied, so that a skill's own `.gitignore` counts."""
    patches = [change.path for plan in changed for change in plan.patches if change.after]
    copies = [
        (place.name, [*(place / path for path in entry.pin.expected), place.parent / RECEIPTS / f"{place.name}.json"])
        for plan in changed
        if (entry := plan.entry) and not entry.disabled
        for place in (scope.resolve(folder) / plan.outcome.name for folder in entry.folders)
    ]
    if not (copies or patches) or not checkout_around(scope.root):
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
