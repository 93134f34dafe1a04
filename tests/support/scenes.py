"""What teammates do with git, and the checks that many tests end with."""

import re
import shlex
import shutil
from pathlib import Path
from tempfile import mkdtemp

from tests.support.world import User, files_in, git, write_files

IGNORED = {".gitignore": ".agents/\n"}


def commit(user):
    git(user.cwd, "add", "-A")
    git(user.cwd, "commit", "-q", "--allow-empty", "-m", "change")


def pull(user, other):
    """Merges the other's commits. A conflict is left in the files, as git leaves it."""
    git(user.cwd, "fetch", "-q", other.cwd, "main")
    git(user.cwd, "merge", "--no-edit", "FETCH_HEAD", check=False)


def skill_files(user):
    """The installed files without their receipts."""
    return {path: file for path, file in files_in(user.skills).items() if not path.startswith(".skillpm/")}


def newcomer(user):
    """Someone with an empty home, who has only the lockfile and the patches of the user's project."""
    root = Path(mkdtemp(dir=user.home.parent))
    fresh = User(root / "home").enter(root / "project")
    shutil.copy(user.lockfile, fresh.lockfile)
    if (user.cwd / "skillpm-patches").exists():
        shutil.copytree(user.cwd / "skillpm-patches", fresh.cwd / "skillpm-patches")
    if (user.home / ".gitconfig").exists():
        shutil.copy(user.home / ".gitconfig", fresh.home)
    return fresh


def assert_reproducible(user):
    """The project verifies, and its lockfile gives the same bytes on another machine."""
    user.ok("verify", "--strict")
    fresh = newcomer(user)
    fresh.ok("sync")
    assert skill_files(fresh) == skill_files(user)


def holds(user, path, text):
    return (user.skills / path).exists() and text in user.read(path)


def assert_dropped_openly(user, result, path, text):
    """The command that gave `result` took `text` away, said so, and left it in history for good."""
    assert not holds(user, path, text)
    assert re.search(r"\b(edits?|undo|history)\b", result.text), result.text
    assert user.ok("history", "--json").json["changes"][0]["holds_edits"]
    user.ok("undo")
    assert holds(user, path, text)


def assert_kept_or_dropped_openly(user, result, path, text):
    if not holds(user, path, text):
        assert_dropped_openly(user, result, path, text)


def hinted_commands(result, **placeholders):
    """The arguments of each `skillpm ...` in the output, with a value for each placeholder in capitals."""
    commands = []
    for line in re.findall(r"`skillpm ([^`]+)`", result.text):
        as_a_shell_reads_it = shlex.shlex(line, posix=True, punctuation_chars=True)
        as_a_shell_reads_it.whitespace_split = True
        assert list(as_a_shell_reads_it) == shlex.split(line), f"A shell would act on the punctuation in: {line}"
        commands.append([str(placeholders.get(word, word)) for word in shlex.split(line)])
    return commands


def follow_each_hint(user, result, **placeholders):
    """Runs each hinted command from the same starting state, and yields its arguments once it has succeeded."""
    # A hint names `undo` as the way back from another command, not as a way on.
    commands = [words for words in hinted_commands(result, **placeholders) if words != ["undo"]]
    assert commands, result.text
    backup = Path(mkdtemp(dir=user.home.parent))
    folders = {folder: backup / str(number) for number, folder in enumerate({user.home, user.cwd})}
    for folder, copy in folders.items():
        shutil.copytree(folder, copy, symlinks=True)
    for words in commands:
        for folder, copy in folders.items():
            shutil.rmtree(folder)
            shutil.copytree(copy, folder, symlinks=True)
        user.ok(*words)
        yield words


def finish_work_copy(user, name, files):
    """Opens a work copy, writes `files` into it and gives the result of `resolve --done`."""
    write_files(Path(user.ok("resolve", name, "--json").json["work_copy"]), files)
    return user.run("resolve", name, "--done")
