"""Prints the result of a verification, for `verify` and `info --check`."""

import sys

from skillpm.cli.output import annotate, count, say, warn
from skillpm.cli.render.view import Format, View
from skillpm.commands.verify import Verification

_PROBLEMS = {
    "changed": "changed",
    "missing": "missing",
    "added": "added",
    "mode": "executable bit changed",
    "symlink": "replaced by a symlink",
    "line-ends": "line ends changed",
    "litter": "litter",
    "missing-skill": "the skill is missing",
    "not-a-folder": "replaced by a symlink or a file",
    "not-disabled": "present although disabled",
    "unlisted": "not in the lockfile",
    "local": "a local file",
    "stale-edit": "the saved edit was made on another version",
    "unexplained": "the lockfile's hashes do not follow from its patch",
}


def show_verification(result: Verification, view: View) -> None:
    for problem in result.problems:
        if view.format is Format.GITHUB:
            annotate(
                "error",
                problem.path,
                None,
                f"skillpm verify: {problem.skill}",
                f"{problem.path}: {_PROBLEMS[problem.problem]}",
            )
        else:
            say((problem.path, "bold"), ": ", (_PROBLEMS[problem.problem], "red"))
    # Under `--strict` these paths are among the problems, and need no warning as well.
    failed = {problem.path for problem in result.problems}
    for kind, paths in (("unlisted", result.unlisted), ("local", result.local)):
        for path in sorted(set(paths) - failed):
            if view.format is Format.GITHUB:
                annotate("warning", path, None, "skillpm verify", f"{path}: {_PROBLEMS[kind]}")
            else:
                warn(f"{path} is {_PROBLEMS[kind]}")
    if result.ok:
        say(
            ("Verified ", "green"),
            f"{count(result.skills, 'skill')} ({count(result.files, 'file')}) against {result.lockfile}",
        )
    else:
        say(("Failed: ", "red"), f"{count(len(result.problems), 'difference')} from {result.lockfile}")
        hint = (
            f"{view.scope.command('sync')} applies the lockfile, "
            f"{view.scope.command('save', 'NAME')} records an edit, "
            f"{view.scope.command('restore', 'NAME')} drops it"
        )
        say(("hint: ", "cyan"), hint, to=sys.stderr)
