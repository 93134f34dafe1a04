"""The manual says what the product does."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.support.world import SKILLPM

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", ["README.md", "docs/guide.md"])
def test_every_transcript_is_real(user, page):
    transcript = "".join(re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", transcript, re.MULTILINE)
    user.env["PATH"] = f"{Path(SKILLPM).parent}:{user.env['PATH']}"
    for command, expected in steps:
        cwd = ROOT if page == "README.md" else user.home
        done = subprocess.run(f"({command}) 2>&1", shell=True, cwd=cwd, env=user.env, stdout=subprocess.PIPE, text=True)
        assert done.stdout == expected, command
    assert len(steps) > 5


def test_every_link_leads_somewhere():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / path if path else page).read_text())
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_command_is_in_the_reference_and_has_an_example(user):
    commands = re.findall(r"(?m)^│ ([a-z]+) ", user.ok("--help").out)
    reference = (ROOT / "docs/reference.md").read_text()
    assert len(commands) > 25 and [name for name in commands if f"`{name}" not in reference] == []
    for name in set(commands) - {"registry", "cache", "rolebox"}:
        assert f"Example: skillpm {name}" in user.ok(name, "--help").out
