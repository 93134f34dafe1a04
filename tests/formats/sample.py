"""Turns a home into one JSON file and back."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.formats import crash, teamwork
from tests.support.world import Executable, User, write_files

_SAMPLES = Path(__file__).parent
_HOME = "@HOME@"
# Each story is a module whose `live_in` fills a home. Its samples are named by the format version and this ending.
_ENDINGS = {crash: ".json", teamwork: "-teamwork.json"}


def samples_of(story):
    return sorted(path for path in _SAMPLES.iterdir() if path.name.removesuffix(_ENDINGS[story]).isdigit())


def _text_of(path):
    if path.suffix != ".db":
        return path.read_bytes().decode()
    with closing(sqlite3.connect(path)) as database:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        return "\n".join([f"PRAGMA user_version = {version};", *database.iterdump()])


def record(story, destination):
    with TemporaryDirectory() as scratch:
        story.live_in(user := User(Path(scratch).resolve() / "home"))
        write_files(user.home, {".cache": None, ".gitconfig": None})
        files = {
            path.relative_to(user.home).as_posix(): {
                "executable": bool(path.stat().st_mode & 0o100),
                "lines": _text_of(path).replace(str(user.home), _HOME).splitlines(keepends=True),
            }
            for path in sorted(user.home.rglob("*"))
            if path.is_file()
        }
    with open(destination, "x") as sample:  # a released sample never changes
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
    for story, ending in _ENDINGS.items():
        if not (destination := _SAMPLES / f"{int(sys.argv[1])}{ending}").exists():
            record(story, destination)
