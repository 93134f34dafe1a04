"""Prints what a merge did that the user should look at."""

from skillpm.cli.output import say
from skillpm.cli.render.view import View
from skillpm.engine.outcome import Outcome


def place(path: str, line: int | None) -> str:
    return f"{path}:{line}" if line else path


def show_merge(skill: Outcome, view: View, *, dry_run: bool) -> None:
    for note in skill.merge_notes:
        say((f"  {place(note.path, note.line)}: ", "dim"), note.message)
    for path, line, side, text in skill.dropped:
        whose = "your" if side == "mine" else "upstream's"
        what = "version of the file" if text is None else "text:" if text.strip() else "deletion"
        say((f"  {place(path, line)}: ", "dim"), f"{'would drop' if dry_run else 'dropped'} {whose} {what}")
        for dropped in text.splitlines() if text and text.strip() else ():
            say((f"    {dropped}", "red"))
    if not dry_run and any(dropped.side == "mine" for dropped in skill.dropped):
        say(f"  {view.scope.command('undo')} brings your text back")
