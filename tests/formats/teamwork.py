"""A home with held-back global skills and five projects, two of them in states that only version 1 could reach."""

import shlex
from typing import NamedTuple

from tests.support.scenes import IGNORED, commit, finish_work_copy, pull
from tests.support.world import Executable, Repository, User, git, skill, write_files

_URL = "https://git.example.invalid/team"
_HELD = ("waiting", "first-round", "second-round")
_NAMES = ("saved", "plain", "off", "linking", "versioned", *_HELD)


def text_of(name, release, **lines):
    """The SKILL.md in that release of the registry, with the user's `lines`. Each release changes lines 9 and 15."""
    upstream = {"l9": f"Release {release}.", "l15": f"Also release {release}."}
    if name == "linking":
        upstream["l1"] = "See [the rules](../rules/a.md)."
    # Blank lines keep the sample small.
    blank = {f"l{number}": "" for number in range(2, 21, 2)}
    return skill(name, "version: 1.0.0\n" * (name == "versioned"), **blank | upstream | lines)


def renamed(release, **lines):
    """The skill that is called `old` in the first release, and `new` after it."""
    return text_of("old", release, **lines).replace("name: old", "name: new")


def publish(user, release):
    """Brings the registry to that release. Its commits have fixed dates, so they are the same on every machine."""
    registry = Repository(user.home.with_name("registry"))
    write_files(user.home, {".gitconfig": f'[url "{registry.url}"]\ninsteadOf = {_URL}\n'})
    parent = ""
    for number in range(1, release + 1):
        files = {f"{name}/SKILL.md": text_of(name, number) for name in _NAMES}
        files |= {"old/SKILL.md": text_of("old", 1)} if number == 1 else {"new/SKILL.md": renamed(number)}
        files |= {"saved/run.sh": "#!/bin/sh\n", "saved/logo.bin": b"\0\1", "saved/unwanted.md": "Unwanted.\n"}
        write_files(registry.path, {"skills": None})
        write_files(registry.path / "skills", files | {"rules/a.md": "third\n" if number == 3 else "first\n"})
        registry.git("add", "-A")
        person = f"test <test@example.invalid> {1_700_000_000 + number} +0000"
        text = f"tree {registry.git('write-tree')}\n{parent}author {person}\ncommitter {person}\n\nRelease\n"
        head = registry.git("hash-object", "-w", "-t", "commit", "--stdin", input=text.encode())
        parent = f"parent {head}\n"
    registry.git("update-ref", "refs/heads/main", head)


class Step(NamedTuple):
    command: str
    result: dict  # every SKILL.md in the project afterwards
    typed: dict = {}  # what the user wrote just before
    release: int = 2


def skill_texts(user):
    return {path.relative_to(user.cwd).as_posix(): path.read_text() for path in user.cwd.rglob("SKILL.md")}


_PLAIN, _FORK, _OFF = (f".agents/skills/{name}/SKILL.md" for name in ("plain", "forked", "off"))
_SAVED = {_PLAIN: text_of("plain", 1, l3="Mine.")}
_MERGED = {_PLAIN: text_of("plain", 2, l3="Mine.")}
_RESOLVED = {_PLAIN: text_of("plain", 3, l3="Mine.")}
_COPIED = {_OFF: text_of("off", 2, l3="Mine.")}
HISTORY = [
    Step(f"install -p {_URL} -s plain", {_PLAIN: text_of("plain", 1)}, release=1),
    Step("save", _SAVED, typed=_SAVED, release=1),
    Step("update", _MERGED),
    Step("fork plain forked", _MERGED | {_FORK: _MERGED[_PLAIN].replace("name: plain", "name: forked")}),
    Step("remove forked --force", _MERGED),
    Step("disable plain", {}),
    Step("enable plain", _MERGED),
    Step(f"install {_URL} -s plain -a claude-code", _MERGED | {".claude/skills/plain/SKILL.md": _MERGED[_PLAIN]}),
    Step("undo", _MERGED),
    Step("restore plain", _MERGED, typed={_PLAIN: text_of("plain", 2, l3="Dropped.")}),
    Step("resolve plain --theirs", _RESOLVED, typed={_PLAIN: text_of("plain", 2, l3="Mine.", l15="Lost.")}, release=3),
    Step("restore plain --upstream", {_PLAIN: text_of("plain", 3)}, release=3),
    Step("remove plain", {}),
    Step(f"adopt off --from {_URL}", _COPIED, typed=_COPIED),
]


