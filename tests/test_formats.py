"""What any release stored opens whole in this one. No cache is there to help."""

import pytest

from tests.formats.sample import SAMPLES, unpack, upstream_for
from tests.support.world import files_in, skill, write_files


@pytest.fixture(params=sorted(SAMPLES.glob("*.json")), ids=lambda sample: sample.stem)
def crashed(request, user):
    unpack(request.param, user.home)
    return user


@pytest.fixture
def veteran(crashed):
    crashed.ok("enable", "off", "--offline")
    return crashed


def test_the_journal_is_finished(crashed):
    crashed.fails(2, "list", saying="unfinished")
    assert "Recovered" in crashed.run("sync", "--offline").err
    assert crashed.read("crashed/SKILL.md") == skill("crashed", l3="Mine.", l15="New.")


def test_the_lockfile_receipts_and_config(veteran):
    assert veteran.states() == {
        "crashed": "edited",
        "forked": "saved",
        "held": "held-back",
        "off": "edited",
        "saved": "saved",
    }
    assert [row["name"] for row in veteran.ok("registry", "list", "--json").json["registries"]] == ["team", "example"]
    assert veteran.read("off/SKILL.md") == skill("off", l3="Mine.")


def test_saved_edits_and_forks_are_rebuilt_from_their_patches(veteran):
    before = {name: files_in(veteran.skills / name) for name in ("saved", "forked")}
    write_files(veteran.skills, dict.fromkeys(before))
    veteran.run("sync", "--offline")
    assert {name: files_in(veteran.skills / name) for name in before} == before
    veteran.ok("verify", *before)


def test_content_with_no_source_is_rebuilt_from_its_patch(crashed):
    write_files(crashed.home, {".local": None, "project/.agents": None})
    crashed.enter(crashed.home / "project").ok("sync", "--offline")
    assert crashed.read("loose/SKILL.md") == skill("loose")


def test_a_base_serves_the_next_merge(veteran):
    upstream_for(veteran).force_push({"skills/off/SKILL.md": skill("off", l15="New.")})
    veteran.ok("update", "off")
    assert veteran.read("off/SKILL.md") == skill("off", l3="Mine.", l15="New.")


def test_a_begun_resolution_can_be_finished(veteran):
    (work,) = (veteran.home / ".local").rglob("held/SKILL.md")
    work.write_text(skill("held", l3="Both.", l15="New."))
    veteran.ok("resolve", "held", "--done", "--offline")
    assert veteran.read("held/SKILL.md") == skill("held", l3="Both.", l15="New.")


def test_history_gives_back_a_removed_edit(veteran):
    (removal,) = [c for c in veteran.ok("history", "--json").json["changes"] if c["command"].startswith("remove")]
    veteran.ok("undo", removal["number"])
    assert veteran.read("removed/SKILL.md") == skill("removed", l3="Mine.")
