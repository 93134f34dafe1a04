"""Siblings that skills link to."""

import pytest

from tests.support.world import skill

LINK = "See [the rules](../rules/a.md#top)."


@pytest.fixture
def linked(user, registry):
    files = {f"skills/{name}/SKILL.md": skill(name, l1=LINK) for name in ("pdf", "xlsx")}
    registry.commit(files | {"skills/rules/a.md": "Also `../terms/t.md`.\n", "skills/terms/t.md": "t\n"}, "v1.0.0")
    user.ok("registry", "add", registry.url)
    return registry


def test_siblings_come_along_merge_and_go_with_their_last_user(user, linked):
    user.ok("install", "pdf", "xlsx")
    assert user.installed == ["pdf", "rules", "terms", "xlsx"] and LINK in user.read("pdf/SKILL.md")
    linked.commit({"skills/rules/b.md": "new\n"})
    user.write("rules/mine.md", "mine\n")
    user.fails(1, "verify", saying="rules/mine.md")
    user.ok("update", "pdf")
    assert (user.read("rules/b.md"), user.read("rules/mine.md")) == ("new\n", "mine\n")
    user.ok("remove", "pdf")
    user.ok("restore", "rules")
    assert "linked to from `xlsx`" in user.ok("disable", "rules").err
    user.ok("enable", "rules")
    user.ok("remove", "xlsx")
    assert user.installed == [] and user.locked == {}


def test_an_edited_sibling_stays_with_what_it_links_to(user, linked):
    user.ok("install", "pdf")
    user.write("rules/mine.md", "mine\n")
    assert "because you edited it" in user.ok("remove", "pdf").err
    assert user.installed == ["rules", "terms"]
    user.ok("update")


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_shared_folder_stays_while_an_edit_links_to_it(user, linked, is_saved):
    linked.commit({"skills/xlsx/SKILL.md": skill("xlsx")}, "v1.1.0")
    user.ok("install", "pdf", "xlsx")
    user.write("xlsx/mine.md", "Follow [the terms](../terms/t.md).\n")
    if is_saved:
        user.ok("save")
    assert "your edits to `xlsx` link to it" in user.ok("remove", "pdf").err
    assert user.installed == ["terms", "xlsx"]


def test_a_sibling_that_was_asked_for_by_name_stays(user, registry):
    registry.commit(
        {"skills/pdf/SKILL.md": skill("pdf", l1="[x](../xlsx/SKILL.md)"), "skills/xlsx/a.md": "[p](../pdf)"}
    )
    user.ok("install", registry.url, "-s", "pdf")
    user.ok("install", registry.url, "-s", "xlsx")
    user.ok("remove", "pdf")
    assert user.installed == ["xlsx"]


def test_links_that_come_and_go_upstream(user, linked):
    user.ok("install", "pdf")
    linked.commit({"skills/pdf/SKILL.md": skill("pdf", l1="[t](../terms/t.md)")})
    user.ok("update")
    assert user.installed == ["pdf", "terms"]
    linked.commit({"skills/terms": None})
    assert "terms: upstream no longer has it" in user.ok("update").err
    assert user.installed == ["pdf", "terms"]


def test_no_deps_holds_through_update(user, linked):
    user.ok("install", "pdf", "--no-deps")
    linked.commit({"skills/pdf/notes.md": "newer\n"})
    user.ok("update")
    assert user.installed == ["pdf"]


def test_two_skills_cannot_want_different_shared_content(user, linked):
    user.ok("install", "pdf@1.0.0")
    linked.commit({"skills/rules/a.md": "changed\n"})
    user.fails(1, "install", "xlsx", saying="`xlsx` and `pdf` want different content in `rules`")
    assert "xlsx" not in user.installed


def test_links_that_climb_or_lead_nowhere_are_warned_of(user, registry):
    registry.commit({"skills/pdf/SKILL.md": skill("pdf", l1="[a](../../README.md) [b](../nope/x.md) `cd ../build`")})
    assert user.ok("install", registry.url, "-s", "pdf").err == (
        "warning: pdf: SKILL.md:5: the link `../../README.md` climbs above the skills folder\n"
        "warning: pdf: SKILL.md:5: the link `../nope/x.md` leads to no folder beside the skill\n"
    )


def test_one_registry_cannot_put_two_different_folders_in_one_shared_place(user, registry):
    for plugin in ("a", "b"):
        registry.commit({f"{plugin}/skills/use-{plugin}/SKILL.md": skill(f"use-{plugin}", l1=LINK)})
        registry.commit({f"{plugin}/skills/rules/a.md": f"rules of {plugin}\n"})
    user.ok("install", registry.url, "-s", "use-a")
    result = user.run("install", registry.url, "-s", "use-b")
    assert (result.exit_code, user.read("rules/a.md")) == (1, "rules of a\n"), result.text


def test_a_named_sibling_that_is_behind_is_not_called_up_to_date(user, registry):
    registry.commit({"skills/pdf/SKILL.md": skill("pdf", l1="[x](../xlsx/SKILL.md)")})
    user.ok("install", registry.url, "--all")
    registry.commit({"skills/xlsx/SKILL.md": skill("xlsx", l15="New.")})
    assert "xlsx" not in user.ok("update", "pdf").text and user.read("xlsx/SKILL.md") == skill("xlsx")


