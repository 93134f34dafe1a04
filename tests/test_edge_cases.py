"""Cases that ordinary teamwork does not reach: rounds of `resolve`, copies that disagree, and keys on the move."""

from pathlib import Path

import pytest

from tests.support.world import Link, files_in, skill, write_files
from tests.test_resolve import PDF, use_editor, walk

KEY = "-----BEGIN PRIVATE KEY-----\n" + "A" * 64 + "\n-----END PRIVATE KEY-----\n"


def work_copy(user, *arguments):
    return Path(user.ok("resolve", "pdf", "--json", *arguments).json["work_copy"])


def next_work_copy(user):
    """After a `--done` that leaves more to settle."""
    return Path(user.fails(1, "resolve", "pdf", "--done", "--json").json["work_copy"])


@pytest.fixture
def three_copies(user, project, registry):
    """The SKILL.md of each copy."""
    user.ok("install", registry.url, "-s", "pdf", "--dir", "one", "--dir", "two")
    return [folder / "pdf/SKILL.md" for folder in (user.skills, project.path / "one", project.path / "two")]


def test_a_second_round_keeps_the_answer_of_the_first(installed, registry):
    installed.write("pdf/SKILL.md", skill("pdf", l3="Mine."))
    registry.commit({PDF: skill("pdf", l3="Theirs.", l15="Never wait.")})
    write_files(work_copy(installed), {"SKILL.md": skill("pdf", l3="Settled.", l15="Never wait.")})
    installed.write("pdf/SKILL.md", skill("pdf", l3="Mine.", l15="Ask first."))
    write_files(next_work_copy(installed), {"SKILL.md": skill("pdf", l3="Settled.", l15="Settled too.")})
    installed.ok("resolve", "--done")
    assert installed.read("pdf/SKILL.md") == skill("pdf", l3="Settled.", l15="Settled too.")


def test_a_copy_with_one_more_clash_gets_both_answers(user, registry, three_copies):
    first, second, _ = three_copies
    first.write_text(skill("pdf", l3="Mine.", l9="Only here."))
    second.write_text(skill("pdf", l3="Mine.", l15="Ask first."))
    registry.commit({PDF: skill("pdf", l3="Theirs.", l15="Never wait.")})
    write_files(work_copy(user), {"SKILL.md": skill("pdf", l3="Settled.", l9="Only here.", l15="Never wait.")})
    write_files(next_work_copy(user), {"SKILL.md": skill("pdf", l3="Settled.", l15="Settled too.")})
    user.ok("resolve", "--done")
    assert first.read_text() == skill("pdf", l3="Settled.", l9="Only here.", l15="Never wait.")
    assert second.read_text() == skill("pdf", l3="Settled.", l15="Settled too.")


def test_a_walk_that_is_finished_by_hand_moves_no_edit_between_copies(user, registry, three_copies):
    first, second, _ = three_copies
    first.write_text(skill("pdf", l3="Mine.", l9="Only here."))
    second.write_text(skill("pdf", l3="Mine.", l15="Ask first."))
    registry.commit({PDF: skill("pdf", l3="Theirs.", l15="Never wait.")})
    user.env["NO_COLOR"] = "1"
    assert walk(user, {1: "m", 2: "s"})[0] == 1
    write_files(work_copy(user), {"SKILL.md": skill("pdf", l3="Mine.", l15="Settled.")})
    user.ok("resolve", "--done")
    assert first.read_text() == skill("pdf", l3="Mine.", l9="Only here.", l15="Never wait.")
    assert second.read_text() == skill("pdf", l3="Mine.", l15="Settled.")


@pytest.mark.parametrize("command", [("save", "pdf"), ("fork", "pdf", "mine"), ("resolve", "pdf", "--mine")])
def test_a_copy_decides_only_the_conflicts_that_it_has_a_side_in(user, registry, three_copies, command):
    for file, lines in zip(three_copies, ({"l9": "Elsewhere."}, {"l3": "One."}, {"l3": "Two."}), strict=True):
        file.write_text(skill("pdf", **lines))
    registry.commit({PDF: skill("pdf", l9="Theirs.")})
    user.fails(1, *command, "-a", ".agents/skills", saying="edited differently")
    assert "Two." in three_copies[2].read_text()


