"""The global lockfile, kept in a dotfiles repository."""

import shutil

import pytest

from tests.support.world import User
from tests.test_damage import paste_hint


@pytest.mark.parametrize("linked", ["lockfile", "folder"])
def test_commands_in_the_dotfiles_see_the_global_scope(installed, linked):
    dotfiles = installed.home / "dotfiles"
    if linked == "folder":
        installed.lockfile.parent.rename(dotfiles)
        installed.lockfile.parent.symlink_to(dotfiles)
    else:
        dotfiles.mkdir()
        installed.lockfile.symlink_to(installed.lockfile.rename(dotfiles / "skillpm.lock"))
    (dotfiles / "zsh").mkdir()
    for installed.cwd, name in ((dotfiles, "pdf-tools"), (dotfiles / "zsh", "commit-message")):
        installed.ok("install", name)
        installed.ok("sync")
        installed.ok("verify")
        assert name in installed.installed and name in (dotfiles / "skillpm.lock").read_text()
    assert list(installed.home.rglob("~")) == []


@pytest.mark.parametrize("has_a_lockfile", [False, True])
def test_before_the_link_is_made_the_lockfile_is_refused(tmp_path, installed, has_a_lockfile):
    user = User(tmp_path / "new machine")
    if has_a_lockfile:
        user.ok("install", "commit-message")
    user.cwd = user.home / "dotfiles"
    user.cwd.mkdir()
    shutil.copy(installed.lockfile, user.cwd)
    for command in (["sync"], ["update"], ["verify"], ["install", "pdf-tools"]):
        result = user.fails(2, *command, saying="global")
    assert [path.name for path in user.cwd.iterdir()] == ["skillpm.lock"]
    paste_hint(user, result)
    user.ok("sync")
    assert {"pdf", "xlsx"} <= set(user.installed)
