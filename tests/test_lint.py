import re
from pathlib import Path

import pytest

from skillpm.checks.lint_rules import RULES
from tests.support.world import Link, skill, write_files

HIVE = """\
compatibility: Python 3.10+
allowed-tools: Bash(scripts/run.sh) Bash(python scripts/count.py:*) Bash(git:*) Bash(python manage.py)
metadata:
  tags: [统计, words]
x-hive:
  agent: true
  maxSteps: 4
  scripts: {approval: false, timeout: 500, runtimes: [python, node]}
  models: {preferred: reasoning, fallback: default}
  workspace: backend
"""
BLOCK = '#!/usr/bin/env python3\n# /// script\n# requires-python = ">=3.10"\n# dependencies = ["rich>=13"]\n# ///\n'


@pytest.fixture
def lint(user):
    """Writes the files, lints, and returns each problem as `path:line rule`."""

    def run(exit_code, files, *arguments):
        write_files(user.cwd, files)
        result = user.fails(exit_code, "lint", "--json", *arguments).json
        assert all(problem["hint"] for problem in result["problems"])
        return [f"{p['path']}:{p['line']} {p['rule']}" for p in result["problems"]]

    user.enter(user.home / "work")
    return run


def test_host_extensions_are_not_faults(lint):
    desirecore = "version: 1.10\nuser-invocable: true\ndisable_model_invocation: true\ncontext: fork\n"
    rolebox = "model: big\nallowed-tools: [Read]\nreferences:\n  a: docs/a.md\n  b: {path: ../shared/b.md}\n"
    files = {
        "skills/hive/SKILL.md": skill("hive", HIVE, l1="See [the rules](../shared/b.md) and [this](url)."),
        "skills/hive/scripts/run.sh": "echo\n",
        "skills/hive/scripts/count.py": BLOCK,
        "skills/core/SKILL.md": skill("core", desirecore),
        "skills/core/SKILL.zh-CN.md": "步骤\n",
        "skills/box/SKILL.md": skill("box", rolebox),
        "skills/box/docs/a.md": "a\n",
        "skills/shared/b.md": "b\n",
        "skills/one.md": skill("one"),
        "skills/README.md": "Skills.\n",
        "deploy/role.yaml": "kind: Role\n---\nkind: RoleBinding\n",
    }
    assert lint(0, files) == []
    assert "skills/hive/SKILL.md:8 spec-key" in lint(1, {}, "--spec")


def test_every_problem_is_reported_at_once(lint):
    header = (
        "---\nname: a\nallowed-tools: Bash(scripts/gone.sh)\nx-hive:\n  maxSteps: '4'\n  maxsteps: 4\n"
        "  scripts:\n    runtimes: python\nreferences:\n  gone: references/gone.md\n  odd: [x]\nmodel: big\n"
        "allowed_tools: Read\n---\n[gone](gone.md) \u202e\n"
    )
    assert lint(1, {"a/SKILL.md": header, "a/scripts/x.py": BLOCK.replace("rich>=13", "rich>>13")}) == [
        "a/SKILL.md:2 description-missing",
        "a/SKILL.md:3 script-missing",
        "a/SKILL.md:5 hive-type",
        "a/SKILL.md:6 hive-key",
        "a/SKILL.md:8 hive-type",
        "a/SKILL.md:10 reference-missing",
        "a/SKILL.md:11 references-type",
        "a/SKILL.md:15 hidden-text",
        "a/SKILL.md:15 link-broken",
        "a/scripts/x.py:2 script-metadata",
    ]


@pytest.mark.parametrize(
    ("text", "problem", "exit_code", "under_spec"),
    [
        ("---\nname: a\ndescription: 中文\n---\n".encode("gbk"), "3 encoding", 1, 1),
        ("# Steps\n", "1 frontmatter-missing", 1, 1),
        ("\n" + skill("a"), "1 frontmatter-not-first", 1, 1),
        ('---\nname: a\ndescription: "open\n---\n', "3 yaml-invalid", 1, 1),
        (skill("a", "name: a\n"), "4 duplicate-key", 1, 1),
        ("---\ndescription: d\n---\n", "2 name-missing", 1, 1),
        ("---\nname: a\ndescription: 12\n---\n", "3 not-text", 1, 0),
        ("---\nname: a\ndescription: Use when: asked\n---\n", "3 unquoted-colon", 0, 1),
        ("\ufeff" + skill("a"), "1 byte-order-mark", 0, 1),
        (skill("b"), "2 name-mismatch", 0, 1),
        (f"---\nname: a\ndescription: {'d' * 1025}\n---\n", "3 description-length", 0, 1),
        (skill("a", "allowed_tools: Read\n"), "4 misspelt-key", 0, 1),
        (skill("a", "status: disabled\n"), "4 disabled", 0, 1),
        (skill("a", "references: [a.md]\n"), "4 references-type", 1, 1),
    ],
    ids=lambda value: value if isinstance(value, str) and value[0].isdigit() else "",
)
def test_one_fault_is_one_problem(lint, text, problem, exit_code, under_spec):
    assert lint(exit_code, {"a/SKILL.md": text}) == [f"a/SKILL.md:{problem}"]
    lint(under_spec, {}, "--spec")


