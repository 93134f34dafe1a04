"""What all commands have in common: their shared options, their workspace, and how a result is shown."""

import inspect
import logging
import os
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeVar

import typer

from skillpm.cli.terminal import DebugLog, print_json, progress
from skillpm.model.source import redact
from skillpm.progress import log, status

if TYPE_CHECKING:
    from skillpm.engine.workspace import Workspace

R = TypeVar("R")


class Panel(StrEnum):
    INSTALL = "Install and update"
    CUSTOMIZE = "Make a skill your own"
    INSPECT = "Look and check"
    HOSTS = "Agents and sources"
    AUTHOR = "Write and review skills"


class Format(StrEnum):
    TEXT = "text"
    GITHUB = "github"


def flag(*names: str, help: str, panel: str | None = None) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, show_default=False)


def _complete(source: str) -> Callable[[str], list[str]]:
    def complete(incomplete: str) -> list[str]:
        from skillpm.commands import completion

        return completion.names(source, incomplete)

    return complete


def argument(metavar: str, help: str, completes: str | None = None) -> Any:
    return typer.Argument(
        metavar=metavar, help=help, show_default=False, autocompletion=_complete(completes) if completes else None
    )


Name = Annotated[str, argument("NAME", "An installed skill.", "installed")]
Names = Annotated[list[str], argument("NAME...", "Installed skills.", "installed")]
AnyNames = Annotated[list[str] | None, argument("[NAME]...", "Installed skills; all if none is named.", "installed")]
Agents = Annotated[
    list[str] | None,
    typer.Option(
        "-a", "--agent", metavar="AGENT", help="This agent's folder. Repeatable.", autocompletion=_complete("agents")
    ),
]
Dirs = Annotated[list[str] | None, typer.Option("--dir", metavar="PATH", help="This skills folder. Repeatable.")]
Decider = Annotated[
    str | None,
    typer.Option(
        "-a",
        "--agent",
        metavar="AGENT",
        help="Whose copy decides where copies conflict.",
        autocompletion=_complete("agents"),
    ),
]
Force = Annotated[bool, flag("--force", help="Move my files into history and go on.")]
FormatOption = Annotated[Format, typer.Option("--format", help="`github` adds annotations for GitHub Actions.")]

_SHARED = {
    "project": (("-p", "--project"), "Use the project's lockfile."),
    "user": (("-g", "--global"), "Use the global lockfile."),
    "dry_run": (("--dry-run",), "Show the plan and write nothing."),
    "offline": (("--offline",), "Use only what is cached."),
    "json": (("--json",), "Print JSON, and nothing else, on stdout."),
    "verbose": (("-v", "--verbose"), "Log to stderr."),
}


class Command(NamedTuple):
    """The function takes a `Workspace` and its own options, and returns a result for `show`."""

    function: Callable[..., Any]
    names: tuple[str, ...]  # `group name` for a subcommand; later ones are aliases
    panel: Panel
    example: str
    show: Callable[..., None]  # given `format` too, if the command has that option
    shared: tuple[str, ...]
    changes: bool

    def callback(self) -> Callable[..., None]:
        def run(**options: Any) -> None:
            shared = {name: options.pop(name, False) for name in _SHARED}
            _start_logging(verbose=shared["verbose"])
            with self._workspace(shared) as ws:
                result = self.function(ws, **options)
            with suppress(BrokenPipeError):  # a reader that has seen enough changes nothing about the result
                if shared["json"]:
                    print_json(result)
                else:
                    self.show(result, *([options["format"]] if "format" in options else []))
            raise typer.Exit(getattr(result, "exit_code", 0))

        own = list(inspect.signature(self.function).parameters.values())[1:]
        kinds = {
            name: Annotated[bool, flag(*_SHARED[name][0], help=_SHARED[name][1], panel="Common options")]
            for name in self.shared
        }
        more = [
            inspect.Parameter(n, inspect.Parameter.KEYWORD_ONLY, default=False, annotation=kind)
            for n, kind in kinds.items()
        ]
        run.__signature__ = inspect.Signature([*own, *more])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *more)}
        run.__doc__ = self.function.__doc__
        return run

    def _workspace(self, shared: dict[str, bool]) -> "Workspace":
        from skillpm.disk.places import Scope
        from skillpm.engine.workspace import Workspace

        scope = Scope.find(project=shared["project"], user=shared["user"])
        log.debug("Using %s", scope.lockfile)
        typed = shlex.join(map(redact, sys.argv[1:]))
        return Workspace(
            scope, command=typed, writes=self.changes, dry_run=shared["dry_run"], offline=shared["offline"]
        )


COMMANDS: list[Command] = []


def command(
    *names: str,
    panel: Panel,
    example: str,
    show: Callable[..., None],
    changes: bool = False,
    fetches: bool = False,
    scoped: bool = True,
) -> Callable[[Callable[..., R]], Callable[..., R]]:
    wanted = {"project": scoped, "user": scoped, "dry_run": changes, "offline": fetches}

    def register(function: Callable[..., R]) -> Callable[..., R]:
        shared = tuple(name for name in _SHARED if wanted.get(name, True))
        COMMANDS.append(Command(function, names, panel, example, show, shared, changes))
        return function

    return register


def _start_logging(*, verbose: bool) -> None:
    status.setLevel(logging.INFO)
    status.addHandler(progress)
    if verbose or os.environ.get("LOG_LEVEL", "").lower() == "debug":
        log.setLevel(logging.DEBUG)
        log.addHandler(DebugLog())
