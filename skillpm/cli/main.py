"""The entry point: it builds the command line, and turns every ending into an exit code."""

import gc
import io
import os
import sys
from typing import Annotated

import typer

from skillpm import __version__
from skillpm.cli import authoring, customizing, details, hosting, inspecting, installing, setting_up  # noqa: F401 - registers them
from skillpm.cli.app import COMMANDS, Panel
from skillpm.cli.habits import habit_hint
from skillpm.cli.terminal import complain, print_json, progress
from skillpm.errors import SkillpmError, explain

_GROUPS = {
    "registry": "Registries that names are looked up in.",
    "cache": "The cache, which holds only what can be fetched again.",
    "rolebox": "rolebox's own roles and lockfile.",
}


def _version(asked: bool) -> None:
    if asked:
        print(f"skillpm {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_version, is_eager=True)
    ] = False,
) -> None:
    """Install agent skills from git, keep your edits through updates, and prove what is on disk."""


def build(asked: str | None) -> typer.Typer:
    """Typer takes a millisecond or two for each command, so only the one that was asked for is built."""
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    everything = [
        (name, command) for panel in Panel for command in COMMANDS if command.panel is panel for name in command.names
    ]
    chosen = [(name, command) for name, command in everything if name.split()[0] == asked]
    groups: dict[str, typer.Typer] = {"": app}
    for name, command in chosen or ([] if asked == "--version" else everything):
        group, _, word = name.rpartition(" ")
        if group not in groups:
            groups[group] = typer.Typer(name=group, help=_GROUPS[group], no_args_is_help=True)
            app.add_typer(groups[group], rich_help_panel=command.panel)
        groups[group].command(
            word,
            hidden=name != command.names[0],
            rich_help_panel=None if group else command.panel,
            epilog=f"Example: `skillpm {command.example}`",
        )(command.callback())
    return app


def main() -> None:
    gc.disable()  # a run is short and makes few cycles, while collecting costs a tenth of its time
    sys.setswitchinterval(0.0005)  # a thread that the network wakes should not wait long for one that is computing
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:  # it was closed
            setattr(sys, name, io.StringIO())
        else:
            stream.reconfigure(errors="backslashreplace")
    code = 0
    try:
        code = _run()
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:
        pass
    except OSError as error:
        print(f"error: Cannot write the output: {error.strerror}", file=sys.stderr)
        code = 2
    progress.clear()
    # Everything is closed and flushed. Python's own ending would take every module apart first.
    os._exit(code)


def _run() -> int:
    arguments = sys.argv[1:]
    # So that `skillpm -v install` works like `skillpm install -v`.
    if len(arguments) > 1 and arguments[0] in ("-v", "--verbose"):
        arguments.append(arguments.pop(0))
    try:
        app = build(arguments[0] if arguments else None)
        return int(app(arguments, prog_name="skillpm", standalone_mode=False) or 0)
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        if not (message := error.format_message()):  # the help was shown in its place
            return 2
        where = getattr(getattr(error, "ctx", None), "command_path", "skillpm")
        failure = SkillpmError(message, habit_hint(arguments) or f"See `{where} --help`")
    except Exception as error:
        if not (cause := explain(error)):
            raise
        failure = cause
    if "--json" in arguments:
        print_json({"error": failure})
    complain(failure)
    return failure.exit_code
