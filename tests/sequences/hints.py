"""A user who does what the output says, and edits no stored file, until `verify` passes."""

import re
import shlex
from collections import Counter
from pathlib import Path

from tests.sequences.invariants import run
from tests.sequences.world import AGENTS, Fault, read_files

_MOST_COMMANDS = 40
_MOST_ROUNDS = 8
_TAKE_FORCE = ("install", "remove", "resolve", "undo")
_PLACEHOLDER = re.compile(r"[A-Z]{3,}(-or-[A-Z]+)?")


def reach_a_passing_verify(place, arguments=(), result=None):
    """Starts from the hints in `result`, which `arguments` gave, or else from `verify`."""
    rng, tried = place.world.rng, Counter()
    for _ in range(_MOST_COMMANDS):
        hints = _hints_in(place, arguments, result) if result and result.exit_code else []
        # A hint that comes up again and again is no way on, so ask `verify` for others.
        if not hints or min(tried[hint] for hint in hints) > tried["verify"]:
            tried["verify"] += 1
            arguments = ("verify", *place.option)
            result = run(place, *arguments)
            if result.exit_code == 0 or _has_nothing_to_verify(place):
                return
            if not (hints := _hints_in(place, arguments, result)):
                raise Fault("no way on", "verify fails and names no command")
        hint = min(hints, key=lambda hint: (tried[hint], hint[0] != "sync", rng.random()))
        tried[hint] += 1
        arguments, result = _follow(place, hint, result)
    raise Fault("no way on", f"verify still fails after {_MOST_COMMANDS} hints")


def _has_nothing_to_verify(place):
    entries = place.look().entries
    # A shared folder that no skill links to is in no agent's folder.
    return entries is not None and all(entry.keys() & {"disabled", "shared"} for entry in entries.values())


def _hints_in(place, arguments, result):
    hints = []
    for quoted in re.findall(r"`([^`\n]+)`(?! brings)", result.text):
        if quoted.startswith("skillpm "):
            hints.append(tuple(shlex.split(quoted)[1:]))
        elif quoted == "--force" and quoted not in arguments and arguments[0] in _TAKE_FORCE:
            hints.append((*arguments, "--force"))
        elif quoted.split()[0] == "-a" and "-a" not in arguments:
            hints.append((*arguments, "-a", (*shlex.split(quoted), "AGENT")[1]))
    # `undo` is named as a reassurance, and a bare `install` as the name of a command.
    return [hint for hint in hints if hint[0] != "undo" and hint != ("install",)]


def _follow(place, hint, cause):
    arguments = tuple(_fill(place, word, cause) if _PLACEHOLDER.fullmatch(word) else word for word in hint)
    if arguments[0] == "resolve" and not {"--mine", "--theirs"} & set(arguments):
        arguments, result = resolve(place, *(word for word in arguments if word not in ("--done", "--json")))
    else:
        result = run(place, *arguments)
    # A guess at a placeholder may be wrong, and a command for all skills may fail for another skill's sake.
    is_exact = not any(_PLACEHOLDER.fullmatch(word) and word != "NEW" for word in hint)
    is_for_all = all(word.startswith("-") for word in hint[1:]) and hint[0] in ("sync", "update", "save", "verify")
    if result.exit_code == 2 and is_exact and not is_for_all:
        raise Fault("a hint fails", f"skillpm {shlex.join(arguments)}")
    return arguments, result


def _fill(place, placeholder, cause):
    world = place.world
    if placeholder == "NEW":
        return f"own{len(world.log)}"
    if placeholder.startswith("AGENT"):
        return world.rng.choice(AGENTS)
    if placeholder == "SOURCE":
        return world.upstream.url
    now = place.look()
    names = sorted({*(now.entries or ()), *(path.name for path in now.copies)}) or world.upstream.names()
    mentioned = set(re.findall(r"[\w-]+", cause.text))
    return world.rng.choice([name for name in names if name in mentioned] or names)


def resolve(place, *arguments):
    """Takes a side, or settles each round's work copy by hand. Returns the last command and its result."""
    if side := place.world.rng.choice(["--mine", "--mine", "--theirs", None, None]):
        return (*arguments, side), run(place, *arguments, side)
    result = run(place, *arguments, "--json")
    for _ in range(_MOST_ROUNDS):
        if not (work_copy := result.json.get("work_copy")):
            return arguments, result
        _settle_work_copy(place, Path(work_copy))
        result = run(place, *arguments, "--done", "--json")
    raise Fault("no way on", f"resolve still has a work copy after {_MOST_ROUNDS} rounds")


def _settle_work_copy(place, folder):
    place.note(f"settles {folder} by hand")
    for name, text in read_files(folder).items():
        path = folder / name
        if name.endswith(".skillpm-theirs") and not path.with_suffix("").exists():
            path.rename(path.with_suffix(""))
        elif name.endswith((".skillpm-theirs", ".skillpm-note")):
            path.unlink()
        else:
            path.write_text(place.world.marks.settle(text, newest=False))
