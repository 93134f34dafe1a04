"""The user's config file: registries, default agents, and agents of their own."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from skillpm.disk.places import config_folder, real, tilde
from skillpm.errors import SkillpmError, check_format
from skillpm.model.tree import decode

FORMAT = 1


class Config(NamedTuple):
    registries: Mapping[str, str] = {}
    default_agents: tuple[str, ...] = ()
    agents: Mapping[str, Mapping[str, str]] = {}  # each with a `global` folder, a `project` folder, or both


def config_path() -> Path:
    return real(config_folder() / "config.toml")


def read_config() -> Config:
    if not (path := config_path()).exists():
        return Config()
    import tomllib

    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        check_format(fields.pop("version", FORMAT), FORMAT, tilde(path))
        return _checked(fields)
    except ValueError as error:
        raise SkillpmError(f"Cannot read {tilde(path)}: {error}", "Correct it: it is TOML, in UTF-8") from None


def _checked(fields: dict[str, Any]) -> Config:
    for key in fields.keys() - Config._fields:
        raise ValueError(f"`{key}` is not one of {', '.join(Config._fields)}")
    config = Config(**fields)
    if not _is_table_of(config.registries, str):
        raise ValueError('`[registries]` should hold lines like `name = "URL"`')
    if not isinstance(config.default_agents, list | tuple) or not all(
        isinstance(a, str) for a in config.default_agents
    ):
        raise ValueError('`default_agents` should be a list like `["opencode"]`')
    if not _is_table_of(config.agents, dict) or not all(
        _is_table_of(agent, str) and agent.keys() <= {"global", "project"} for agent in config.agents.values()
    ):
        raise ValueError('`[agents.NAME]` should hold `global = "PATH"`, `project = "PATH"` or both')
    return config


def _is_table_of(value: object, kind: type) -> bool:
    return isinstance(value, dict) and all(isinstance(item, kind) for item in value.values())


def with_registry(text: bytes, name: str, source: str | None) -> bytes:
    """The config file with one registry set or removed, and its comments as they were."""
    import tomlkit

    document = tomlkit.parse(decode(text) or f"version = {FORMAT}\n")
    registries = document.setdefault("registries", tomlkit.table())
    if source is None:
        del registries[name]
    else:
        registries[name] = source
    return tomlkit.dumps(document).encode()
