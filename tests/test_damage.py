"""Damaged journals and databases, and files that cannot be moved: each is named, and there is a way on."""

import json
import os
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support.faults import RENAMES, failing, needs_strace
from tests.support.world import SKILLPM, files_in, skill, write_files
from tests.test_crashes import kills, rehearsals

# Permissions do not bind root, unless it gives up that power.
HUMBLE = ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner"] if os.geteuid() == 0 else []
STORE = ".local/share/skillpm/store"
PHASES = ("journal.json", "swapping.json", "swapped.json")


def paste_hint(user, result):
    """Run each command of the hint in a shell."""
    commands = re.findall(r"`((?:skillpm|mv|mkdir|ln|chmod) [^`]+)`", result.text.partition("hint:")[2])
    assert commands, result.text
    env = user.env | {"PATH": f"{os.path.dirname(SKILLPM)}{os.pathsep}{user.env['PATH']}"}
    for command in commands:
        subprocess.run(command, shell=True, check=True, cwd=user.cwd, env=env, capture_output=True)


def journals(user):
    return [path for phase in PHASES if (path := user.home / STORE / phase).exists()]


@pytest.fixture
def pending(installed, registry):
    """An edited skill with a local file, and an update waiting."""
    installed.write("pdf/SKILL.md", skill("pdf", l3="Mine."))
    installed.write("pdf/.env", "KEY=mine\n")
    registry.commit({"skills/pdf/SKILL.md": skill("pdf", l15="New.")})
    return installed


def assert_updated(user):
    assert user.read("pdf/SKILL.md") == skill("pdf", l3="Mine.", l15="New.")
    assert user.read("pdf/.env") == "KEY=mine\n"


def kill_with_the_skill_aside(user):
    for nth in rehearsals(user):
        assert user.run("update", through=failing(RENAMES, nth, "signal=KILL")).exit_code
        if not (user.skills / "pdf").exists():
            return


@pytest.mark.parametrize("phase", PHASES)
@pytest.mark.parametrize("text", ["", "[]", '{"version": 1, "token": "x", "steps": [[3]]}', "stages"])
def test_a_stray_damaged_journal_is_cleared(installed, phase, text):
    text = json.dumps({"version": 1, "token": "x", "stages": [str(installed.skills)]}) if text == "stages" else text
    write_files(installed.home / STORE, {phase: text})
    paste_hint(installed, installed.fails(2, "list", saying="unfinished"))
    installed.ok("verify")


@needs_strace
@pytest.mark.parametrize("which", [0, -1])
def test_either_file_of_a_journal_is_enough(pending, which):
    for _ in kills(pending, "update"):
        if found := journals(pending):
            found[which].write_text("")
            pending.ok("update")
            assert_updated(pending)


@needs_strace
def test_with_both_files_damaged_what_was_aside_is_kept(pending):
    kill_with_the_skill_aside(pending)
    for path in journals(pending):
        path.write_bytes(path.read_bytes()[:40])
    assert ".skillpm-" in pending.ok("sync").err
    (aside,) = pending.skills.parent.glob(".skillpm-*/*.old/.env")
    assert (aside.parent / "SKILL.md").read_text() == skill("pdf", l3="Mine.")
    pending.ok("verify")


@needs_strace
def test_a_local_file_that_was_made_again_after_a_crash_does_not_erase_the_first(pending):
    for _ in kills(pending, "update"):
        if (pending.skills / "pdf").exists() and not (pending.skills / "pdf/.env").exists():
            pending.write("pdf/.env", "KEY=second\n")
            pending.ok("sync")
            kept = {path.read_text() for path in pending.skills.parent.rglob(".env")}
            assert kept == {"KEY=mine\n", "KEY=second\n"}
            return
    pytest.fail("no kill came between the swap and the tidying")


@needs_strace
def test_a_change_that_cannot_be_finished_blocks_no_other_scope(tmp_path, pending, registry):
    kill_with_the_skill_aside(pending)
    skills = pending.skills
    skills.chmod(0o555)
    assert "Permission denied" in pending.run("sync", through=HUMBLE).err
    pending.enter(tmp_path / "project")
    for command in (["install", "-p", registry.url, "--all"], ["verify"], ["remove", "xlsx"]):
        assert pending.run(*command, through=HUMBLE).exit_code == 0
    skills.chmod(0o755)
    pending.ok("sync", "-g")
    pending.skills = skills
    assert_updated(pending)


