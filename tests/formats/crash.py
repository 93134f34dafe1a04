"""A home with one of each stored file, whose last command was killed."""

from tests.support.faults import RENAMES, failing
from tests.support.world import Executable, Repository, skill, write_files

_URL = "https://git.example.invalid/skills"
_NAMES = ("saved", "held", "off", "removed", "crashed")


def upstream_for(user):
    """The registry, whose path only git's config knows."""
    registry = Repository(user.home.with_name("registry"))
    write_files(user.home, {".gitconfig": f'[url "{registry.url}"]\ninsteadOf = {_URL}\n'})
    files = {f"skills/{name}/SKILL.md": skill(name) for name in _NAMES}
    registry.commit(
        files | {"skills/saved/run.sh": Executable("#!/bin/sh\n"), "skills/saved/dos.txt": "a\r\n"}, "v1.0.0"
    )
    return registry


def live_in(user):
    registry = upstream_for(user)
    user.ok("registry", "add", _URL, "--name", "team")
    user.ok("install", "saved@^1", *_NAMES[1:])
    for name in _NAMES:
        user.write(f"{name}/SKILL.md", skill(name, l3="Mine."))
    user.write("saved/logo.bin", b"\0\1")
    user.ok("save", "saved")
    user.ok("fork", "saved", "forked")
    user.ok("disable", "off")
    registry.commit({"skills/held/SKILL.md": skill("held", l3="Theirs.", l15="New.")})
    user.fails(1, "update", "held")
    user.run("resolve", "held")

    write_files(user.home, {"Downloads/loose/SKILL.md": skill("loose")})
    user.enter(user.home / "project").ok("install", "-p", "../Downloads/loose")
    write_files(user.home, {"Downloads": None})

    user.cwd = user.home
    user.ok("remove", "removed", "--force")
    registry.commit({"skills/crashed/SKILL.md": skill("crashed", l15="New.")})
    assert user.run("update", "crashed", through=failing(RENAMES, 4, "signal=KILL")).exit_code < 0