@pytest.mark.parametrize(
    "block", ["# /// script\n# dependencies = []\n", "# /// script\n# a = \n# ///\n", f"{BLOCK}\n{BLOCK}"]
)
def test_a_bad_script_block(lint, block):
    files = {"a/SKILL.md": skill("a"), "a/x.py": block}
    assert [problem.split()[1] for problem in lint(1, files)] == ["script-metadata"]


def test_what_no_host_or_install_would_take(lint):
    files = {
        "skills/a/skill.md": skill("a"),
        "skills/b/SKILL.md": skill("b"),
        "skills/b/key": Link("../../../key"),
        "skills/c.md": "---\nname: c\n---\n",
    }
    assert lint(1, files) == [
        "skills/a/skill.md:1 file-name",
        "skills/b/SKILL.md:1 not-installable",
        "skills/c.md:2 description-missing",
    ]


def test_names_clash_only_where_they_differ_and_load_together(lint):
    files = {
        "skills/a/SKILL.md": skill("a"),
        ".claude/skills/a": Link("../../skills/a"),
        "copy/a/SKILL.md": skill("a"),
        ".agents/skills/a/SKILL.md": skill("a", l1="As it was installed."),
        **{f"roles/{role}/role.yaml": "skills: [a]\n" for role in "xy"},
        **{f"roles/{role}/skills/a/SKILL.md": skill("a", l1=role) for role in "xy"},
    }
    assert lint(0, files) == []
    assert lint(1, {"copy/a/SKILL.md": skill("a", l1="Other.")}) == ["skills/a/SKILL.md:2 duplicate-name"]


def test_a_role_with_its_subagents(lint, user):
    write_files(user.home, {".config/opencode/skills/everywhere/SKILL.md": skill("everywhere")})
    files = {
        "role.yaml": "skills:\n- bare\n- everywhere\n- gone\nopencode_skills: [own]\nreferences: {r: r.md}\n",
        "skills/bare.md": "No frontmatter.\n",
        "skills/own/SKILL.md": "---\ndescription: d\n---\n",
        "subagents/helper/role.yaml": "name: Helper\nskills: [own]\nreferences: {unread: unread.md}\n",
    }
    assert lint(1, files) == [
        "role.yaml:4 role-skill-missing",
        "role.yaml:5 role-skill-local",
        "role.yaml:6 reference-missing",
        "skills/bare.md:1 frontmatter-missing",
        "skills/own/SKILL.md:2 name-implied",
        "subagents/helper/role.yaml:2 role-skill-missing",
    ]
    assert "role.yaml:1 role-invalid" in lint(1, {"role.yaml": "skills: own\n"}, "role.yaml")


def test_files_inside_a_skill_stand_for_it(lint):
    files = {"a/SKILL.md": skill("b"), "a/references/x.md": "x\n", "a/run.sh": "", "c/SKILL.md": ""}
    assert lint(0, files, "a/references/x.md", "a/run.sh", "a/SKILL.md") == ["a/SKILL.md:2 name-mismatch"]


def test_linting_nothing_is_not_a_pass(user):
    user.fails(2, "lint", saying="There is no skill or role")
    user.fails(2, "lint", "gone", saying="does not exist")


def test_text_and_annotations(user):
    write_files(user.cwd, {"a/SKILL.md": "---\nname: a\n---\n"})
    assert user.fails(1, "lint", "a").out == (
        "a/SKILL.md:2: error: `description` is missing or empty [description-missing]\n"
        "  hint: Add `description:` with what the skill does and when to use it\n"
        "Checked 1 skill: 1 error, 0 warnings\n"
    )
    assert user.fails(1, "lint", "a", "--format", "github").out.startswith("::error file=a/SKILL.md,line=2,title=")


def test_the_manual_lists_every_rule():
    manual = (Path(__file__).parents[1] / "docs/authoring.md").read_text()
    assert set(RULES) <= set(re.findall(r"`([a-z-]+)`", manual))
