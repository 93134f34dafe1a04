"""Local files that stop being local, because a change took away their `.gitignore` rule or moved them from under it."""

import posixpath
from collections.abc import Iterator

from skillpm.disk.reading import read_tree
from skillpm.engine.reconcile import SkillPlan
from skillpm.errors import quoted
from skillpm.model.change import Change
from skillpm.model.tree import differences


def no_longer_local(applied: SkillPlan) -> Iterator[str]:
    """Warnings, for a plan that is already on the disk. Such a file may hold a key, and now looks like an edit."""
    scope, former = applied.target.skill.ws.scope, applied.target.replaces
    moved = {path for copy in (former.copies if former else ()) if copy.on_disk for path in copy.on_disk.local}
    for change in applied.changes:
        if change.after and (moved or _changes_rules(change)):
            expected = {path: file for path, file in change.after.items() if path not in moved}
            now = read_tree(change.path, expected, project=scope.root if scope.is_project else None) or {}
            if exposed := sorted(now.keys() - expected.keys()):
                yield (
                    f"{scope.show(change.path)} no longer ignores your {quoted(exposed, 10)}, so `save` and git would "
                    "record that. If it is private, move it away or ignore it again"
                )


def _changes_rules(change: Change) -> bool:
    changed = differences(change.before, change.after or {}) if change.before else ()
    return any(posixpath.basename(path) == ".gitignore" for path, _ in changed)
