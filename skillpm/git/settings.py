"""The user's git configuration, so that skillpm reaches whatever `git clone` reaches."""

import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from urllib.parse import urlparse

from dulwich.config import ConfigFile, StackedConfig, env_config
from dulwich.credentials import match_urls

from skillpm.errors import SkillpmError


@cache
def git_config() -> StackedConfig:
    try:
        from_environment = env_config(os.environ)
        config = StackedConfig(([from_environment] if from_environment else []) + StackedConfig.default_backends())
    except ValueError as error:
        raise SkillpmError(f"Cannot read your git configuration: {error}", "Check `git config --list`") from None
    # dulwich leaves these two out. Whoever uses them has git, which is asked only then because it takes time.
    if "GIT_CONFIG_PARAMETERS" in os.environ or any(s[0].lower() == b"includeif" for s in config.sections()):
        with suppress(OSError, subprocess.CalledProcessError):
            return _as_git_reads_it()
    return config


def _as_git_reads_it() -> StackedConfig:
    fields = subprocess.run(
        ["git", "config", "--list", "-z", "--show-scope"], capture_output=True, check=True
    ).stdout.split(b"\0")
    config = ConfigFile()
    for scope, pair in zip(fields[::2], fields[1::2], strict=False):
        if scope not in (b"local", b"worktree"):  # as for `git clone`
            key, _, value = pair.partition(b"\n")
            section, _, name = key.rpartition(b".")
            config.add(tuple(section.split(b".", 1)), name, value)
    return StackedConfig([config])


def setting(section: tuple[bytes, ...], key: str) -> str | None:
    try:
        return os.fsdecode(git_config().get(section, key.encode()))
    except KeyError:
        return None


def http_sections(url: str) -> list[tuple[bytes, ...]]:
    """The `[http]` and `[http "URL"]` sections that apply, the most specific first."""
    sections = [section for section in git_config().sections() if section[0].lower() == b"http"]
    matching = [s for s in sections if len(s) == 1 or match_urls(urlparse(url), urlparse(os.fsdecode(s[1])))]
    return sorted(matching, key=lambda section: -len(b"".join(section)))


def http_setting(url: str, key: str, variable: str = "") -> str | None:
    values = (setting(section, key) for section in http_sections(url))
    return os.environ.get(variable) or next((value for value in values if value is not None), None)


def patience() -> float:
    """Seconds of silence after which a server counts as stalled. A transfer that moves has no limit."""
    try:
        return min(max(0.1, float(os.environ.get("SKILLPM_TIMEOUT") or 30)), 86_400)
    except ValueError:
        raise SkillpmError("SKILLPM_TIMEOUT is not a number", "Set it to a number of seconds") from None


def may_prompt() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))
