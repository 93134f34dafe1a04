"""Settling conflicts: for several skills, on any machine, and clash by clash in a real terminal."""

import re
from pathlib import Path

import pytest

from tests.support.scenes import IGNORED, commit, pull
from tests.support.world import Executable, files_in, skill, write_files
from tests.test_terminal import on_terminal

PDF, XLSX = "skills/pdf/SKILL.md", "skills/xlsx/SKILL.md"


def edit_upstream(registry, files, subject):
    write_files(registry.path, files)
    registry.git("add", "-A")
    registry.git("commit", "-qm", subject)


@pytest.fixture
def clashing(installed, registry):
    """Three clashes in `pdf` and one in `xlsx`. No update has run."""
    installed.write("pdf/SKILL.md", skill("pdf", l3="Step three of pdf.", l9="Ask first.", l15="Be blunt."))
    installed.write("xlsx/SKILL.md", skill("xlsx", l3="Use tabs."))
    edit_upstream(registry, {PDF: skill("pdf", l3="Step III of pdf.")}, "Count in Roman numerals")
    theirs = skill("pdf", l3="Step III of pdf.", l9="Never wait.", l15="Stay brief.", l20="New.")
    edit_upstream(registry, {PDF: theirs, XLSX: skill("xlsx", l3="Prefer commas.")}, "Hurry \x1b[2Jup")
    installed.env["NO_COLOR"] = "1"
    return installed


def walk(user, keys, *arguments):
    """`keys` maps the number of each question to the key that answers it."""
    return on_terminal(user, "resolve", *arguments, keys=[(f"({n} of ", key) for n, key in keys.items()])


def use_editor(user, script):
    write_files(user.home, {"editor": Executable(f"#!/bin/sh\n{script}\n")})
    user.env["EDITOR"] = str(user.home / "editor")


def test_a_dry_run_lists_the_clashes_and_writes_nothing(clashing):
    before = files_in(clashing.home)
    pdf, xlsx = clashing.ok("resolve", "--dry-run", "--json").json["skills"]
    assert [clash["line"] for clash in pdf["clashes"]] == [7, 13, 19]
    assert xlsx["clashes"][0].items() >= {
        ("path", "SKILL.md"),
        ("line", 7),
        ("base", "Step 3 of xlsx.\n"),
        ("mine", "Use tabs.\n"),
        ("theirs", "Prefer commas.\n"),
    }
    assert "Step [-3-]{+III+} of pdf." in clashing.ok("resolve", "--dry-run").out
    assert files_in(clashing.home) == before


def test_a_whole_file_clash_has_the_files_as_its_sides(installed, registry):
    installed.write("pdf/notes.md", "mine\n")
    registry.commit({"skills/pdf/notes.md": None})
    (clash,) = installed.fails(1, "update", "pdf", "--json").json["skills"][0]["clashes"]
    assert [clash[key] for key in ("line", "base", "mine", "theirs")] == [None, "theirs\n", "mine\n", None]
    assert "[-theirs-]{+mine+}" in installed.ok("resolve", "--dry-run").out


@pytest.mark.parametrize(
    ("side", "kept", "dropped"),
    [("--mine", "Use tabs.", "Prefer commas."), ("--theirs", "Prefer commas.", "Use tabs.")],
)
def test_a_side_settles_every_skill_and_prints_what_it_dropped(clashing, side, kept, dropped):
    out = clashing.ok("resolve", side).out
    assert f"\n    {dropped}\n" in out and kept not in out
    assert clashing.read("xlsx/SKILL.md") == skill("xlsx", l3=kept) and "New." in clashing.read("pdf/SKILL.md")
    assert clashing.ok("resolve").out.startswith("No skill is held back\n")


def test_a_bare_resolve_keeps_to_the_skills_that_were_seen_held_back(clashing, server):
    clashing.fails(1, "update", "pdf")
    server.stop()
    clashing.ok("resolve", "--theirs")
    assert "Use tabs." in clashing.read("xlsx/SKILL.md") and "Never wait." in clashing.read("pdf/SKILL.md")


def test_each_skill_gets_a_work_copy_and_done_takes_those_that_are_finished(clashing):
    pdf, xlsx = (Path(skill["work_copy"]) for skill in clashing.ok("resolve", "--json").json["skills"])
    write_files(xlsx, {"SKILL.md": skill("xlsx", l3="Tabs, or else commas.")})
    clashing.fails(1, "resolve", "--done", saying="conflict markers")
    assert clashing.states() == {"pdf": "held-back", "xlsx": "edited"} and pdf.is_dir()
    assert "Tabs, or else commas." in clashing.read("xlsx/SKILL.md")


def test_a_saved_edit_is_resolved_on_a_machine_that_never_updated(user, project, registry, teammate):
    user.write("pdf/notes.md", "mine\n")
    user.ok("save")
    project.commit(IGNORED)
    registry.commit({"skills/pdf/notes.md": "newer\n", PDF: skill("pdf", l15="New.")})
    (mate := teammate(project)).ok("resolve", "--mine")
    assert (mate.read("pdf/notes.md"), mate.read("pdf/SKILL.md")) == ("mine\n", skill("pdf", l15="New."))
    mate.ok("verify", "pdf")


