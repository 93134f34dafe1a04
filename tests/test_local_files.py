"""Local files stay on this machine: they survive updates, and reach no patch, lockfile or zip."""

import json
import zipfile

import pytest

from skillpm.disk.local_files import is_secret, local_among
from skillpm.disk.reading import read_folder, read_tree
from skillpm.model.tree import File
from tests.support.world import Link, Repository, files_in, skill, write_files

SECRET = "s3cr3t" * 8
KEY = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{SECRET}\n-----END OPENSSH PRIVATE KEY-----\n"
SHIPPED = {"SKILL.md": skill("api"), ".env.example": "KEY=\n", ".gitignore": ".env\nvenv/\n*.log\nsecrets/\n"}
LOCAL = {
    ".env": f"KEY={SECRET}\n",
    "debug.log": SECRET,
    "secrets/token": SECRET,
    "config/deploy": KEY,
    "venv/pyvenv.cfg": f"home = /{SECRET}\n",
    "venv/bin/python": Link("/usr/bin/python3"),
}
NAMED = [".env", "config/deploy", "debug.log", "secrets/token", "venv"]


def add_local_files(folder):
    write_files(folder, LOCAL)
    (folder / ".env").chmod(0o600)
    (folder / "secrets").chmod(0o700)


def assert_local_files_in(folder):
    found = files_in(folder)
    assert {name: found.get(name) for name in LOCAL} == {
        name: text if isinstance(text, Link) else (text.encode(), False) for name, text in LOCAL.items()
    }
    assert (folder / ".env").stat().st_mode & 0o777 == 0o600


def leaks(root, besides=None):
    """The files under `root` that hold the secret."""
    paths = (path for path in root.rglob("*") if path.is_file() and not path.is_symlink())
    return [p for p in paths if not (besides and p.is_relative_to(besides)) and SECRET.encode() in p.read_bytes()]


def assert_names_them(result):
    assert [name for name in NAMED if name not in result.text] == [], result.text


@pytest.fixture
def api(user, project, registry):
    """The folder of a project's skill, to which the user has added local files."""
    registry.commit({f"skills/api/{name}": text for name, text in SHIPPED.items()})
    user.ok("install", registry.url, "-s", "api")
    add_local_files(user.skills / "api")
    return user.skills / "api"


@pytest.fixture
def dev(tmp_path):
    """A skill that its author is working on, in a repository."""
    dev = Repository(tmp_path / "dev")
    dev.commit({f"skills/api/{name}": text for name, text in SHIPPED.items()})
    add_local_files(dev.path / "skills/api")
    return dev


def test_save_records_the_edit_and_names_what_it_leaves_out(user, project, api, teammate):
    user.edit("api/SKILL.md", "Step 3 of api.", "Mine.")
    assert_names_them(user.ok("save"))
    assert leaks(project.path, besides=api) == []
    assert_local_files_in(api)
    write_files(project.path, {".gitignore": ".agents/\n"})
    project.commit()
    other = teammate(project)
    other.ok("sync")
    assert other.read("api/SKILL.md") == skill("api", l3="Mine.")
    assert sorted(files_in(other.skills / "api")) == sorted(SHIPPED)


def test_fork_does_not_record_them(user, project, api):
    assert_names_them(user.ok("fork", "api", "mine"))
    assert leaks(project.path, besides=user.skills) == []
    assert ".env" not in user.lockfile.read_text().replace(".env.example", "")
    assert_local_files_in(api)


def test_they_survive_an_update_with_their_modes(user, registry, api):
    registry.commit({"skills/api/SKILL.md": skill("api", l15="New."), "skills/api/secrets/.keep": ""})
    registry.git("add", "-f", "skills/api/secrets/.keep")
    registry.commit()
    user.ok("update")
    assert user.read("api/SKILL.md") == skill("api", l15="New.")
    assert_local_files_in(api)
    assert (api / "secrets").stat().st_mode & 0o777 == 0o700
    assert user.states()["api"] == user.states()["pdf"]


def test_an_update_that_needs_a_local_files_place_does_not_take_it(user, registry, api):
    registry.commit({"skills/api/config/deploy": "theirs\n", "skills/pdf/notes.md": "newer\n"})
    user.fails(1, "update", saying="config/deploy")
    assert_local_files_in(api)
    assert user.read("pdf/notes.md") == "newer\n"


def test_remove_puts_them_into_history(user, api):
    user.ok("remove", "api")
    assert not api.exists()
    user.ok("undo")
    assert_local_files_in(api)


def test_restore_keeps_them(user, api):
    user.edit("api/SKILL.md", "Step 3 of api.", "Mine.")
    user.ok("restore", "api")
    assert user.read("api/SKILL.md") == skill("api")
    assert_local_files_in(api)


def test_verify_names_them_and_fails_only_when_strict(user, api):
    assert_names_them(user.ok("verify"))
    assert_names_them(user.fails(1, "verify", "--strict"))


def test_a_local_install_and_its_update_leave_them_out(user, project, dev):
    assert_names_them(user.ok("install", dev.path / "skills/api"))
    write_files(dev.path, {"skills/api/SKILL.md": skill("api", l15="New.")})
    assert_names_them(user.ok("update", "api"))
    assert user.read("api/SKILL.md") == skill("api", l15="New.")
    assert sorted(files_in(user.skills / "api")) == sorted(SHIPPED)
    assert leaks(project.path) == leaks(user.home) == []


