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
