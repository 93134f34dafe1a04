"""What was asked for stays asked for, and is reported as it is."""

import hashlib
import re

import pytest

from tests.support.scenes import IGNORED, assert_reproducible, commit, pull
from tests.support.world import skill, write_files

PDF = "skills/pdf/SKILL.md"


@pytest.fixture
def refs(registry):
    """The ways to name the registry's present commit."""
    head = registry.commit(tag="v1.0.0")
    registry.git("tag", "reviewed")
    registry.git("branch", "stable")
    return {"version-tag": "v1.0.0", "tag": "reviewed", "branch": "stable", "commit": head, "short-commit": head[:8]}


@pytest.mark.parametrize(
    ("kind", "answer"), [("version-tag", "--mine"), ("commit", "--theirs"), ("branch", "--mine"), ("tag", "--done")]
)
def test_an_old_hold_does_not_erase_a_teammates_pin(user, refs, project, registry, teammate, kind, answer):
    project.commit(IGNORED)
    mate = teammate(project)
    user.write("pdf/SKILL.md", skill("pdf", l3="Mine."))
    registry.commit({PDF: skill("pdf", l3="Theirs.", l15="Beyond the pin.")})
    user.fails(1, "update")
    if answer == "--done":
        work = user.cwd / user.ok("resolve", "pdf", "--json").json["work_copy"]
        write_files(work, {"SKILL.md": skill("pdf", l3="Mine.", l15="Beyond the pin.")})
    mate.ok("install", registry.url, "-s", "pdf", "--ref", refs[kind])
    commit(mate)
    pull(user, mate)
    user.ok("sync")

    user.run("resolve", "pdf", answer)

    assert user.locked["pdf"] == mate.locked["pdf"]
    assert user.read("pdf/SKILL.md") == skill("pdf", l3="Mine.") and user.states()["pdf"] == "edited"


@pytest.mark.parametrize("command", ["outdated", "update"])
@pytest.mark.parametrize("kind", ["short-commit", "commit", "tag", "version-tag"])
def test_an_exact_pin_is_called_pinned_and_not_up_to_date(user, registry, refs, kind, command):
    user.ok("install", registry.url, "-s", "pdf", "--ref", refs[kind])
    registry.commit({PDF: skill("pdf", l15="New.")})

    text = user.ok(command).text.lower()

    assert "pinned" in text and "up to date" not in text
    assert [row["status"] for row in user.ok(command, "--json").json["skills"]] != ["up-to-date"]
    assert user.read("pdf/SKILL.md") == skill("pdf")


@pytest.mark.parametrize("asked", ["reviewed", "stable", "^1.0"])
def test_list_shows_what_was_asked_for(user, registry, refs, asked):
    registry.commit({PDF: skill("pdf", "version: 1.0.1\n")}, "v1.0.1")
    registry.git("tag", "-f", "reviewed")
    user.ok("install", registry.url, "-s", "pdf", "--ref", asked)
    user.ok("install", registry.url, "-s", "xlsx")

    assert asked in user.ok("list").out
    assert [row["asked"] for row in user.ok("list", "--json").json["skills"]] == [asked, None]


@pytest.mark.parametrize("tampering", ["hash", "hash-and-copy", "mode", "dropped-file"])
def test_a_lockfile_whose_files_are_not_upstreams_is_not_up_to_date(user, project, tampering):
    real, forged = (hashlib.sha256(text).hexdigest() for text in (b"theirs\n", b"forged\n"))
    old, new = {"mode": (" executable", ""), "dropped-file": (r'\s*"notes.md": "[^"]*",', "")}.get(
        tampering, (real, forged)
    )
    for path in (user.lockfile, user.skills / ".skillpm/pdf.json"):
        text, count = re.subn(old, new, path.read_text())
        assert count or path != user.lockfile
        path.write_text(text)
    if tampering == "hash-and-copy":
        user.write("pdf/notes.md", "forged\n")

    for command in ("outdated", "update"):
        result = user.run(command, "pdf", "--json")
        assert "up-to-date" not in [row["status"] for row in result.json.get("skills", ())]

    if result.exit_code == 0:
        assert real in user.lockfile.read_text()
        user.ok("restore", "pdf")
        assert_reproducible(user)
