"""Two ways to run a command: as a program, or in a fork of this process, which saves Python's start-up."""

import ast
import gc
import os
import signal
import subprocess
import sys
import tempfile
import traceback
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

from tests.support.world import SKILLPM, Result

_SECONDS_BEFORE_A_HANG = 120


def run_program(arguments, cwd, env):
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": _SECONDS_BEFORE_A_HANG}
    done = subprocess.run([SKILLPM, *arguments], cwd=cwd, env=env, **options)
    return Result(done.returncode, done.stdout, done.stderr)


def run_forked(arguments, cwd, env):
    main = _entry_point()
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        if (child := os.fork()) == 0:
            _be_the_command(main, arguments, cwd, env, out, err)
        exit_code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        out.seek(0)
        err.seek(0)
        return Result(exit_code, out.read(), err.read())


def _be_the_command(main, arguments, cwd, env, out, err):
    """Never returns, because the child would go on to play its parent's steps."""
    exit_code = 1
    try:
        signal.alarm(_SECONDS_BEFORE_A_HANG)
        for number, source in enumerate((os.open(os.devnull, os.O_RDONLY), out.fileno(), err.fileno())):
            os.dup2(source, number)
        sys.stdout, sys.stderr = (os.fdopen(number, "w", buffering=1, encoding="utf-8") for number in (1, 2))
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        sys.argv = ["skillpm", *arguments]
        sys.exit(main())
    except SystemExit as ending:
        exit_code = ending.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(exit_code)


@cache
def _entry_point():
    """The console script's function, with every module imported that a command might import later."""
    package = Path(import_module("skillpm").__file__).parent
    modules = set()
    for path in package.rglob("[!_]*.py"):
        if "registry-example" in path.parts:
            continue
        modules.add(".".join(path.relative_to(package.parent).with_suffix("").parts))
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module)
    # The picker needs a terminal, and its size would slow every fork.
    for module in sorted(modules - {"questionary"}):
        try:
            import_module(module)
        except ImportError:  # it is for another platform, or for the type checker
            continue
    gc.freeze()
    (script,) = metadata.entry_points(group="console_scripts", name="skillpm")
    return script.load()
