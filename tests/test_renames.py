"""Upstream gives a skill another name. An agent must never find two folders with one `name:`."""

import pytest

from tests.support.scenes import IGNORED, assert_reproducible, commit, pull, skill_files
from tests.support.world import skill

LINK = "See [the other skill](../documents/SKILL.md)."


def renamed(**lines):
    return skill("pdf", l15="New.", **lines).replace("name: pdf", "name: documents")


def rename_upstream(registry):
    registry.git("mv", "skills/pdf", "skills/documents")
    registry.commit({"skills/documents/SKILL.md": renamed()})


@pytest.mark.parametrize(
    ("edit", "update_first", "asked_by"),
    [
        ("none", True, "--all"),
        ("saved", True, "--all"),
        ("unsaved", True, "name"),
        ("saved", True, "link"),
        ("none", False, "--all"),
        ("saved", False, "name"),
        ("unsaved", False, "--all"),
        ("unsaved", False, "link"),
    ],
)
def test_a_renamed_skill_moves_when_its_new_name_is_asked_for(user, project, registry, edit, update_first, asked_by):
    mine = {} if edit == "none" else {"l3": "Mine."}
    user.write("pdf/SKILL.md", skill("pdf", **mine))
    if edit == "saved":
        user.ok("save")
    rename_upstream(registry)
    if update_first:
        user.ok("update")
        assert user.installed == ["pdf", "xlsx"] and "New." in user.read("pdf/SKILL.md")

    if asked_by == "link":
        registry.commit({"skills/xlsx/SKILL.md": skill("xlsx", l1=LINK)})
        user.ok("update")
    else:
        user.ok("install", registry.url, *(["--all"] if asked_by == "--all" else ["-s", "documents"]))

    assert user.installed == list(user.locked) == ["documents", "xlsx"]
    assert user.read("documents/SKILL.md") == renamed(**mine)
    assert user.states()["documents"] == {"none": "clean", "saved": "saved", "unsaved": "edited"}[edit]
    user.ok("save")
    assert_reproducible(user)


def test_a_skill_that_moved_for_a_link_stays_when_the_link_goes(user, project, registry):
    rename_upstream(registry)
    registry.commit({"skills/xlsx/SKILL.md": skill("xlsx", l1=LINK)})
    user.ok("update")
    user.ok("remove", "xlsx")
    assert user.installed == ["documents"]


def test_undo_takes_back_the_move(user, project, registry):
    user.write("pdf/SKILL.md", skill("pdf", l3="Mine."))
    user.ok("save")
    before = skill_files(user)
    rename_upstream(registry)
    user.ok("install", registry.url, "--all")
    assert user.installed == ["documents", "xlsx"]

    user.ok("undo")

    assert skill_files(user) == before
    assert_reproducible(user)


def test_a_teammates_sync_leaves_one_folder(user, project, registry, teammate):
    user.write("pdf/SKILL.md", skill("pdf", l3="Mine."))
    user.ok("save")
    project.commit(IGNORED)
    mate = teammate(project)
    mate.ok("sync")
    rename_upstream(registry)
    user.ok("install", registry.url, "--all")
    commit(user)
    pull(mate, user)

    mate.ok("sync")

    assert mate.installed == ["documents", "xlsx"] and mate.read("documents/SKILL.md") == renamed(l3="Mine.")


def test_an_alias_and_a_fork_keep_their_names(user, registry):
    user.ok("install", registry.url, "-s", "pdf", "--as", "alias")
    user.ok("fork", "alias", "forked")
    rename_upstream(registry)
    user.ok("update")
    user.ok("install", registry.url, "--all")
    assert user.installed == ["alias", "documents", "forked", "xlsx"]
    assert all(f"name: {name}\n" in user.read(f"{name}/SKILL.md") for name in user.installed)


@pytest.mark.parametrize("ignore", [IGNORED, {}], ids=["ignored", "committed"])
def test_saved_and_unsaved_edits_follow_a_renaming_that_a_teammate_made(user, project, registry, teammate, ignore):
    project.commit(ignore)
    (mate := teammate(project)).ok("sync")
    mate.write("pdf/SKILL.md", skill("pdf", l3="Saved."))
    mate.ok("save")
    commit(mate)
    rename_upstream(registry)
    user.ok("install", registry.url, "-s", "documents")
    project.commit()
    if ignore:
        mate.edit("pdf/SKILL.md", "Step 9 of pdf.", "Unsaved.")
    pull(mate, user)

    mate.ok("sync")

    assert mate.installed == list(mate.locked) == ["documents", "xlsx"]
    assert mate.read("documents/SKILL.md") == renamed(l3="Saved.", **{"l9": "Unsaved."} if ignore else {})
    mate.ok("restore", "documents")
    assert_reproducible(mate)
