"""Prints the result of a verification, for `verify` and `info --check`."""

import sys
from collections.abc import Iterator

from skillpm.cli.output import annotate, count, say, warn
from skillpm.cli.render.view import Format, View
from skillpm.engine.status import Verification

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
    "stale-edit": "the saved edit of `{}` was made on another version",
    "unexplained": "the hashes of `{}` do not follow from its patch",
}
_EDITS = ("changed", "missing", "added", "mode", "symlink", "not-a-folder", "not-disabled")


def show_verification(result: Verification, view: View) -> None:
    for problem in result.problems:
        text = _PROBLEMS[problem.problem].format(problem.skill)
        if view.format is Format.GITHUB:
            annotate("error", problem.path, None, f"skillpm verify: {problem.skill}", f"{problem.path}: {text}")
        else:
            say((problem.path, "bold"), ": ", (text, "red"))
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
        say(("hint: ", "cyan"), "; ".join(_ways_on(result, view)), to=sys.stderr)


def _ways_on(result: Verification, view: View) -> Iterator[str]:
    command = view.scope.command
    kinds = {problem.problem for problem in result.problems}
    if kinds - {"litter", "local"}:
        yield f"{command('sync')} applies the lockfile"
    if edited := list(dict.fromkeys(problem.skill for problem in result.problems if problem.problem in _EDITS)):
        names = edited if len(edited) <= 3 else ["NAME"]
        yield f"{command('save', *names)} records an edit, and {command('restore', *names)} drops it"
    if "unlisted" in kinds:
        yield f"{command('adopt')} takes over skills that are not in the lockfile"
    if kinds & {"litter", "local"}:
        yield "litter and local files pass without `--strict`"