def test_pack_leaves_them_out_and_no_link_brings_them_in(user, dev):
    write_files(dev.path, {".gitignore": "private/\n", "skills/other/private/token": SECRET})
    links = {"settings": ".env", "token": "../other/private/token", ".env.local": "/etc/hostname"}
    write_files(dev.path / "skills/api", {name: Link(target) for name, target in links.items()})
    assert_names_them(user.ok("pack", dev.path / "skills/api"))
    with zipfile.ZipFile(user.cwd / "api.zip") as packed:
        assert packed.namelist() == [f"api/{name}" for name in sorted(SHIPPED)]


def test_pack_keeps_what_git_tracks_and_warns_of_a_key_in_it(user, dev):
    dev.git("add", "-f", "skills/api/debug.log", "skills/api/config/deploy")
    assert "The zip holds `config/deploy`" in user.ok("pack", dev.path / "skills/api").text
    with zipfile.ZipFile(user.cwd / "api.zip") as packed:
        assert {"api/debug.log", "api/config/deploy"} <= set(packed.namelist())


def test_a_zips_secrets_reach_no_patch(tmp_path, user, project):
    with zipfile.ZipFile(tmp_path / "api.zip", "w") as archive:
        for name, text in {**SHIPPED, ".env": SECRET, "config/deploy": KEY}.items():
            archive.writestr(f"api/{name}", text)
    assert "`.env`, `config/deploy`" in user.ok("install", tmp_path / "api.zip").text
    assert sorted(files_in(user.skills / "api")) == sorted(SHIPPED)
    assert leaks(project.path) == []


@pytest.mark.parametrize(
    "whole_skill",
    ["", ".agents/", ".agents/**", "/.agents/skills/*", ".agents/skills/*/*", "**/skills/*/*", "*", "api", ".*", "*/"],
)
def test_only_a_rule_about_the_file_makes_it_local(tmp_path, whole_skill):
    project = Repository(tmp_path / "project")
    folder = project.path / ".agents/skills/api"
    write_files(
        project.path, {".gitignore": f"{whole_skill}\n*.log\n!keep.log\nsecrets/\n", ".git/info/exclude": "*.md"}
    )
    edits = ["SKILL.md", "api", "docs/more.md", "keep.log", "secrets/SKILL.md", "tracked.log"]
    edits = [name for name in edits if name != "api" or whole_skill == "api"]
    local = ["a.log", "cache/.gitignore", "cache/x", "docs/secrets/keep.log"]
    write_files(folder, dict.fromkeys([*edits, *local, "shipped.log"], "*"))
    project.git("add", "-f", folder / "tracked.log")
    found = read_folder(folder, {"shipped.log": File.of(b"")}, project=project.path)
    assert (sorted(found.tree), found.local) == (sorted([*edits, "shipped.log"]), local)
    assert read_folder(folder).local == ["cache/.gitignore", "cache/x"]  # outside a project, its rules do not count


@pytest.mark.parametrize("name", [".venv", "env", "tools/py311"])
def test_a_venv_is_listed_once_and_hides_no_skill(tmp_path, name):
    inside = [f"{name}/{path}" for path in ("bin/tool", "lib/.env", "pyvenv.cfg")]
    write_files(tmp_path, dict.fromkeys(["SKILL.md", f"{name}/lib/SKILL.md", *inside], "x"))
    found = read_folder(tmp_path)
    assert (set(found.tree), found.litter, found.local) == ({"SKILL.md", f"{name}/lib/SKILL.md"}, [], [name])
    assert local_among(tmp_path, read_tree(tmp_path, whole=True), None) == set(inside)


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        *((name, "", True) for name in (".env", "a/.env.local", "prod.env", ".envrc", "id_rsa", "a.p12", "tls.key")),
        *((name, "", False) for name in (".env.example", ".env.local.sample", "example.env", ".env.dist", "env.py")),
        ("id_rsa.pub", "ssh-rsa AAAA", False),
        ("cert.pem", f"-----BEGIN CERTIFICATE-----\n{SECRET}\n", False),
        ("both.pem", f"-----BEGIN CERTIFICATE-----\n{SECRET}\n{KEY}", True),
        ("a.txt", f"key:\n-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n{SECRET}\n", True),
        ("a.txt", "PuTTY-User-Key-File-3: ssh-ed25519\n", True),
        (".env.example", f"KEY={json.dumps(KEY)}", True),
        ("account.json", json.dumps({"private_key": "-----BEGIN PRIVATE KEY-----\nabc\n"}), True),
        ("check.py", 'if "-----BEGIN PRIVATE KEY-----" in text:\n    pass\n', False),
        ("guide.md", "Paste it:\n\n-----BEGIN PRIVATE KEY-----\n...\n", False),
        ("talk.key", "PK\x03\x04", False),
        ("SKILL.md", KEY, False),
    ],
)
def test_what_is_a_secret(path, text, expected):
    assert is_secret(path, File.of(text.encode())) is expected
