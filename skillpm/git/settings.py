"""The user's git configuration, so that skillpm reaches whatever `git clone` reaches."""

import os
import sys
from functools import cache
from urllib.parse import urlparse

from dulwich.config import StackedConfig, env_config
from dulwich.credentials import match_urls

from skillpm.errors import SkillpmError


@cache
def git_config() -> StackedConfig:
    try:
        from_environment = env_config(os.environ)
        return StackedConfig(([from_environment] if from_environment else []) + StackedConfig.default_backends())
    except ValueError as error:
        raise SkillpmError(f"Cannot read your git configuration: {error}", "Check `git config --list`") from None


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
        return max(0.1, float(os.environ.get("SKILLPM_TIMEOUT") or 30))
    except ValueError:
        raise SkillpmError("SKILLPM_TIMEOUT is not a number", "Set it to a number of seconds") from None


def may_prompt() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))
