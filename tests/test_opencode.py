"""The real opencode, offline, must load exactly the skills that skillpm reports."""

import json
import os
import shutil
import socket
import subprocess
from functools import cache
from pathlib import Path

import pytest

from tests.support.world import skill

OPENCODE = os.environ.get("SKILLPM_TEST_OPENCODE")
SWITCHES = ("PURE", *(f"DISABLE_{x}" for x in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")))

pytestmark = pytest.mark.skipif(not OPENCODE, reason="SKILLPM_TEST_OPENCODE does not name an opencode executable")


@cache
def without_network():
    """Where the system allows no network namespace, the closed proxy still stands in the way."""
    for command in (["unshare", "-n"], ["unshare", "-rn"]) if shutil.which("unshare") else ():
        if subprocess.run([*command, "true"], capture_output=True).returncode == 0:
            return command
    return []


def loaded(user):
    """Each skill that opencode lists, by name."""
    output = user.home / "opencode.json"  # it may exit before it has filled a pipe
    with socket.socket() as closed, output.open("wb") as out:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        env = user.env | {f"OPENCODE_{switch}": "1" for switch in SWITCHES}
        env |= {"npm_config_offline": "true", "DO_NOT_TRACK": "1", "HTTP_PROXY": proxy, "HTTPS_PROXY": proxy}
        command = [*without_network(), OPENCODE, "debug", "skill"]
        subprocess.run(command, cwd=user.cwd, env=env, stdin=subprocess.DEVNULL, stdout=out, check=True, timeout=120)
    return {found["name"]: found for found in json.loads(output.read_bytes()) if found["name"] != "customize-opencode"}


def agree(user, *names):
    skills = loaded(user)
    assert {name: Path(found["location"]) for name, found in skills.items()} == {
        name: user.skills / name / "SKILL.md" for name in names
    }
    assert [name for name, state in sorted(user.states().items()) if state != "disabled"] == list(names)
    # A stray copy has the name of its original, so opencode's list alone would hide it.
    everything = user.ok("list", "--all", "--json").json["skills"]
    assert [row["name"] for row in everything if row["state"] != "disabled"] == list(names)
    return skills


@pytest.mark.parametrize("scope", ["global", "project"])
def test_opencode_lists_what_skillpm_reports(request, user, registry, scope):
    request.getfixturevalue("installed" if scope == "global" else "project")
    agree(user, "pdf", "xlsx")

    user.write("pdf/SKILL.md", skill("pdf", l3="Mine."))
    registry.commit({"skills/pdf/SKILL.md": skill("pdf", l3="Theirs.")})
    user.fails(1, "update")
    assert user.states()["pdf"] == "held-back"
    content = agree(user, "pdf", "xlsx")["pdf"]["content"]
    assert "Mine." in content and "Theirs." not in content

    user.ok("fork", "xlsx", "sheets")
    agree(user, "pdf", "sheets", "xlsx")
    user.ok("disable", "xlsx")
    agree(user, "pdf", "sheets")
    user.ok("enable", "xlsx")
    agree(user, "pdf", "sheets", "xlsx")
    user.ok("remove", "pdf", "--force")
    agree(user, "sheets", "xlsx")
    user.ok("undo")
    assert "Mine." in agree(user, "pdf", "sheets", "xlsx")["pdf"]["content"]


def test_which_knows_what_opencode_drops(user):
    files = {
        "bom": "\ufeff---\r\nname: bom\r\ndescription: x\r\n---\r\n",
        "colon": "---\nname: colon\ndescription: Use when: asked\n---\n",
        "off": "---\nname: off\ndescription: x\nstatus: disabled\n---\n",
        "latin": b"---\nname: latin\ndescription: caf\xe9\n---\n",
        "terse": "---\nname: terse\n---\n",
        "blank": '---\nname: blank\ndescription: ""\n---\n',
        "empty": "---\nname: empty\ndescription:\n---\n",
        "listed": "---\nname: listed\ndescription: [a, b]\n---\n",
        "nameless": "---\ndescription: x\n---\n",
        "123": "---\nname: 123\ndescription: x\n---\n",
        "twice": "---\nname: twice\ndescription: x\ndescription: y\n---\n",
        "quote": '---\nname: quote\ndescription: "x\n---\n',
        "late": "\n---\nname: late\ndescription: x\n---\n",
        "bare": "Only text.\n",
    }
    for name, content in files.items():
        user.write(f"{name}/SKILL.md", content)
    assert {name for name in files if user.run("which", name, "-a", "opencode").exit_code == 0} == set(loaded(user))
