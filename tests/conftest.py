import pytest

from tests.support.server import GitServer
from tests.support.world import Executable, Repository, User, skill


@pytest.fixture
def user(tmp_path):
    return User(tmp_path / "home")


@pytest.fixture
def server(tmp_path):
    server = GitServer(tmp_path / "served")
    yield server
    server.stop()


@pytest.fixture
def served(server):
    """Makes repositories that the server serves."""
    return lambda name: Repository(server.root / name, f"{server.url}/{name}")


@pytest.fixture
def registry(served):
    registry = served("team/skills")
    registry.commit(
        {
            "README.md": "Skills.\n",
            "skills/pdf/SKILL.md": skill("pdf"),
            "skills/pdf/notes.md": "theirs\n",
            "skills/pdf/run.sh": Executable("#!/bin/sh\necho one\n"),
            "skills/xlsx/SKILL.md": skill("xlsx"),
        }
    )
    return registry


@pytest.fixture
def installed(user, registry):
    """A user who has both of the registry's skills."""
    user.ok("install", registry.url, "--all")
    return user


@pytest.fixture
def project(tmp_path, user, registry):
    """A git project in which `user` has installed both skills. Nothing is committed yet."""
    project = Repository(tmp_path / "project")
    user.enter(project.path).ok("install", "-p", registry.url, "--all")
    return project


@pytest.fixture
def teammate(tmp_path):
    """Makes a user with an empty home and a fresh clone."""

    def clone(project, *options, name="teammate"):
        project.git("clone", "-q", *options, project.path, tmp_path / f"{name}-clone")
        return User(tmp_path / name).enter(tmp_path / f"{name}-clone")

    return clone