def test_the_walk_takes_one_key_for_each_clash(clashing):
    code, screen = walk(clashing, {1: "m", 2: "t", 3: "xb", 4: "T"})
    assert code == 0, screen
    both = "Stay brief.\nBe blunt."
    assert clashing.read("pdf/SKILL.md") == skill(
        "pdf", l3="Step three of pdf.", l9="Never wait.", l15=both, l20="New."
    )
    assert clashing.read("xlsx/SKILL.md") == skill("xlsx", l3="Prefer commas.")
    first = screen[: screen.index("(2 of 4)")]
    assert "Step [-3-]{+three+} of pdf." in first and "Step [-3-]{+III+} of pdf." in first
    assert "Count in Roman numerals" in first and "Hurry" in screen and "\x1b[2J" not in screen


@pytest.mark.parametrize(("leave", "exit_code"), [("q", 1), ("\x03", 130)])
def test_a_walk_that_was_left_resumes_and_undo_forgets_its_answers(clashing, leave, exit_code):
    mine = clashing.read("pdf/SKILL.md")
    assert walk(clashing, {1: "t", 2: "s", 3: leave}, "pdf")[0] == exit_code
    assert clashing.read("pdf/SKILL.md") == mine

    code, screen = walk(clashing, {1: "m", 2: "m"}, "pdf")

    assert code == 0 and "(1 of 2)" in screen
    settled = skill("pdf", l3="Step III of pdf.", l9="Ask first.", l15="Be blunt.", l20="New.")
    assert clashing.read("pdf/SKILL.md") == settled
    clashing.ok("undo")
    assert "(1 of 3)" in walk(clashing, {1: "q"}, "pdf")[1]


def test_one_clash_in_two_copies_and_a_fork_is_asked_once(clashing):
    clashing.ok("install", "xlsx", "-a", "claude-code")
    write_files(clashing.home, {".claude/skills/xlsx/SKILL.md": skill("xlsx", l3="Use tabs.", l9="Only here.")})
    clashing.ok("fork", "xlsx", "sheets")
    assert walk(clashing, {1: "t"}, "xlsx")[0] == walk(clashing, {}, "sheets")[0] == 0
    assert clashing.read("xlsx/SKILL.md") == skill("xlsx", l3="Prefer commas.")
    assert (clashing.home / ".claude/skills/xlsx/SKILL.md").read_text() == skill(
        "xlsx", l3="Prefer commas.", l9="Only here."
    )
    assert "Prefer commas." in clashing.read("sheets/SKILL.md")


def test_the_walk_goes_on_from_the_saved_edit_to_the_unsaved_one(installed, registry):
    installed.write("pdf/SKILL.md", skill("pdf", l3="Saved."))
    installed.ok("save")
    installed.write("pdf/notes.md", "unsaved\n")
    registry.commit({PDF: skill("pdf", l3="Upstream's."), "skills/pdf/notes.md": None})
    code, screen = walk(installed, {1: "m", 2: "m"})
    assert (code, installed.read("pdf/notes.md")) == (0, "unsaved\n"), screen
    installed.ok("restore", "pdf")
    assert (
        installed.read("pdf/SKILL.md") == skill("pdf", l3="Saved.") and not (installed.skills / "pdf/notes.md").exists()
    )


def test_edit_opens_the_file_at_the_clash(clashing):
    use_editor(clashing, """echo "opened at $1"; perl -0pi -e 's/<<<<<<<.*>>>>>>>[^\\n]*/Ask, but briefly./s' "$2" """)
    code, screen = walk(clashing, {1: "m", 2: "e", 3: "t"}, "pdf")
    assert code == 0 and "opened at +13" in screen
    settled = skill("pdf", l3="Step three of pdf.", l9="Ask, but briefly.", l15="Stay brief.", l20="New.")
    assert clashing.read("pdf/SKILL.md") == settled


@pytest.mark.parametrize(
    ("script", "complaint"), [("true", "markers are still there"), ('echo all new > "$2"', "outside the markers")]
)
def test_an_edit_that_is_no_answer_is_asked_again(clashing, script, complaint):
    use_editor(clashing, script)
    code, screen = on_terminal(clashing, "resolve", "xlsx", keys=[("(1 of 1)", "e"), (complaint, "s")])
    assert (code, clashing.read("xlsx/SKILL.md")) == (1, skill("xlsx", l3="Use tabs.")), screen


def test_frontmatter_cannot_keep_both(installed, registry):
    installed.edit("pdf/SKILL.md", "About pdf.", "Mine only.")
    registry.commit({PDF: skill("pdf").replace("About pdf.", "Reads documents.")})
    code, screen = walk(installed, {1: "bm"})
    assert (
        code == 0
        and "[b]" not in screen
        and re.findall("description: .*", installed.read("pdf/SKILL.md")) == ["description: Mine only."]
    )


def test_the_walk_settles_a_conflicted_lockfile(user, project, teammate):
    project.commit(IGNORED)
    (mate := teammate(project)).ok("sync")
    for person, word in ((user, "ours"), (mate, "theirs")):
        for name in ("pdf", "xlsx"):
            person.write(f"{name}/SKILL.md", skill(name, l3=f"{word}-{name}"))
        person.ok("save")
        commit(person)
    pull(user, mate)
    user.fails(1, "sync", saying="resolve")
    assert walk(user, {1: "m", 2: "s"})[0] == 1
    code, screen = walk(user, {1: "t"})
    assert code == 0, screen
    assert "ours-pdf" in user.read("pdf/SKILL.md") and "theirs-xlsx" in user.read("xlsx/SKILL.md")
    user.ok("verify")
