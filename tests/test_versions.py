import pytest

from tests.support.world import skill


@pytest.fixture
def tagged(user, registry):
    for tag in ("v1.0.0", "v1.2.0", "v1.10.0", "v2.0.0", "v2.1.0-rc.1"):
        registry.commit({"skills/pdf/notes.md": tag}, tag)
    registry.commit({"skills/pdf/notes.md": "head"})
    user.ok("registry", "add", registry.url)
    return registry


def test_what_each_way_of_asking_gets(user, tagged):
    commit = tagged.git("rev-parse", "v1.2.0^{}")
    answers = {
        "1.2.0": "v1.2.0",
        "1": "v1.10.0",
        ">=1.2,<2": "v1.10.0",
        "^1.2": "v1.10.0",
        "~1.2": "v1.2.0",
        ">=2": "v2.0.0",
    }
    answers |= {">=2.1.0rc1": "v2.1.0-rc.1", "v1.0.0": "v1.0.0", "main": "head", commit: "v1.2.0", commit[:9]: "v1.2.0"}
    for asked, expected in answers.items():
        user.ok("install", f"pdf@{asked}")
        assert user.read("pdf/notes.md") == expected, asked
    user.fails(2, "install", "pdf@>2", saying="`2.0.0`, `1.10.0`")
    user.fails(2, "install", "pdf@nope")
    assert user.ok("info", "xlsx", "--json").json["versions"][:2] == ["2.1.0rc1", "2.0.0"]


@pytest.mark.parametrize("tag", ["pdf-v3.0.0", "pdf@3.0.0", "pdf/v3.0.0"])
def test_a_skills_own_tags_come_first(user, tagged, tag):
    tagged.commit({"skills/pdf/notes.md": "own"}, tag)
    user.ok("install", tagged.url, "--all", "--ref", ">=1")
    assert {name: entry["skill_version"] for name, entry in user.locked.items()} == {"pdf": "3.0.0", "xlsx": "2.0.0"}


def test_update_stays_inside_the_range_and_outdated_looks_beyond(user, tagged):
    user.ok("install", "pdf@^1.2")
    tagged.commit({"skills/pdf/notes.md": "v1.11.0"}, "v1.11.0")
    first, *_, last = user.ok("outdated").out.splitlines()
    assert (first, last) == (
        "Would update pdf 1.10.0 -> 1.11.0 in ~/.config/opencode/skills",
        "  2.0.0 lies beyond `^1.2`",
    )
    user.ok("update")
    assert user.read("pdf/notes.md") == "v1.11.0"


def test_a_moved_tag_is_followed_only_by_install(user, tagged):
    user.ok("install", "pdf@1.2.0")
    tagged.commit({"skills/pdf/notes.md": "swapped"}, "v1.2.0")
    user.fails(1, "update", saying="`v1.2.0` of `pdf` was moved")
    assert user.read("pdf/notes.md") == "v1.2.0"
    user.ok("install", "pdf@1.2.0")
    user.ok("update")
    assert user.read("pdf/notes.md") == "swapped"
    tagged.commit({"skills/pdf/SKILL.md": skill("pdf", "version: 1.2.0\n")})
    tagged.git("tag", "-d", "v1.2.0")
    user.fails(1, "update", saying="`v1.2.0` of `pdf` was deleted")


def test_an_installed_skill_is_repinned_by_name_without_a_registry(user, tagged):
    user.ok("install", "pdf")
    user.ok("registry", "remove", "team")
    user.ok("install", "pdf@1.0.0")
    assert user.read("pdf/notes.md") == "v1.0.0"


def test_without_tags_the_declared_version_counts(user, registry):
    registry.commit({"skills/pdf/SKILL.md": skill("pdf", "version: 1.10\n")})
    user.fails(2, "install", registry.url, "-s", "pdf", "--ref", "1.1", saying="`1.10`")
    user.ok("install", registry.url, "-s", "pdf", "--ref", "^1")
    registry.commit({"skills/pdf/SKILL.md": skill("pdf", "version: 2.0\n")})
    assert "outside `^1`" in user.ok("update").out
    assert "1.10" in user.read("pdf/SKILL.md")


def test_a_ref_after_a_hash_in_a_url_is_followed(user, registry):
    first = registry.commit(tag="v1.0.0")
    registry.commit({"skills/pdf/SKILL.md": skill("pdf", l15="Unreleased.")})
    user.ok("install", f"{registry.url}#v1.0.0", "-s", "pdf")
    assert user.locked["pdf"]["commit"] == first


def test_a_pre_release_is_not_installed_by_way_of_the_version_that_it_declares(user, registry):
    registry.commit({"skills/pdf/SKILL.md": skill("pdf", "version: 1.0.0\n")}, tag="v1.0.0")
    registry.commit({"skills/pdf/SKILL.md": skill("pdf", "version: 2.0.0\n", l15="Candidate.")}, tag="v2.0.0-rc.1")
    user.fails(2, "install", registry.url, "-s", "pdf", "--ref", "^2", saying="^2")
