"""The commands that only look."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from skillpm.cli.app import AnyNames, Format, FormatOption, Panel, argument, command, flag
from skillpm.cli.terminal import annotate, complain, count, say, table, warn

if TYPE_CHECKING:
    from skillpm.commands.list import Listing, Row
    from skillpm.commands.search import Matches
    from skillpm.commands.verify import Verification
    from skillpm.engine.workspace import Workspace

_STATE_COLOURS = {"clean": "green", "saved": "green", "missing": "red", "disabled": "dim", "unmanaged": "dim"}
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
}


def _show_listing(listing: "Listing") -> None:
    def source(row: "Row") -> str:
        fork = f"fork of {row.fork_of}" if row.fork_of else ""
        return fork or (row.source or "").removeprefix("https://").removeprefix("github.com/")

    def cells(row: "Row") -> list[str | tuple[str, str]]:
        state = row.state.replace("-", " ") + ", shadowed" * bool(row.shadowed_by)
        colour = "yellow" if row.shadowed_by else _STATE_COLOURS.get(row.state, "yellow")
        return [row.name, row.version or "", (state, colour)]

    if not listing.skills:
        say(f"No skills in {listing.lockfile}. `skillpm search` finds some; `adopt` takes over yours", to=sys.stderr)
    elif listing.everywhere:
        table(
            ["name", "version", "state", "scope", "folder"],
            ([*cells(r), r.scope, *r.folders] for r in listing.skills),
            keep_end=True,
        )
    else:
        table(["name", "version", "state", "source"], ([*cells(r), source(r)] for r in listing.skills), keep_end=True)
    for row in listing.skills:
        if row.shadowed_by:
            say((f"{row.name} in {row.folders[0]} is shadowed by {row.shadowed_by}", "dim"))


@command("list", "ls", panel=Panel.INSPECT, example="list --all", show=_show_listing)
def list_(
    ws: "Workspace",
    everywhere: Annotated[bool, flag("--all", help="Every skill in every scope, managed or not.")] = False,
) -> "Listing":
    """List installed skills, and whether you have edited them."""
    if everywhere:
        from skillpm.commands.everywhere import list_everywhere

        return list_everywhere(ws)
    from skillpm.commands.list import list_skills

    return list_skills(ws)


def show_verification(result: "Verification", format: Format = Format.TEXT) -> None:
    for problem in result.problems:
        if format is Format.GITHUB:
            annotate(
                "error",
                problem.path,
                None,
                f"skillpm verify: {problem.skill}",
                f"{problem.path}: {_PROBLEMS[problem.problem]}",
            )
        else:
            say((problem.path, "bold"), ": ", (_PROBLEMS[problem.problem], "red"))
    for path in sorted({*result.unlisted} - {problem.path for problem in result.problems}):
        if format is Format.GITHUB:
            annotate("warning", path, None, "skillpm verify", f"{path}: {_PROBLEMS['unlisted']}")
        else:
            warn(f"{path} is {_PROBLEMS['unlisted']}")
    if result.ok:
        say(
            ("Verified ", "green"),
            f"{count(result.skills, 'skill')} ({count(result.files, 'file')}) against {result.lockfile}",
        )
    else:
        say(("Failed: ", "red"), f"{count(len(result.problems), 'difference')} from {result.lockfile}")
        hint = (
            "`skillpm sync` applies the lockfile, `skillpm save NAME` records an edit, `skillpm restore NAME` drops it"
        )
        say(("hint: ", "cyan"), hint, to=sys.stderr)


@command("verify", panel=Panel.INSPECT, example="verify -p --format github", show=show_verification)
def verify(
    ws: "Workspace",
    names: AnyNames = None,
    strict: Annotated[bool, flag("--strict", help="Also fail on litter, line ends and unlisted skills.")] = False,
    format: FormatOption = Format.TEXT,
) -> "Verification":
    """Check every file against the lockfile: the gate for CI."""
    from skillpm.commands import verify as op

    return op.verify(ws, names or (), strict=strict)


def _show_matches(matches: "Matches") -> None:
    if matches.skills:
        table(
            ["name", "registry", "description"],
            (((m.name, "bold"), m.registry, m.description) for m in matches.skills),
        )
    elif not matches.errors:
        say("No skill matches. Add a registry with `skillpm registry add SOURCE`", to=sys.stderr)
    if more := matches.total - len(matches.skills):
        say((f"{more:,} more; `--limit 0` shows all", "dim"), to=sys.stderr)
    for warning in matches.warnings:
        warn(warning)
    for error in matches.errors:
        complain(error)


@command("search", panel=Panel.INSPECT, example="search pdf merge", show=_show_matches, fetches=True)
def search(
    ws: "Workspace",
    words: Annotated[list[str] | None, argument("[WORDS]...", "Without any, every skill is listed.")] = None,
    refresh: Annotated[bool, flag("--refresh", help="Ask the registries for news first.")] = False,
    limit: Annotated[int, typer.Option(metavar="N", help="Show at most this many; 0 for all.")] = 0,
) -> "Matches":
    """Find skills in your registries, best match first."""
    from skillpm.commands import search as op

    return op.search(ws, words or (), refresh=refresh, limit=max(limit, 0))
