"""What a user should hear after an install: reasons why it may not work as they expect."""

from collections.abc import Sequence

from skillpm.errors import quoted
from skillpm.ops.draft import Draft
from skillpm.registry.found import Found


def add_notices(draft: Draft, founds: Sequence[Found]) -> None:
    if draft.ws.scope.is_project:
        draft.warnings += _dropped_by_git(draft)


def _dropped_by_git(draft: Draft) -> list[str]:
    """Committing a skill works, and so does ignoring it. Doing half of each does not."""
    from skillpm.git.project import ignored

    scope = draft.ws.scope
    groups = {
        name: [[change.path / path for change in step for path in change.after or ()] for step in move.steps]
        for name, move in draft.moves.items()
    }
    patches = [change.path for move in draft.moves.values() for change in move.patches if change.after]
    left_out = ignored(
        scope.root, [*patches, *(path for steps in groups.values() for paths in steps for path in paths)]
    )
    warnings = [
        f"git ignores {scope.show(path)}, without which `sync` fails elsewhere" for path in patches if path in left_out
    ]
    for name, steps in groups.items():
        for paths in steps:
            if 0 < len(dropped := [path for path in paths if path in left_out]) < len(paths):
                warnings.append(
                    f".gitignore would drop part of `{name}` from a commit: {quoted(map(scope.show, dropped))}. "
                    "Ignore the whole skills folder, or none of it"
                )
    return warnings