def test_updating_one_skill_leaves_its_held_sibling_resolvable(user, registry):
    registry.commit({"skills/pdf/SKILL.md": skill("pdf", l1="[x](../xlsx/SKILL.md)")})
    user.ok("install", registry.url, "--all")
    user.write("xlsx/SKILL.md", skill("xlsx", l15="Mine."))
    registry.commit({"skills/xlsx/SKILL.md": skill("xlsx", l15="New.")})
    user.fails(1, "update", "xlsx")
    user.run("update", "pdf")
    user.ok("resolve", "xlsx", "--theirs")


def test_two_skills_in_one_range_update_together_with_what_they_share(user, registry):
    def release(version):
        files = {f"skills/{name}/SKILL.md": skill(name, l1=LINK, l15=version) for name in ("pdf", "xlsx")}
        registry.commit(files | {"skills/rules/a.md": version}, version)

    release("v1.0.0")
    user.ok("install", registry.url, "--all", "--ref", "^1.0")
    release("v1.1.0")
    user.ok("update")
    assert user.read("rules/a.md") == "v1.1.0"


def test_a_resolved_update_brings_the_sibling_that_it_newly_links_to(installed, registry):
    installed.write("pdf/SKILL.md", skill("pdf", l15="Mine."))
    registry.commit({"skills/pdf/SKILL.md": skill("pdf", l1=LINK, l15="New."), "skills/rules/a.md": "a\n"})
    installed.fails(1, "update")
    installed.ok("resolve", "pdf", "--mine")
    result = installed.ok("update")
    assert "rules" in installed.installed, result.text


def test_undo_keeps_a_sibling_that_a_later_skill_needs(user, registry):
    registry.commit({f"skills/{n}/SKILL.md": skill(n, l1="[r](../rules/a.md)") for n in ("pdf", "xlsx")})
    registry.commit({"skills/rules/a.md": "a\n"})
    user.ok("install", registry.url, "-s", "pdf")
    user.ok("install", registry.url, "-s", "xlsx")
    user.fails(1, "undo", "1", saying="xlsx")
    assert "rules" in user.installed


def test_a_link_that_upstream_later_serves_is_brought(user, registry):
    registry.commit({"skills/pdf/SKILL.md": skill("pdf", l1=LINK)})
    user.ok("install", registry.url, "-s", "pdf")
    registry.commit({"skills/rules/a.md": "forgotten at first\n"})
    result = user.ok("update")
    assert "rules" in user.installed, result.text


def test_a_fork_does_not_block_its_originals_update(user, registry, served):
    registry.commit({"skills/pdf/SKILL.md": skill("pdf", l1=LINK), "skills/rules/a.md": "1\n"}, "v1.0.0")
    user.ok("install", registry.url, "-s", "pdf", "--ref", "^1.0")
    user.ok("fork", "pdf", "mine")
    registry.commit({"skills/pdf/notes.md": "2\n", "skills/rules/a.md": "2\n"}, "v1.1.0")
    user.ok("update")


def test_a_shared_folder_that_moved_with_its_user_is_not_gone(user, registry):
    registry.commit({"skills/pdf/SKILL.md": skill("pdf", l1=LINK), "skills/rules/a.md": "1\n"})
    user.ok("install", registry.url, "-s", "pdf")
    registry.git("mv", "skills", "lib")
    registry.commit()
    user.ok("update")
    assert "no longer has it" not in user.ok("update", "rules").text


def test_undo_names_a_link_that_it_leaves_dead(user, linked):
    user.ok("install", "pdf", "xlsx")
    user.ok("remove", "pdf")
    user.ok("remove", "xlsx")
    assert "`rules`, which `skillpm update pdf` brings" in user.ok("undo", "3").err
    user.ok("update", "pdf")
    user.ok("remove", "terms")
    user.ok("undo")
    assert "linked to from `rules`" in user.ok("undo").err


def test_resolve_updates_the_shared_folders_too(user, linked):
    user.ok("install", "pdf")
    user.edit("pdf/SKILL.md", "Step 3 of pdf.", "Mine.")
    linked.commit({"skills/pdf/SKILL.md": skill("pdf", l1=LINK, l3="Theirs."), "skills/rules/b.md": "new\n"})
    user.fails(1, "update")
    user.ok("resolve", "pdf", "--mine")
    assert user.read("rules/b.md") == "new\n"


def test_a_sibling_with_a_saved_edit_leaves_one_agent_quietly(user, linked):
    user.ok("install", "pdf", "-a", "opencode", "-a", "claude-code")
    user.write("rules/mine.md", "mine\n")
    user.ok("save")
    assert user.ok("remove", "pdf", "-a", "claude-code").err == ""
    assert user.locked["rules"]["shared"] and not (user.home / ".claude/skills/rules").exists()


def test_an_alias_cannot_take_its_own_siblings_folder(user, linked):
    user.fails(1, "install", "pdf", "--as", "rules", saying="a folder that it links to")
    assert user.installed == []
