"""Projects under git: clones, pulls, branches, and skills either committed or ignored."""

import json
import re

import pytest

from tests.support.world import Link, files_in, git, skill, write_files

IGNORED = {".gitignore": ".agents/\n"}


def test_the_lockfile_holds_nothing_particular_to_a_machine(user, project, tmp_path):
    write_files(tmp_path, {"outside/mine/SKILL.md": skill("mine"), "project/local/own/SKILL.md": skill("own")})
    user.ok("install", tmp_path / "outside/mine", "./local/own", "pdf-tools")
    assert str(tmp_path).encode() not in b"".join(
        data for path, (data, _) in files_in(project.path).items() if ".git/" not in path
    )
    assert list(user.locked) == sorted(user.locked) and user.locked["own"]["source"] == "local::./local/own"


@pytest.mark.parametrize("committer", ["false", "input"])
@pytest.mark.parametrize("cloner", ["false", "true"])
def test_committed_skills_verify_offline_whatever_git_does_to_line_ends(
    user, project, registry, server, teammate, committer, cloner
):
    registry.commit({"skills/pdf/dos.txt": "a\r\nb\r\n", "skills/pdf/mixed.txt": "a\r\nb\n"})
    user.ok("update")
    user.write("pdf/dos.txt", "a\r\nb\r\nc\r\n")
    user.ok("save")
    project.git("config", "core.autocrlf", committer)
    project.commit()
    mate = teammate(project, "-c", f"core.autocrlf={cloner}")
    server.requests.clear()

    mate.ok("verify", "-p")
    assert list(mate.home.iterdir()) == [] and server.requests == []
    mate.ok("sync", "--offline")
    assert git(mate.cwd, "status", "--porcelain") == ""
    mate.write("pdf", None)
    mate.ok("sync")
    assert files_in(mate.skills / "pdf") == files_in(user.skills / "pdf")


@pytest.mark.parametrize("protocol_2", [True, False])
def test_sync_restores_the_locked_bytes_although_upstream_moved_on(
    user, project, registry, server, teammate, protocol_2
):
    project.commit(IGNORED)
    registry.commit({"skills/pdf/notes.md": "newer\n"})
    registry.commit({"skills/xlsx": None})
    server.protocol_2 = protocol_2
    mate = teammate(project)
    mate.ok("sync")
    assert files_in(mate.skills) == files_in(user.skills) and mate.locked == user.locked


def test_sync_after_a_force_push_takes_the_same_bytes_and_nothing_else(project, registry, teammate):
    project.commit(IGNORED)
    registry.force_push({"skills/pdf/notes.md": "rewritten\n"})
    mate = teammate(project)
    mate.fails(1, "sync", saying="Cannot get the locked `pdf`")
    assert mate.installed == ["xlsx"]


def test_a_teammates_newer_lockfile_updates_merges_holds_back_and_removes(user, project, registry, teammate):
    registry.commit({f"skills/{name}/SKILL.md": skill(name) for name in ("clash", "dropped", "kept")})
    user.ok("install", registry.url, "--all")
    project.commit(IGNORED)
    mate = teammate(project)
    mate.ok("sync")
    for name in ("pdf", "kept"):
        mate.write(f"{name}/SKILL.md", skill(name, l3="Mine."))
    mate.write("clash/SKILL.md", skill("clash", l15="Mine."))
    registry.commit({f"skills/{name}/SKILL.md": skill(name, l15="New.") for name in ("pdf", "xlsx", "clash")})
    user.ok("update")
    user.ok("remove", "dropped", "kept")
    project.commit()
    git(mate.cwd, "pull", "-q")
    assert mate.states()["xlsx"] == "out-of-sync"
    mate.fails(1, "save", "pdf", saying="skillpm sync")

    mate.fails(1, "sync")

    assert mate.read("pdf/SKILL.md") == skill("pdf", l3="Mine.", l15="New.")
    assert mate.states() == {"clash": "held-back", "pdf": "edited", "xlsx": "clean"}
    assert mate.installed == ["clash", "kept", "pdf", "xlsx"]
    mate.ok("resolve", "clash", "--theirs")
    mate.ok("remove", "kept", "--force")
    mate.ok("sync")
    assert mate.locked == user.locked and mate.read("clash/SKILL.md") == skill("clash", l15="New.")


