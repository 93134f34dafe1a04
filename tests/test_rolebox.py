"""rolebox's lockfile and digests, and roles: `rolebox info`, `which --role`, `compose` and `install --role`."""

import pytest

from tests.support.world import Link, files_in, skill, write_files

DEMO = {
    ".keep": "",
    "README.md": "r\n",
    "role.yaml": "name: Demo\nprompt: hi\nskills: [a]\n",
    "skills/a_b.md": "2\n",
    "skills/a-b.md": "1\n",
    "skills/a/references/x.md": "x\n",
    "skills/a/SKILL.md": "s\n",
}
# The first of each pair is rolebox 0.13's own; the second comes from a re-implementation of its later digest.
PLAIN = (
    "sha256-00d34d50a4dabe1a29c3d7cad453990c25af08e9f394a914d218723102cf24e4",
    "sha256-6549e0fcc777591dd3ae4751d60965df6fa5b339de2e79568f07ce8f206545ca",
)
LINKED = (
    "sha256-61a891a2f5110c0766ace116dbc96d09cffd42f5ac36e20974ffa34ef8658355",
    "sha256-1b22e8fe4ff982570bf5a275016691cab879c39c5740c234038af67328ca175f",
)
CHECKLIST = "skills/code-review-checklist"


def lock(user, **digests):
    entries = "".join(
        f"  - {{role: {role}, registry: hub, version: 1.10, installedAt: 2026-01-02T03:04:05Z, integrity: {digest}}}\n"
        for role, digest in digests.items()
    )
    write_files(user.home, {".config/rolebox/rolebox.lock": f"version: 1\nroles:\n{entries}"})


@pytest.fixture
def demo(user):
    folder = user.home / ".local/share/rolebox/roles/hub/demo@1.10"
    write_files(folder, DEMO)
    lock(user, demo=PLAIN[0])
    return folder


@pytest.fixture
def role(user):
    header = "allowed-tools: [Read, Grep]\nreferences:\n  security-guide: references/security-guide.md\n"
    files = {
        "role.yaml": "name: Code Reviewer\nskills:\n  - code-review-checklist\n",
        f"{CHECKLIST}/SKILL.md": skill("code-review-checklist", header),
        f"{CHECKLIST}/references/security-guide.md": "---\ndescription: 安全审查规则\n---\nRules.\n",
    }
    write_files(user.home / "reviewer", files)
    return user.home / "reviewer"


@pytest.mark.parametrize("digest", [*PLAIN, *LINKED])
def test_either_digest_passes_until_a_file_changes(user, demo, digest):
    if digest in LINKED:
        write_files(demo, {"skills/link": Link("a")})
        (demo / "empty").mkdir()
    lock(user, demo=digest)
    check = user.ok("rolebox", "info", "demo", "--check", "--json").json["integrityCheck"]
    assert check == {"passed": True, "expected": digest, "actual": digest}

    write_files(demo, {"README.md": "changed\n"})
    user.fails(1, "rolebox", "info", "demo", "--check", saying="Integrity check failed")
    user.fails(1, "info", "demo", "--check", saying="Integrity check failed")
    assert not user.fails(1, "rolebox", "info", "demo", "--check", "--json").json["integrityCheck"]["passed"]


def test_json_has_the_keys_of_rolebox_and_leaves_out_what_is_absent(user, demo):
    yaml = "name: Demo\ntemperature: 0.1\nopencode_skills: [b]\nskills: [a]\ncollaboration: {max_iterations: 3}\n"
    write_files(demo, {"role.yaml": yaml, "subagents/x/role.yaml": "name: X\n", "skills/a/SKILL.md": skill("a")})
    write_files(user.home, {".config/opencode/rolebox/demo": Link(str(demo))})
    found = user.ok("rolebox", "info", "demo", "--json").json

    assert [(p["kind"], p["name"], p["line"]) for p in found.pop("problems")] == [("missing-skill", "b", 3)]
    assert found == {
        "role": "demo",
        "name": "Demo",
        "version": "1.10",
        "registry": "hub",
        "installedAt": "2026-01-02T03:04:05Z",
        "integrity": PLAIN[0],
        "path": str(demo),
        "temperature": 0.1,
        "skills": ["a", "b"],
        "functions": ["plan", "execute"],
        "subagents": [{"name": "X"}],
        "collaboration": {"maxIterations": 3},
        "sync": {"synced": True, "symlinkValid": True},
        "folderExists": True,
    }


