"""Hints for the commands and options that people type out of habit from other tools."""

_HABITS = {
    "check": "Use `skillpm outdated`, or `skillpm verify`",
    "find": "Use `skillpm search`",
    "init": "`skillpm new NAME` starts a skill, and `skillpm install -p` a project",
    "i": "Use `skillpm install`",
    "rm": "Use `skillpm remove`",
    "upgrade": "Use `skillpm update`",
    "status": "Use `skillpm list`",
    "help": "Use `skillpm --help`",
    "-y": "Leave it out: skillpm asks for no confirmation, and `skillpm undo` takes a change back",
    "--list": "Without `--skill` or `--all`, `install` lists a source's skills",
    "--copy": "Leave it out: every agent gets a real copy",
}
_HABITS["--yes"] = _HABITS["-y"]


def habit_hint(arguments: list[str]) -> str | None:
    words = [*arguments[:1], *(argument for argument in arguments if argument.startswith("-"))]
    return next(filter(None, map(_HABITS.get, words)), None)
