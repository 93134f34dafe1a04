"""From a location to the repository there."""

from pathlib import Path
from urllib.parse import urlsplit

from skillpm.git.repository import Repository
from skillpm.model.source import check_url, is_url


def connect(
    location: str, login: tuple[str, str] | None, cache: Path, *, offline: bool, fresh: bool, keep: bool
) -> Repository:
    target = location
    if is_url(location):
        from dulwich.config import apply_instead_of

        from skillpm.git.settings import git_config

        target = apply_instead_of(git_config(), check_url(location))
    if is_url(target) and not target.startswith("file://"):
        from skillpm.git.cache import Cache
        from skillpm.git.remote import RemoteRepository

        return RemoteRepository(
            location, target, login, Cache(cache, location, keep=keep), offline=offline, fresh=fresh
        )
    from skillpm.git.local import LocalRepository

    if target.startswith("file://"):
        from urllib.request import url2pathname

        target = url2pathname(urlsplit(target).path)
    return LocalRepository(location, target)
