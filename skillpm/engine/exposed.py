"""Local files that stop being local, because a change took away the `.gitignore` rule that made them so."""

import posixpath
from collections.abc import Iterable, Iterator

from skillpm.disk.places import Scope
from skillpm.disk.reading import read_tree
from skillpm.errors import quoted
from skillpm.model.change import Change
from skillpm.model.tree import differences


def no_longer_local(scope: Scope, applied: Iterable[Change]) -> Iterator[str]:
    """Warnings, for changes that are already on the disk. Such a file may hold a key, and now looks like an edit."""
    for change in applied:
        before, after = change.before, change.after
        if before and after and any(posixpath.basename(path) == ".gitignore" for path, _ in differences(before, after)):
            now = read_tree(change.path, after, project=scope.root if scope.is_project else None) or {}
            if exposed := sorted(now.keys() - after.keys()):
                yield (
                    f"{scope.show(change.path)} no longer ignores your {quoted(exposed, 10)}, so `save` and git would "
                    "record that. If it is private, move it away or ignore it again"
                )
