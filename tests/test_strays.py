"""Skills that lie in an agent's folder although the lockfile does not list them there."""

import json

import pytest

from tests.support.scenes import IGNORED, assert_kept_or_dropped_openly, assert_reproducible
from tests.support.world import git, skill, write_files


@pytest.mark.parametrize(
    ("scope", "where", "folder"),
    [
        ("-p", ["-a", "windsurf"], ".windsurf/skills"),
        ("-p", ["--dir", "tools/skills"], "tools/skills"),
        ("-g", ["-a", "claude-code"], ".claude/skills"),
    ],
    ids=["agent", "dir", "global"],
)
def test_strict_verify_fails_on_a_tampered_copy_whose_folder_left_the_lockfile(user, registry, scope, where, folder):
    if scope == "-p":
        user.enter(user.home / "project")
    user.ok("install", scope, registry.url, "-s", "pdf")
    in_one_folder = user.lockfile.read_bytes()
    user.ok("install", registry.url, "-s", "pdf", *where)
    user.lockfile.write_bytes(in_one_folder)
    write_files(user.cwd, {f"{folder}/pdf/notes.md": "tampered\n"})

    user.fails(1, "verify", "--strict", saying=f"{folder}/pdf")


@pytest.mark.parametrize("folder", [".windsurf/skills", ".roo/skills/group", ".posit/assistant/skills"])
def test_verify_finds_an_extra_skill_in_any_agents_dot_folder(user, project, folder):
    write_files(user.cwd, {f"{folder}/extra/SKILL.md": skill("extra")})
    user.fails(1, "verify", "--strict", saying=f"{folder}/extra")
    assert user.ok("verify", "--json").json["unlisted"] == [f"{folder}/extra"]


def test_a_projects_own_sources_are_not_extra_skills(user, project):
    write_files(user.cwd, {f"{folder}/own/SKILL.md": skill("own") for folder in ("skills", "data/skills")})
    user.ok("verify", "--strict")


@pytest.mark.parametrize("scope", ["-p", "-g"])
def test_verify_does_not_count_a_disabled_skill_as_checked(user, registry, scope):
    if scope == "-p":
        user.enter(user.home / "project")
    user.ok("install", scope, registry.url, "--all")
    user.ok("disable", "pdf")
    assert user.ok("verify", "--json").json["files"] == 1
    user.ok("disable", "xlsx")
    user.fails(2, "verify")
    user.fails(2, "verify", "--strict")


@pytest.mark.parametrize("version", ["", "version: 2.0.0\n"], ids=["no-version", "version"])
@pytest.mark.parametrize("scope", ["-p", "-g"])
def test_list_all_shows_an_unmanaged_namesake_of_a_managed_skill(user, registry, scope, version):
    if scope == "-p":
        user.enter(user.home / "project")
    user.ok("install", scope, registry.url, "-s", "pdf")
    write_files(user.cwd, {".claude/skills/pdf/SKILL.md": skill("pdf", version)})

    rows = user.ok("list", "--all", "--json").json["skills"]

    assert sorted((row["name"], row["state"]) for row in rows) == [("pdf", "clean"), ("pdf", "unmanaged")]
    assert "unmanaged" in user.ok("list", "--all").out


@pytest.fixture
def forker(user, project):
    """Has forked a hand-written skill since the last commit, and deleted the original."""
    project.commit(IGNORED)
    user.write("hand/SKILL.md", skill("hand", l3="Only here."))
    user.ok("fork", "hand", "mine")
    user.write("hand", None)
    return user


def test_sync_keeps_the_only_copy_of_a_fork_and_adopt_locks_it_again(forker):
    git(forker.cwd, "checkout", "skillpm.lock")
    forker.run("sync")
    assert "Only here." in forker.read("mine/SKILL.md")
    forker.ok("adopt", "mine")
    assert_reproducible(forker)


@pytest.mark.parametrize("command", ["sync", "remove mine --force"])
def test_the_only_copy_of_a_fork_is_not_lost_when_its_patch_is_gone_too(forker, command):
    git(forker.cwd, "checkout", "skillpm.lock")
    git(forker.cwd, "clean", "-fd")
    assert_kept_or_dropped_openly(forker, forker.run(*command.split()), "mine/SKILL.md", "Only here.")


def test_undo_does_not_lose_the_only_copy_of_a_fork(forker):
    assert_kept_or_dropped_openly(forker, forker.run("undo"), "mine/SKILL.md", "Only here.")


def test_sync_does_not_lose_the_only_copy_of_a_skill_from_a_deleted_folder(user, project):
    project.commit(IGNORED)
    write_files(user.home, {"Downloads/loose/SKILL.md": skill("loose", l3="Only here.")})
    user.ok("install", user.home / "Downloads/loose")
    write_files(user.home, {"Downloads": None})
    git(user.cwd, "checkout", "skillpm.lock")
    assert_kept_or_dropped_openly(user, user.run("sync"), "loose/SKILL.md", "Only here.")


@pytest.mark.parametrize("lost", ["lockfile", "entry"])
def test_adopt_locks_a_copy_again_with_its_saved_edit(user, project, registry, lost):
    user.write("pdf/SKILL.md", skill("pdf", l3="Saved."))
    user.ok("save")
    user.write("pdf/SKILL.md", skill("pdf", l3="Saved.", l9="Unsaved."))
    lockfile = json.loads(user.lockfile.read_bytes())
    pinned = lockfile["skills"].pop("pdf")["commit"]
    write_files(user.cwd, {"skillpm.lock": json.dumps(lockfile) if lost == "entry" else None})
    registry.commit({"skills/pdf/notes.md": "newer\n"})

    user.ok("adopt", "-p", "pdf", *["xlsx"] * (lost == "lockfile"))

    assert user.locked["pdf"]["commit"] == pinned and "Unsaved." in user.read("pdf/SKILL.md")
    user.ok("restore", "pdf")
    assert user.read("pdf/SKILL.md") == skill("pdf", l3="Saved.")
    assert_reproducible(user)