def _make_history(user):
    for step in HISTORY:
        publish(user, step.release)
        write_files(user.cwd, step.typed)
        if step.command.startswith("resolve"):
            user.fails(1, "update")
        user.ok(*shlex.split(step.command))
        assert skill_texts(user) == step.result, step.command


def _install(user, *names):
    publish(user, 1)
    user.ok("install", "-g" if user.cwd == user.home else "-p", _URL, *(f"--skill={name}" for name in names))


def _hold_back(user):
    _install(user, *_HELD)
    for name in _HELD:
        user.write(f"{name}/SKILL.md", text_of(name, 1, l15="Mine."))
    user.ok("save", "first-round", "second-round")
    user.edit("second-round/SKILL.md", "Release 1.", "Unsaved.")
    publish(user, 2)
    user.fails(1, "update")
    finish_work_copy(user, "second-round", {"SKILL.md": text_of("second-round", 2, l15="Both.")})
    for name, lines in {"first-round": {}, "second-round": {"l9": "Both, unsaved."}}.items():
        work = user.cwd / user.ok("resolve", name, "--json").json["work_copy"]
        assert "<<<<<<<" in (work / "SKILL.md").read_text()
        write_files(work, {"SKILL.md": text_of(name, 2, l15="Both.", **lines)})


def _customize(user):
    _install(user, "saved", "off", "linking")
    user.ok("install", _URL, "-s", "plain", "--as", "alias")
    edits = {f"{name}/SKILL.md": text_of(name, 1, l3="Mine.") for name in ("saved", "off")}
    edits |= {"saved/run.sh": Executable("#!/bin/sh\n"), "saved/logo.bin": b"\0\2", "saved/unwanted.md": None}
    write_files(user.skills, edits | {"rules/mine.md": "Mine.\n", "hand/SKILL.md": text_of("hand", 1)})
    user.ok("save")
    user.ok("fork", "hand", "mine")
    user.write("hand", None)
    user.ok("disable", "off")


def _pull_an_update(user, name, mine, *, saved):
    _install(user, name)
    Repository(user.cwd).commit(IGNORED)
    clone = user.home.with_name(f"{user.cwd.name}-clone")
    git(user.cwd, "clone", "-q", ".", clone)
    mate = User(user.home.with_name("teammate")).enter(clone)
    publish(mate, 2)
    mate.ok("update")
    commit(mate)
    user.write(f"{name}/SKILL.md", mine)
    if saved:
        user.ok("save")
        commit(user)
    pull(user, mate)
    write_files(user.cwd, {".git": None})


def _be_held_by_sync(user):
    _pull_an_update(user, "plain", text_of("plain", 1, l15="Mine."), saved=False)
    user.fails(1, "sync")


def _merge_a_save_with_an_update(user):
    """In version 1 the lockfile then has the new base and the old result, and the copy lacks upstream's change."""
    _pull_an_update(user, "versioned", text_of("versioned", 1, l3="Mine."), saved=True)
    user.ok("sync")


def _install_under_both_names(user):
    """In version 1 both folders are then there."""
    _install(user, "old")
    user.write("old/SKILL.md", text_of("old", 1, l3="Mine."))
    user.ok("save")
    publish(user, 2)
    user.ok("update")
    user.ok("install", _URL, "-s", "new")


def live_in(user):
    _hold_back(user)
    _make_history(user.enter(user.home / "past"))
    projects = {
        "team": _customize,
        "pulled": _be_held_by_sync,
        "merged": _merge_a_save_with_an_update,
        "doubled": _install_under_both_names,
    }
    for name, work_in in projects.items():
        work_in(user.enter(user.home / name))
        user.ok("history", "--forget-before", 100)  # keeps the sample small
