"""`history NAME` and `undo -s NAME`."""

from tests.support.world import files_in, skill


def commands(user, *names):
    return [change["command"] for change in user.ok("history", *names, "--json").json["changes"]]


def test_one_skill_of_an_update_goes_back_with_its_saved_edit(installed, registry):
    for name in ("pdf", "xlsx"):
        installed.edit(f"{name}/SKILL.md", "Step 3", "Mine")
    installed.ok("save", "pdf", "xlsx")
    old, old_files = installed.locked, files_in(installed.skills / "pdf")
    registry.commit({f"skills/{name}/SKILL.md": skill(name, l15="New.") for name in ("pdf", "xlsx")})
    installed.ok("update")
    new = installed.locked
    installed.write("xlsx/later.md", "An edit to the other skill is not in the way.\n")
    assert installed.ok("undo", "3", "-s", "pdf").out.startswith("Undid change 3 for `pdf`: update\n")
    assert installed.locked == {"pdf": old["pdf"], "xlsx": new["xlsx"]}
    assert files_in(installed.skills / "pdf") == old_files and installed.states() == {"pdf": "saved", "xlsx": "edited"}
    installed.fails(1, "undo", "3", "-s", "xlsx", saying="`skillpm undo 3 -s xlsx --force`")
    assert installed.ok("undo").out.startswith("Undid change 4: undo 3 -s pdf (update)\n")
    assert installed.locked == new and commands(installed)[0] == "undo 4 (undo 3 -s pdf)"
    installed.ok("undo", "3", "-s", "pdf", "-s", "xlsx", "--force")
    assert installed.locked == old
    installed.ok("verify")


def test_another_skills_hold_stays(installed, registry):
    installed.write("pdf/notes.md", "mine\n")
    registry.commit({"skills/pdf/notes.md": "newer\n", "skills/xlsx/notes.md": "new\n"})
    installed.fails(1, "update")
    installed.ok("undo", "-s", "xlsx")
    assert installed.states() == {"pdf": "held-back", "xlsx": "clean"}


def test_a_shared_folder_comes_and_goes_with_the_skill_that_needs_it(user, registry):
    registry.commit({"skills/pdf/notes.md": "[More](../common/a.md)\n", "skills/common/a.md": "A.\n"})
    user.ok("install", registry.url, "--all")
    user.ok("undo", "1", "-s", "pdf")
    assert user.installed == ["xlsx"]
    user.ok("undo")
    user.ok("remove", "pdf", "xlsx")
    user.ok("undo", "-s", "pdf")
    assert user.installed == ["common", "pdf"]
    user.ok("verify")


def test_both_names_of_a_renamed_skill_go_back_together(installed, registry):
    registry.git("mv", "skills/pdf", "skills/papers")
    registry.commit({"skills/papers/SKILL.md": skill("pdf").replace("name: pdf", "name: papers")})
    installed.ok("install", registry.url, "-s", "papers")
    installed.ok("undo", "2", "-s", "papers")
    assert installed.installed == ["pdf", "xlsx"]
    installed.ok("verify")


def test_history_of_one_skill_even_after_it_is_removed(installed):
    installed.ok("disable", "pdf")
    installed.ok("remove", "xlsx")
    assert commands(installed, "pdf")[:-1] == ["disable pdf"] and commands(installed, "xlsx")[:-1] == ["remove xlsx"]
    installed.fails(2, "history", "nope", saying="not installed")
    installed.fails(2, "history", "pdf", "--forget-before", "2", saying="takes no skill")
    installed.fails(2, "undo", "2", "-s", "xlsx", saying="did not touch `xlsx`")
    installed.fails(2, "undo", "-s", "nope", saying="no change to `nope`")
    installed.ok("undo", "-s", "pdf")
    assert installed.installed == ["pdf"]
