"""Cases that ordinary teamwork does not reach: rounds of `resolve`, copies that disagree, and keys on the move."""

from pathlib import Path

import pytest

from tests.support.world import Link, files_in, skill, write_files
from tests.test_resolve import PDF, walk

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