@pytest.mark.parametrize("name", ["__pycache__", ".git"])
def test_read_only_litter_moves_along(pending, name):
    pending.write(f"pdf/{name}/a", "litter")
    (pending.skills / "pdf" / name).chmod(0o555)
    assert pending.run("update", through=HUMBLE).exit_code == 0
    assert_updated(pending)
    assert (pending.skills / "pdf" / name).stat().st_mode & 0o777 == 0o555
    assert list(pending.skills.parent.glob(".skillpm-*")) == []


@pytest.mark.skipif(not HUMBLE, reason="only root can make another user's files")
@pytest.mark.parametrize(
    ("name", "mode", "command"),
    [
        ("__pycache__", 0o755, ["update"]),
        ("__pycache__", 0o700, ["update"]),
        (".git", 0o755, ["update"]),
        ("__pycache__", 0o755, ["remove", "pdf", "--force"]),
    ],
)
def test_another_users_litter_is_left_out_of_sight(pending, name, mode, command):
    pending.write(f"pdf/{name}/a", "litter")
    os.chown(pending.skills / "pdf" / name, 12345, 12345)
    (pending.skills / "pdf" / name).chmod(mode)
    result = pending.run(*command, through=HUMBLE)
    assert result.exit_code == 0 and ".skillpm-" in result.err, result.text
    (left,) = pending.skills.parent.glob(".skillpm-*")
    assert sorted(path.rpartition("/")[2] for path in files_in(left)) == [".gitignore", "a"]
    assert journals(pending) == []
    assert pending.run("sync", through=HUMBLE).exit_code == 0


def test_a_read_only_skill_does_not_stop_the_others(pending, registry):
    registry.commit({"skills/xlsx/SKILL.md": skill("xlsx", l1="New.")})
    (pending.skills / "pdf").chmod(0o555)
    result = pending.run("update", through=HUMBLE)
    assert result.exit_code == 2 and "Permission denied" in result.err
    assert pending.read("xlsx/SKILL.md") == skill("xlsx", l1="New.")
    paste_hint(pending, result)
    assert pending.run("update", through=HUMBLE).exit_code == 0
    assert_updated(pending)


DAMAGE = {
    "garbage": lambda data: b"not a database" * 100,
    "cut short": lambda data: data[:20000],
    "overwritten pages": lambda data: data[:16384] + b"\xff" * (len(data) - 16384),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_store_is_named_and_kept(pending, damage):
    store = pending.home / STORE / "store.db"
    store.write_bytes(damaged := DAMAGE[damage](store.read_bytes()))
    paste_hint(pending, pending.fails(2, "update", saying=f"{store} is damaged"))
    pending.ok("update")
    assert_updated(pending)
    assert store.with_name("store.db.damaged").read_bytes() == damaged


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_named_and_cleaned(pending, damage):
    (cache,) = (pending.home / ".cache/skillpm").glob("*.db")
    cache.write_bytes(DAMAGE[damage](cache.read_bytes()))
    pending.fails(2, "update", "--dry-run", saying=f"{cache} is damaged")
    paste_hint(pending, pending.fails(2, "update", saying=f"{cache} is damaged"))
    pending.ok("update")
    assert_updated(pending)


def test_an_earlier_store_keeps_its_format_until_it_is_written(installed):
    def pragma(text, path=installed.home / STORE / "store.db"):
        with closing(sqlite3.connect(path)) as database:
            return database.execute(f"PRAGMA {text}").fetchone()

    pragma("user_version = 1")
    for command in ("history", "verify", "sync"):
        installed.ok(command)
    assert pragma("user_version") == (1,)
    installed.ok("remove", "pdf")
    assert pragma("user_version") == (2,)
    assert pragma("user_version", *(installed.home / ".cache/skillpm").glob("*.db")) == (1,)
    pragma("user_version = 3")
    installed.fails(2, "history", saying="newer skillpm")