def test_an_older_branch_with_committed_skills_is_not_an_edit(user, project, registry):
    old = project.commit()
    registry.commit({"skills/pdf/SKILL.md": skill("pdf", l15="New.")})
    user.ok("update")
    project.commit()
    project.git("checkout", "-q", old)
    user.ok("verify")
    user.write("pdf/SKILL.md", skill("pdf", l3="Mine."))
    user.ok("update")
    assert user.read("pdf/SKILL.md") == skill("pdf", l3="Mine.", l15="New.")


def test_content_that_does_not_match_the_locked_hash_is_refused(user, project, teammate):
    user.lockfile.write_text(re.sub(r'("notes.md": "sha256:)\w{8}', r"\g<1>00000000", user.lockfile.read_text()))
    project.commit(IGNORED)
    mate = teammate(project)
    mate.fails(1, "sync", saying="does not match the locked hash (`notes.md`)")
    assert mate.installed == ["xlsx"]


def test_sync_takes_over_an_unrecorded_folder_only_if_it_matches(user, project):
    user.write(".skillpm", None)
    user.write("pdf/notes.md", "mine\n")
    user.fails(1, "sync", saying="no record of")
    assert user.read("pdf/notes.md") == "mine\n" and list(files_in(user.skills / ".skillpm")) == ["xlsx.json"]


def test_sources_that_cannot_be_fetched_again_travel_with_the_project(user, project, teammate, tmp_path):
    write_files(tmp_path, {"mine/SKILL.md": skill("mine"), "mine/a b.bin": bytes(range(256)), "mine/empty": ""})
    user.ok("install", tmp_path / "mine", "pdf-tools")
    project.commit(IGNORED)
    mate = teammate(project, "-c", "core.autocrlf=true")
    write_files(tmp_path, {"mine/SKILL.md": skill("mine", l1="New.")})
    mate.ok("sync")
    assert files_in(mate.skills) == files_in(user.skills)
    assert "not on this machine" in mate.ok("update").out
    assert "Updated mine" in user.ok("update").out


def test_install_warns_when_gitignore_would_drop_part_of_a_skill(user, project):
    write_files(project.path, {".gitignore": "scripts/\n"})
    assert "would drop part of `pdf-tools`" in user.ok("install", "pdf-tools").err
    write_files(project.path, IGNORED)
    assert user.ok("install", "review-checklist").err == ""


@pytest.mark.parametrize("index", [True, False])
def test_sync_repairs_a_lockfile_in_which_two_branches_added_different_skills(user, project, registry, index):
    registry.commit({f"skills/{name}/SKILL.md": skill(name) for name in ("y", "z")})
    project.commit()
    for branch in ("y", "z"):
        project.git("checkout", "-q", "-b", branch, "main")
        user.ok("install", registry.url, "-s", branch)
        project.commit()
    project.git("merge", "y", check=False)
    if not index:
        project.commit()
    user.fails(2, "verify", saying="conflict markers")
    user.ok("sync")
    assert list(user.locked) == ["pdf", "xlsx", "y", "z"]
    user.ok("verify")


@pytest.mark.parametrize("ignore", [IGNORED, {}])
@pytest.mark.parametrize("theirs", ["save", "update"])
def test_sync_merges_what_two_teammates_did_to_one_skill(user, project, registry, teammate, theirs, ignore):
    project.commit(ignore)
    mate = teammate(project)
    mate.ok("sync")
    mate.write("pdf/SKILL.md", skill("pdf", l3="Mine."))
    mate.ok("save")
    git(mate.cwd, "add", "-A")
    git(mate.cwd, "commit", "-qm", "mine")
    write_files(
        user.skills if theirs == "save" else registry.path / "skills", {"pdf/SKILL.md": skill("pdf", l15="New.")}
    )
    registry.commit()
    user.ok(theirs)
    project.commit()
    git(mate.cwd, "pull", "--no-rebase", check=False)
    mate.fails(2, "verify", saying="conflict markers")

    mate.ok("sync")

    mate.ok("verify")
    write_files(mate.home, {".local": None})
    mate.write("pdf", None)
    mate.ok("sync")
    assert mate.read("pdf/SKILL.md") == skill("pdf", l3="Mine.", l15="New.")


def test_sync_takes_the_later_commit_where_both_branches_updated_one_skill(user, project, registry):
    project.commit(IGNORED)
    for branch in ("a", "b"):
        project.git("checkout", "-q", "-b", branch, "main")
        registry.commit({"skills/pdf/notes.md": branch})
        user.ok("update")
        project.commit()
    project.git("merge", "a", check=False)
    user.ok("sync")
    user.ok("verify")
    assert user.read("pdf/notes.md") == "b"