def test_only_the_references_that_rolebox_reads_are_reported(user, demo):
    declares = "name: X\nreferences: {guide: gone.md}\n"
    write_files(demo, {"role.yaml": declares, "subagents/x/role.yaml": declares})
    problems = user.ok("rolebox", "info", "demo", "--json").json["problems"]
    assert [(p["kind"], p["file"]) for p in problems] == [("missing-reference", str(demo / "role.yaml"))]


def test_a_missing_folder_fails_and_the_other_roles_are_still_checked(user, demo):
    lock(user, gone=PLAIN[0], demo=PLAIN[0])
    user.fails(1, "rolebox", "info", "gone", saying="is missing")
    roles = user.fails(1, "rolebox", "info", "--check", "--json").json["roles"]
    assert {role["role"]: role["integrityCheck"]["passed"] for role in roles} == {"gone": False, "demo": True}


def test_a_mismatch_is_explained_whatever_became_of_the_folder(user, demo):
    write_files(demo, {"说明.md": "x\n", "role.yaml": "name: 'open\n", "loop": Link("."), "broken": Link("nowhere")})
    result = user.fails(1, "rolebox", "info", "demo", "--check", saying="not ASCII")
    assert "role.yaml:1: the YAML cannot be read" in result.err


@pytest.mark.parametrize("text", ["", "[", "version: 2\n", "version: 1\nroles: 3\n", "version: 1\nroles: [x]\n"])
def test_a_lockfile_without_usable_roles_never_passes(user, text):
    write_files(user.home, {"elsewhere/rolebox.lock": text})
    user.env["ROLEBOX_CONFIG_DIR"] = str(user.home / "elsewhere")
    user.fails(2, "rolebox", "info", "--check", saying="~/elsewhere/rolebox.lock")


def test_a_skill_with_one_reference_composes_cleanly(user, role):
    result = user.ok("compose", "code-review-checklist", "--role", role)
    assert result.err == ""
    assert result.out == (
        "SKILL                  REFERENCES  SOURCE\n"
        "code-review-checklist  1           reviewer\n\n"
        "REFERENCE       SKILLS                 DESCRIPTION\n"
        "security-guide  code-review-checklist  安全审查规则\n\n"
        "1 skill, 1 reference, 0 conflicts, 0 missing\n"
    )


def test_a_skill_that_is_not_found_is_missing(user, role):
    write_files(role, {"role.yaml": "skills: [mine]\n", "skills/mine/notes.md": "x\n"})
    user.fails(1, "compose", "--role", role, saying="0 skills, 0 references, 0 conflicts, 1 missing")
    assert user.fails(2, "which", "mine", "--role", role).out.count("absent") == 4


@pytest.mark.parametrize(
    ("content", "saying"),
    [("---\nname: [x\n---\n", "frontmatter cannot be read"), (b"---\nname: caf\xe9\n---\n", "not UTF-8")],
)
def test_a_skill_that_cannot_be_read_is_found_with_a_warning(user, role, content, saying):
    write_files(role, {f"{CHECKLIST}/SKILL.md": content})
    user.fails(0, "compose", "--role", role, saying=saying)


def test_a_reference_without_a_file_is_skipped_with_a_warning(user, role):
    write_files(role, {f"{CHECKLIST}/references/security-guide.md": None})
    result = user.fails(0, "compose", "--role", role, saying="SKILL.md:6: the reference `security-guide` has no file")
    assert "1 skill, 0 references" in result.out


def test_one_name_at_two_paths_is_a_conflict_and_one_path_counts_once(user, role):
    shared = "allowed-tools: Bash\nreferences:\n  style: {path: ../../references/house_style.md}\n"
    files = {
        "role.yaml": "skills: [code-review-checklist, audit, lint]\n",
        "references/house_style.md": "x\n",
        "skills/audit/SKILL.md": skill("audit", shared),
        "skills/audit/references/security-guide.md": "x\n",
        "skills/audit/references/.hidden.md": "x\n",
        "skills/lint/SKILL.md": skill("lint", shared),
    }
    write_files(role, files)
    found = user.fails(1, "compose", "--role", role, "--json").json

    assert found["summary"] == {"skills": 3, "references": 3, "conflicts": 1, "missing": 0}
    assert found["conflicts"][0]["name"] == "security-guide" and found["tools_differ"]
    assert found["references"][-1]["skills"] == ["audit", "lint"]
    assert not user.ok("compose", "audit", "lint", "--role", role, "--json").json["tools_differ"]


