"""Makes a home that holds every stored format, and turns it into one JSON file and back."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.faults import RENAMES, failing
from tests.support.world import Executable, Repository, User, skill, write_files

SAMPLES = Path(__file__).parent
_URL = "https://git.example.invalid/skills"
_HOME = "@HOME@"
_NAMES = ("saved", "held", "off", "removed", "crashed")


def upstream_for(user):
    """The registry, whose path only git's config knows."""
    registry = Repository(user.home.with_name("registry"))
    write_files(user.home, {".gitconfig": f'[url "{registry.url}"]\ninsteadOf = {_URL}\n'})
    files = {f"skills/{name}/SKILL.md": skill(name) for name in _NAMES}
    registry.commit(
        files | {"skills/saved/run.sh": Executable("#!/bin/sh\n"), "skills/saved/dos.txt": "a\r\n"}, "v1.0.0"
    )
    return registry


def _live_in(user):
    registry = upstream_for(user)
    user.ok("registry", "add", _URL, "--name", "team")
    user.ok("install", "saved@^1", *_NAMES[1:])
    for name in _NAMES:
        user.write(f"{name}/SKILL.md", skill(name, l3="Mine."))
    user.write("saved/logo.bin", b"\0\1")
    user.ok("save", "saved")
    user.ok("fork", "saved", "forked")
    user.ok("disable", "off")
    registry.commit({"skills/held/SKILL.md": skill("held", l3="Theirs.", l15="New.")})
    user.fails(1, "update", "held")
    user.run("resolve", "held")

    write_files(user.home, {"Downloads/loose/SKILL.md": skill("loose")})
    user.enter(user.home / "project").ok("install", "-p", "../Downloads/loose")
    write_files(user.home, {"Downloads": None})

    user.cwd = user.home
    user.ok("remove", "removed", "--force")
    registry.commit({"skills/crashed/SKILL.md": skill("crashed", l15="New.")})
    assert user.run("update", "crashed", through=failing(RENAMES, 4, "signal=KILL")).exit_code < 0


def _text_of(path):
    if path.suffix != ".db":
        return path.read_bytes().decode()
    with closing(sqlite3.connect(path)) as database:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        return "\n".join([f"PRAGMA user_version = {version};", *database.iterdump()])


def record(version):
    with TemporaryDirectory() as scratch:
        _live_in(user := User(Path(scratch).resolve() / "home"))
        write_files(user.home, {".cache": None, ".gitconfig": None})
        files = {
            path.relative_to(user.home).as_posix(): {
                "executable": bool(path.stat().st_mode & 0o100),
                "lines": _text_of(path).replace(str(user.home), _HOME).splitlines(keepends=True),
            }
            for path in sorted(user.home.rglob("*"))
            if path.is_file()
        }
    with open(SAMPLES / f"{version}.json", "x") as sample:  # a released sample never changes
        print(json.dumps(files, indent=1), file=sample)


def unpack(sample, home):
    for name, file in json.loads(sample.read_bytes()).items():
        text = "".join(file["lines"]).replace(_HOME, str(home))
        if name.endswith(".db"):
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(home / name)) as database:
                database.executescript(text)
        else:
            write_files(home, {name: Executable(text) if file["executable"] else text})


if __name__ == "__main__":
    record(int(sys.argv[1]))