@pytest.mark.parametrize(("into", "merged"), [("a", "b"), ("b", "a")])
@pytest.mark.parametrize("edits_what_changes_next", [False, True])
def test_an_edit_that_one_branch_withdrew_gives_way_to_the_later_version(
    user, project, registry, into, merged, edits_what_changes_next
):
    user.write("pdf/SKILL.md", skill("pdf", l3="Mine."))
    user.ok("save")
    project.commit(IGNORED)
    for branch, side, lines in (("a", "--theirs", {"l3": "Older."}), ("b", "--mine", {"l3": "Newer.", "l9": "New."})):
        project.git("checkout", "-q", "-b", branch, "main")
        user.ok("sync")
        registry.commit({"skills/pdf/SKILL.md": skill("pdf", **lines)})
        user.ok("resolve", side)
        if branch == "a" and edits_what_changes_next:
            user.write("pdf/SKILL.md", skill("pdf", l3="Older.", l9="Ours."))
            user.ok("save")
        project.commit()
    project.git("checkout", "-q", into)
    user.ok("sync")
    project.git("merge", merged, check=False)
    if edits_what_changes_next:
        user.fails(1, "sync", saying="both changed line 13")
        user.ok("resolve", "--mine")
    user.ok("sync")
    assert user.read("pdf/SKILL.md") == skill("pdf", l3="Newer.", l9="Ours." if edits_what_changes_next else "New.")


@pytest.mark.parametrize("folder", ["../outside", "{outside}", "~", ".git/hooks", "link"])
def test_a_cloned_lockfile_cannot_write_outside_the_project(user, project, tmp_path, folder):
    outside = tmp_path / "outside"
    outside.mkdir()
    write_files(project.path, {"link": Link(outside)})
    user.lockfile.write_text(user.lockfile.read_text().replace(".agents/skills", folder.format(outside=outside)))
    result = user.run("sync")
    assert folder == "~" or "not a folder inside the project" in result.err
    assert (
        files_in(outside) == {} and not (user.home / "pdf").exists() and not (project.path / ".git/hooks/pdf").exists()
    )


def test_install_warns_when_the_skills_own_gitignore_would_drop_part_of_it(user, project, registry):
    registry.commit({"skills/data/SKILL.md": skill("data"), "skills/data/sample.csv": "1\n"})
    registry.commit({"skills/data/.gitignore": "*.csv\n"})
    assert "data/sample.csv" in user.ok("install", registry.url, "-s", "data").err


def test_save_warns_when_git_ignores_the_saved_edit(
    user,
    project,
):
    project.commit({".gitignore": "*.patch\n"})
    user.write("pdf/notes.md", "mine\n")
    assert "git ignores skillpm-patches/pdf.edit.patch" in user.ok("save").err


@pytest.mark.parametrize("autocrlf", ["false", "true"])
def test_a_synced_clone_still_merges_after_a_force_push(project, registry, teammate, autocrlf):
    project.commit()
    mate = teammate(project, "-c", f"core.autocrlf={autocrlf}")
    mate.ok("sync")
    mate.edit("pdf/SKILL.md", "Step 3 of pdf.", "Mine.")
    registry.force_push({"skills/pdf/SKILL.md": skill("pdf", l15="New.")})
    mate.ok("update")
    assert "New." in mate.read("pdf/SKILL.md")


def test_update_of_a_project_folder_changes_no_byte_in_an_autocrlf_clone(user, project, teammate):
    write_files(project.path, {"local/own/SKILL.md": skill("own")})
    user.ok("install", "./local/own")
    project.commit(IGNORED)
    mate = teammate(project, "-c", "core.autocrlf=true")
    mate.ok("sync")
    result = mate.ok("update")
    assert mate.locked == user.locked, result.text


def test_a_cloned_lockfile_stages_inside_the_project(user, project, tmp_path):
    user.lockfile.write_text(user.lockfile.read_text().replace(".agents/skills", "."))
    before = tmp_path.stat().st_mtime_ns
    user.fails(2, "sync", saying="own root")
    assert tmp_path.stat().st_mtime_ns == before


def test_sync_keeps_an_uncommitted_saved_edit_of_a_skill_that_left_the_lockfile(user, project, registry):
    user.ok("remove", "pdf")
    project.commit(IGNORED)
    user.ok("install", registry.url, "-s", "pdf")
    user.write("pdf/notes.md", "mine\n")
    user.ok("save")
    project.git("checkout", "skillpm.lock")
    result = user.run("sync")
    assert "pdf" in user.installed, result.text