def test_subagents_have_their_own_skills_and_inline_ones_win(user, role):
    files = {
        "role.yaml": "\ufeffsubagents:\r\n- {name: Deep Researcher, skills: [a]}\r\n- {name: Bare, skills: [b]}\r\n",
        "subagents/deep-researcher/role.yaml": "name: Deep Researcher\nskills: [overruled]\n",
        "subagents/deep-researcher/skills/a.md": skill("a"),
        "subagents/deep-researcher/subagents/intern/role.yaml": "name: Intern\nskills: [a]\n",
        "skills/b.md": skill("b"),
    }
    write_files(role, files)
    found = user.fails(1, "compose", "--role", role, "--json").json
    sources = {part["name"]: part["sources"] for part in found["skills"]}
    assert sources == {"a": ["reviewer/deep-researcher"], "b": ["reviewer/bare"]}
    assert found["missing"] == [{"name": "a", "source": "reviewer/deep-researcher/intern"}]


@pytest.mark.parametrize(
    "yaml",
    ["name: x\nskills: a\n", "skills:\n  - {a: b}\n", "a: 1\na: 2\n", "subagents:\n  - x\n", "subagents:\n- {}\n"],
)
def test_a_bad_role_is_refused_with_its_line(user, role, yaml):
    write_files(role, {"role.yaml": yaml})
    user.fails(2, "compose", "--role", role, saying="~/reviewer/role.yaml:2: ")


def test_which_follows_the_order_of_rolebox(user, role):
    write_files(role, {"role.yaml": "opencode_skills: [a]\n", "skills/a.md": skill("a")})
    user.write("a/SKILL.md", skill("a"))
    result = user.fails(0, "which", "a", "--role", role, saying="its manual says")
    assert result.out == (
        "rolebox, for reviewer\n"
        "  absent    ~/reviewer/skills/a/SKILL.md\n"
        "  wins      ~/reviewer/skills/a.md\n"
        "  shadowed  ~/.config/opencode/skills/a/SKILL.md\n"
        "  absent    ~/.config/opencode/skills/a.md\n"
    )


def test_compose_needs_no_role(installed):
    installed.fails(1, "compose", "pdf", "xlsx", "nope", saying="2 skills, 0 references, 0 conflicts, 1 missing")


def test_install_puts_what_a_role_lacks_where_rolebox_finds_it(user, role, registry):
    registry.commit({"skills/words/SKILL.md": skill("docx")})
    user.ok("registry", "add", registry.url)
    files = {
        "role.yaml": "skills: [code-review-checklist, pdf, docx]\nopencode_skills: [xlsx]\n",
        "subagents/helper/role.yaml": "name: Helper\nskills: [pdf]\n",
    }
    write_files(role, files)
    before = files_in(role)
    user.ok("install", "--role", role, "--dry-run")
    assert files_in(role) == before

    user.ok("install", "--role", role)
    assert {name: entry["folders"] for name, entry in user.locked.items()} == {
        "docx": ["~/reviewer/skills"],
        "pdf": ["~/reviewer/skills", "~/reviewer/subagents/helper/skills"],
        "xlsx": ["~/.config/opencode/skills"],
    }
    user.ok("compose", "--role", role)
    user.ok("verify")
    user.fails(0, "install", "--role", role, saying="has every skill")


def test_a_project_keeps_opencode_skills_in_the_role_and_says_so(user, registry):
    user.enter(user.home / "project").ok("registry", "add", registry.url)
    write_files(user.cwd, {"role.yaml": "opencode_skills: [xlsx]\n"})
    user.fails(0, "install", "-p", "--role", ".", saying="its manual says")
    assert (user.cwd / "skills/xlsx/SKILL.md").is_file()


def test_a_role_cannot_name_a_source_and_one_failure_stops_no_other(user, role, registry):
    user.ok("install", registry.url, "-s", "pdf", "-a", "cursor")  # in no registry, so it is copied as locked
    write_files(role, {"role.yaml": f"skills: [pdf, nope, '{registry.url}']\n"})
    result = user.fails(2, "install", "--role", role, saying="is not the name of a skill")
    assert "no skill `nope`" in result.err
    assert (role / "skills/pdf/SKILL.md").is_file()


def test_named_skills_go_into_the_role(user, role, registry):
    user.fails(0, "install", registry.url, "-s", "pdf", "--role", role, saying="does not declare `pdf`")
    assert (role / "skills/pdf/SKILL.md").is_file()
    user.fails(2, "install", "--role", role, "-a", "opencode", saying="decides where")