def test_resolve_says_that_one_copy_overruled_another(user, registry, three_copies):
    three_copies[0].write_text(skill("pdf", l3="Mine.", l9="Here."))
    three_copies[1].write_text(skill("pdf", l9="There."))
    registry.commit({PDF: skill("pdf", l3="Theirs.")})
    out = user.ok("resolve", "pdf", "--mine", "-a", ".agents/skills").out
    assert "one/pdf" in out and "undo" in out and "decided" in out


@pytest.fixture
def saved_clash(user, project, registry):
    """The work copy for a saved edit. The skill ships a `.env`, and the project ignores logs."""
    registry.commit({"skills/pdf/.env": "KEY=\n"})
    write_files(project.path, {".gitignore": "*.log\n"})
    user.ok("update")
    user.write("pdf/notes.md", "mine\n")
    user.ok("save")
    registry.commit({"skills/pdf/notes.md": "newer\n"})
    write_files(work := work_copy(user), {"notes.md": "settled\n"})
    return work


@pytest.mark.parametrize("path", [".env", "run.log"])
def test_a_key_in_a_work_copy_reaches_no_patch(user, project, saved_clash, path):
    write_files(saved_clash, {path: "KEY=hunter2\n"})
    user.fails(1, "resolve", "--done", saying=path)
    assert not any(b"hunter2" in data for data, _ in files_in(project.path / "skillpm-patches").values())
    write_files(saved_clash, {".env": "KEY=\n", "run.log": None})
    user.ok("resolve", "--done")
    assert user.read("pdf/notes.md") == "settled\n"


@pytest.mark.parametrize(("path", "content"), [("link", Link("notes.md")), ("a\\b", "x")])
def test_a_work_copy_cannot_save_what_save_would_refuse(user, saved_clash, path, content):
    write_files(saved_clash, {path: content})
    assert user.run("resolve", "--done").exit_code
    user.ok("verify")
    write_files(saved_clash, {path: None})
    user.ok("resolve", "--done")
    user.ok("verify")


def test_a_local_file_in_a_work_copy_is_named_when_that_goes(user, saved_clash):
    write_files(saved_clash, {".env.local": "KEY=hunter2\n"})
    assert ".env.local" in user.ok("resolve", "--done").out


@pytest.mark.parametrize("path", ["run.sh", "added.sh"])
def test_a_key_in_a_file_does_not_withdraw_its_saved_edit(user, project, path):
    user.write(f"pdf/{path}", "echo saved\n")
    user.ok("save")
    user.write(f"pdf/{path}", f"echo saved\n{KEY}")
    assert path in user.ok("save").out
    assert KEY in user.read(f"pdf/{path}")
    user.ok("restore", "pdf")
    assert user.read(f"pdf/{path}") == "echo saved\n"


@pytest.mark.parametrize("there_and_back", [[("disable", "pdf"), ("enable", "pdf")], [("remove", "pdf"), ("undo",)]])
def test_a_key_that_others_could_not_read_stays_so_when_its_copy_moves(installed, there_and_back):
    write_files(folder := installed.skills / "pdf", {".env": "KEY=1\n", "keys/id_rsa": KEY})
    (folder / ".env").chmod(0o640)
    (folder / "keys").chmod(0o700)
    for command in there_and_back:
        installed.ok(*command)
    assert not (folder / ".env").stat().st_mode & 0o004
    assert not ((folder / "keys/id_rsa").stat().st_mode & 0o004 and (folder / "keys").stat().st_mode & 0o001)


def test_undo_names_a_local_file_that_it_takes_away(installed, registry):
    installed.write("pdf/notes.md", "mine\n")
    installed.ok("install", registry.url, "-s", "pdf", "--force")
    installed.write("pdf/.env", "KEY=1\n")
    assert "moved into history: `.env`" in installed.ok("undo").out


def test_a_fork_is_refused_the_name_of_an_unmanaged_skill(installed):
    installed.write("mine/SKILL.md", skill("mine"))
    assert "--force" not in installed.fails(1, "fork", "pdf", "mine", saying="another name").text