def test_a_committed_saved_edit_still_merges_in_a_clone_after_a_force_push(user, project, registry, teammate):
    user.write("pdf/SKILL.md", skill("pdf", l3="Mine."))
    user.ok("save")
    project.commit()
    mate = teammate(project)
    mate.ok("sync")
    registry.force_push({"skills/pdf/SKILL.md": skill("pdf", l15="New.")})
    mate.ok("update")
    assert "New." in mate.read("pdf/SKILL.md")
    assert mate.read("pdf/SKILL.md") == skill("pdf", l3="Mine.", l15="New.")


def test_history_holds_a_saved_edit_that_sync_replaced_by_an_older_one(user, project):
    user.write("pdf/notes.md", "one\n")
    user.ok("save")
    project.commit(IGNORED)
    user.write("pdf/notes.md", "two, never committed\n")
    user.ok("save")
    project.git("checkout", ".")
    user.ok("sync")
    assert user.read("pdf/notes.md") == "one\n"
    assert any(change["holds_edits"] for change in user.ok("history", "--json").json["changes"])


@pytest.mark.parametrize(
    "fields",
    [
        {"folders": ["a\0b"]},
        {"folders": ["\ud800"]},
        {"source": "local::a\0b"},
        {"source": "http://[127.0.0.1/x"},
        {"source": "http://127.0.0.1:99999/x"},
        {"source": "git::./missing"},
        {"asked": "\ud800"},
        {"title": "\ud800"},
        {"changes": {"notes.md": "sha256:" + "0" * 64}},
    ],
    ids=ascii,
)
def test_an_odd_lockfile_is_no_traceback(user, project, teammate, fields):
    document = json.loads(user.lockfile.read_bytes())
    document["skills"]["pdf"] |= fields
    user.lockfile.write_text(json.dumps(document))
    project.commit(IGNORED)
    mate = teammate(project)
    for command in ("verify", "sync", "update"):
        assert mate.run(command).exit_code in (0, 1, 2)


def test_an_offline_update_never_goes_back_behind_a_teammates(user, project, registry, teammate):
    project.commit()
    other = teammate(project)
    registry.commit({"skills/pdf/SKILL.md": skill("pdf", l15="New.")})
    other.ok("update")
    git(other.cwd, "commit", "-qam", "update")
    project.git("pull", "-q", other.cwd, "main")
    user.fails(2, "update", "--offline", saying="not in the cache")
    assert user.read("pdf/SKILL.md") == skill("pdf", l15="New.")


@pytest.fixture
def overtaken(user, project, teammate):
    """Gives a teammate who has edited Claude Code's copy, and then pulled what `user` did."""

    def pull_after(*command):
        user.ok("install", "pdf", "-a", "claude-code")
        project.commit({".gitignore": ".agents/\n.claude/\n"})
        (other := teammate(project)).ok("sync")
        other.skills = other.cwd / ".claude/skills"
        other.write("pdf/SKILL.md", skill("pdf", l3="Mine."))
        user.ok(*command)
        project.commit()
        git(other.cwd, "pull", "-q")
        return other

    return pull_after


@pytest.mark.parametrize(("advice", "line"), [("save", "Mine."), ("restore", "Step 3 of pdf.")])
def test_an_edited_skill_that_a_teammate_disabled_is_still_seen(overtaken, advice, line):
    other = overtaken("disable", "pdf")
    other.fails(1, "sync", saying=f"skillpm {advice} pdf")
    other.fails(1, "remove", "pdf")
    assert "+Mine." in other.ok("diff").out
    other.ok(advice, "pdf")
    other.ok("sync")
    assert other.installed == []
    other.ok("enable", "pdf")
    assert other.read("pdf/SKILL.md") == skill("pdf", l3=line)


@pytest.mark.parametrize(("advice", "left"), [(0, ["pdf"]), (1, [])])
def test_an_edited_copy_for_an_agent_that_a_teammate_dropped_can_stay_or_go(overtaken, advice, left):
    other = overtaken("remove", "pdf", "-a", "claude-code")
    other.fails(1, "remove", "pdf")
    hint = other.fails(1, "sync").err.partition("hint:")[2]
    other.ok(*re.findall("`(?:skillpm )?(.*?)`", hint)[advice].split())
    other.ok("sync")
    assert other.installed == left and "pdf" in other.locked
    assert all("Mine." in other.read(f"{name}/SKILL.md") for name in left)
