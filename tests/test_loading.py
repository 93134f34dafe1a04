"""Which copy each agent loads: `which` and `list --all`."""

from tests.support.world import Link, files_in, skill, write_files


def states(user, name, agent):
    (answer,) = user.run("which", name, "-a", agent, "--json").json["hosts"]
    found = (candidate for candidate in answer["candidates"] if candidate["state"] != "absent")
    return [(candidate["path"].removeprefix(f"{user.home}/"), candidate["state"]) for candidate in found]


def everywhere(user):
    rows = user.ok("list", "--all", "--json").json["skills"]
    return [(row["name"], row["scope"], *row["folders"], row["state"], row["shadowed_by"]) for row in rows]


def test_desirecore_prefers_project_to_agent_to_global(user):
    places = ["work/.claude/skills", ".desirecore/agents/legal/skills", ".desirecore/skills"]
    files = [f"{place}/pdf/SKILL.md" for place in places]
    write_files(user.home, {file: skill(f"名字{number}") for number, file in enumerate(files)})
    assert states(user, "pdf", "desirecore:legal") == [(files[1], "wins"), (files[2], "shadowed")]
    assert everywhere(user)[1][-1] == "~/.desirecore/agents/legal/skills/pdf (for desirecore:legal)"

    user.enter(user.home / "work")
    assert states(user, "pdf", "desirecore") == [(files[0], "wins"), (files[2], "shadowed")]
    assert everywhere(user) == [
        ("pdf", "project", ".claude/skills", "unmanaged", None),
        ("pdf", "agent", "~/.desirecore/agents/legal/skills", "unmanaged", ".claude/skills/pdf (for desirecore:legal)"),
        ("pdf", "global", "~/.desirecore/skills", "unmanaged", ".claude/skills/pdf (for desirecore)"),
    ]


def test_opencode_goes_by_frontmatter_name_and_has_no_winner_between_two(installed):
    assert states(installed, "pdf", "opencode") == [(".config/opencode/skills/pdf/SKILL.md", "wins")]

    write_files(installed.home, {".claude/skills/old/backup/SKILL.md": skill("pdf")})
    assert [state for _, state in states(installed, "pdf", "opencode")] == ["tied", "tied"]
    installed.fails(0, "which", "pdf", saying="at random")
    assert {name for name, *_, shadow in everywhere(installed) if shadow and "at random" in shadow} == {"backup", "pdf"}


def test_which_says_why_a_skill_is_dropped(user):
    user.write("a/SKILL.md", "---\ndescription: No name.\n---\n")
    user.write("b/SKILL.md", skill("other"))
    user.fails(2, "which", "a", saying="it has no `name`")
    user.fails(2, "which", "b", saying="knows it as `other`")
    user.fails(2, "which", "../a", saying="not its path")


def test_copies_for_two_agents_shadow_each_other_only_once_they_differ(installed):
    installed.ok("install", "pdf", "-a", "claude-code")
    assert not any(shadow for *_, shadow in everywhere(installed))

    installed.write("pdf/notes.md", "mine\n")
    assert [(state, bool(shadow)) for name, *_, state, shadow in everywhere(installed) if name == "pdf"] == [
        ("clean", True),
        ("edited", True),
    ]


def test_every_scope_is_listed_once_and_nothing_is_written(user, project, registry):
    user.ok("install", "-g", registry.url, "-s", "pdf", "-a", "cursor")
    user.ok("disable", "xlsx")
    files = {
        ".agents/skills/mine/SKILL.md": skill("mine"),
        ".claude/skills/mine": Link("../../.agents/skills/mine"),
        ".claude/skills/broken/SKILL.md": Link("nowhere"),
    }
    write_files(user.home, files)
    before = files_in(project.path)
    assert everywhere(user) == [
        ("broken", "global", "~/.claude/skills", "unmanaged", None),
        ("mine", "global", "~/.agents/skills", "unmanaged", None),
        ("pdf", "project", ".agents/skills", "clean", None),
        ("pdf", "global", "~/.cursor/skills", "clean", None),
        ("xlsx", "project", ".agents/skills", "disabled", None),
    ]
    assert files_in(project.path) == before