def test_a_saved_edit_whose_base_was_pushed_away_is_sent_to_update(user, project, registry, teammate):
    user.write("pdf/notes.md", b"\0mine")
    user.ok("save")
    project.commit()
    registry.force_push({"skills/pdf/notes.md": "newer\n"})
    other = teammate(project)
    other.fails(1, "fork", "pdf", "mine", saying="skillpm update pdf")
    other.fails(1, "update", "pdf")
    other.ok("resolve", "--mine")
    other.ok("fork", "pdf", "mine")


def test_a_merged_file_gets_no_new_readers(installed, registry):
    installed.write("pdf/SKILL.md", skill("pdf", l3="Mine."))
    (installed.skills / "pdf/SKILL.md").chmod(0o640)
    registry.commit({PDF: skill("pdf", l15="Theirs.")})
    installed.ok("update")
    assert not (installed.skills / "pdf/SKILL.md").stat().st_mode & 0o007


def test_an_update_warns_when_a_local_file_is_no_longer_ignored(installed, registry):
    registry.commit({"skills/pdf/.gitignore": "config.json\n*.log\n"})
    installed.ok("update")
    write_files(installed.skills / "pdf", {"config.json": '{"key": 1}', "run.log": "", ".env": "KEY=1\n"})
    registry.commit({"skills/pdf/.gitignore": "*.log\n"})
    assert "no longer ignores your `config.json`, so" in installed.ok("update").text


def test_a_new_name_warns_when_it_moves_a_local_file_from_under_its_rule(user, project, registry):
    write_files(project.path, {".gitignore": "/.agents/skills/pdf/config.json\n"})
    write_files(user.skills / "pdf", {"config.json": '{"key": 1}', ".env": "KEY=1\n"})
    registry.git("mv", "skills/pdf", "skills/doc")
    registry.commit()
    assert "no longer ignores your `config.json`, so" in user.ok("update", "pdf", "--to", "doc").text


@pytest.fixture
def renamed_by_both(installed, registry):
    registry.commit({"skills/pdf/guide.md": skill("guide")})
    installed.ok("update")
    write_files(installed.skills / "pdf", {"guide.md": None, "mine.md": skill("guide", l3="Mine.")})
    registry.commit({"skills/pdf/guide.md": None, "skills/pdf/theirs.md": skill("guide", l3="Theirs.")})
    installed.env["NO_COLOR"] = "1"
    use_editor(installed, "for file; do :; done; sed -i '/^<<<<<<</,/^>>>>>>>/c Settled.' \"$file\"")


@pytest.mark.parametrize(("key", "path"), [("m", "mine.md"), ("t", "theirs.md")])
def test_a_resumed_walk_edits_a_file_that_both_sides_renamed(installed, renamed_by_both, key, path):
    assert walk(installed, {1: "s", 2: key})[0] == 1
    code, screen = walk(installed, {1: "e"})
    assert code == 0, screen
    assert installed.read(f"pdf/{path}") == skill("guide", l3="Settled.")


def test_a_walk_edits_a_file_before_its_name_is_settled(installed, renamed_by_both):
    code, screen = walk(installed, {1: "e", 2: "t"})
    assert code == 0 and "no such file" not in screen, screen
    assert installed.read("pdf/theirs.md") == skill("guide", l3="Settled.")


def test_resolve_forgets_the_agent_whose_copy_has_gone(user, registry, three_copies):
    three_copies[0].write_text(skill("pdf", l3="Mine."))
    registry.commit({PDF: skill("pdf", l3="Theirs.")})
    work_copy(user, "-a", "./one")
    user.ok("remove", "pdf", "--dir", "one")
    user.ok("resolve", "pdf", "--mine")
    assert three_copies[0].read_text() == skill("pdf", l3="Mine.")


def test_save_says_that_one_copy_takes_a_saved_edit_from_the_others(user, three_copies):
    three_copies[0].write_text(skill("pdf", l3="Mine."))
    assert "the others follow" not in user.ok("save").out
    three_copies[1].write_text(skill("pdf"))
    assert "saved edit to `SKILL.md`, so the others follow" in user.ok("save").out
    assert three_copies[0].read_text() == skill("pdf")
    user.ok("undo")
    assert three_copies[0].read_text() == skill("pdf", l3="Mine.")
