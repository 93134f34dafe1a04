"""A skill and the folders that it links to stay in step."""

import pytest

from tests.support.scenes import IGNORED, assert_reproducible, commit, pull
from tests.support.world import Link, skill, write_files

LINK = "See [the rules](../rules/a.md)."


def linking(name, **lines):
    return skill(name, l1=LINK, **lines)


@pytest.fixture
def registry(registry):
    files = {f"skills/{name}/SKILL.md": linking(name) for name in ("pdf", "xlsx")}
    registry.commit(files | {"skills/rules/a.md": "first\n", "skills/apart/SKILL.md": skill("apart")})
    return registry


@pytest.mark.parametrize(
    "spelling", ["git@github.com:o/r.git", "O/R", "ssh://git@github.com/o/r", "https://github.com/o/r.git"]
)
def test_two_spellings_of_one_source_share_a_folder(user, registry, spelling):
    hosts = ("https://github.com/", "git@github.com:", "ssh://git@github.com/")
    urls = [f"{host}{path}{suffix}" for host in hosts for path in ("o/r", "O/R") for suffix in ("", ".git")]
    write_files(user.home, {".gitconfig": f'[url "{registry.url}"]\n' + "".join(f"insteadOf = {u}\n" for u in urls)})
    user.ok("install", "o/r", "-s", "pdf")
    user.ok("install", spelling, "-s", "xlsx")

    for text, names in (("second\n", []), ("third\n", ["xlsx"]), ("fourth\n", ["pdf"])):
        registry.commit({"skills/rules/a.md": text})
        user.ok("update", *names)
        assert user.read("rules/a.md") == text
    user.ok("verify", "--strict")


@pytest.mark.parametrize(("removed", "staying"), [("pdf", "xlsx"), ("xlsx", "pdf")])
@pytest.mark.parametrize("link", [".claude/skills", ".claude"])
def test_a_shared_folder_stays_for_a_skill_that_reaches_it_through_a_link(user, registry, link, removed, staying):
    user.ok("install", registry.url, "-s", "pdf", "-a", "opencode")
    write_files(user.home, {link: Link(user.skills if link.endswith("skills") else user.skills.parent)})
    user.ok("install", registry.url, "-s", "xlsx", "-a", "claude-code")

    user.ok("remove", removed)

    assert user.installed == sorted(["rules", staying])
    user.ok("verify", "--strict")
    user.ok("remove", staying)
    assert user.installed == []


@pytest.mark.parametrize("settled_by", ["rules", "pdf"])
@pytest.mark.parametrize("edit", ["unsaved", "saved"])
def test_a_skill_waits_for_the_shared_folder_that_it_needs(user, registry, edit, settled_by):
    user.ok("install", registry.url, "--all")
    user.write("rules/a.md", "mine\n")
    if edit == "saved":
        user.ok("save")
    new = linking("pdf", l15="See [more rules](../rules/b.md).")
    registry.commit({"skills/pdf/SKILL.md": new, "skills/rules/a.md": "theirs\n", "skills/rules/b.md": "more\n"})
    registry.commit({"skills/apart/SKILL.md": skill("apart", l15="New.")})

    user.fails(1, "update")

    assert (user.read("pdf/SKILL.md"), user.read("rules/a.md")) == (linking("pdf"), "mine\n")
    assert "New." in user.read("apart/SKILL.md")
    user.ok("resolve", settled_by, "--mine")
    assert (user.read("rules/a.md"), user.read("rules/b.md")) == ("mine\n", "more\n")
    user.ok("update")
    assert user.read("pdf/SKILL.md") == new


def test_sync_holds_a_skill_back_with_its_shared_folder(user, project, registry, teammate):
    project.commit(IGNORED)
    mate = teammate(project)
    mate.ok("sync")
    mate.write("rules/a.md", "mine\n")
    registry.commit({"skills/pdf/SKILL.md": linking("pdf", l15="New."), "skills/rules/a.md": "theirs\n"})
    user.ok("update")
    commit(user)
    pull(mate, user)

    mate.fails(1, "sync")

    assert mate.read("pdf/SKILL.md") == linking("pdf")
    mate.ok("resolve", "rules", "--theirs")
    mate.ok("sync")
    assert_reproducible(mate)


def test_resolve_brings_the_shared_folders_along(user, registry):
    user.ok("install", registry.url, "-s", "pdf")
    user.write("pdf/SKILL.md", linking("pdf", l3="Mine."))
    new = linking("pdf", l3="Theirs.", l15="See [the terms](../terms/t.md).")
    registry.commit({"skills/pdf/SKILL.md": new, "skills/rules/a.md": "second\n", "skills/terms/t.md": "terms\n"})
    user.fails(1, "update")
    assert user.read("rules/a.md") == "first\n"

    user.ok("resolve", "pdf", "--theirs")

    assert (user.read("rules/a.md"), user.read("terms/t.md")) == ("second\n", "terms\n")
    user.ok("verify", "--strict")


@pytest.mark.parametrize("upstream", ["same", "newer"])
@pytest.mark.parametrize("removed", ["apart", "rules"])
def test_a_sibling_that_was_removed_stays_removed(user, registry, removed, upstream):
    registry.commit({"skills/pdf/more.md": "See [the other skill](../apart/SKILL.md).\n"})
    user.enter(user.home / "project").ok("install", "-p", registry.url, "-s", "pdf")
    user.ok("remove", removed)
    if upstream == "newer":
        registry.commit({"skills/pdf/notes.md": "newer\n", f"skills/{removed}/b.md": "newer\n"})

    for command in ("update", "sync"):
        user.ok(command)
        assert removed not in user.installed and removed not in user.locked

    assert_reproducible(user)
    user.ok("install", registry.url, "-s", "apart")
    user.ok("update")
    assert "apart" in user.installed


def test_a_teammates_update_does_not_bring_a_removed_sibling_back(user, project, registry, teammate):
    user.ok("remove", "rules")
    project.commit(IGNORED)
    registry.commit({"skills/pdf/notes.md": "newer\n"})
    mate = teammate(project)
    mate.ok("sync")
    mate.ok("update")
    assert mate.installed == ["apart", "pdf", "xlsx"] and mate.read("pdf/notes.md") == "newer\n"


def test_undo_of_an_install_leaves_a_shared_folder_that_it_only_took_over(user, project, registry):
    registry.commit({"skills/doc/SKILL.md": skill("doc", l1="[r](../rules/a.md)"), "skills/rules/a.md": "a\n"})
    project.commit({".gitignore": ".agents/\n"})
    user.ok("install", registry.url, "-s", "doc")
    project.git("checkout", "skillpm.lock")
    user.ok("install", registry.url, "-s", "doc")
    user.ok("undo")
    assert user.read("rules/a.md") == "a\n"
