"""A repository across the network: trees first, then only the blobs that are wanted."""

import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from skillpm.errors import SkillpmError
from skillpm.git.cache import Cache
from skillpm.git.repository import MissingCommit, Repository
from skillpm.lazy import lazy

if TYPE_CHECKING:
    from skillpm.git.transport import Transport

_PREFIXES = {"head": [b"HEAD"], "refs": [b"HEAD", b"refs/heads/", b"refs/tags/"]}


class RemoteRepository(Repository):
    def __init__(
        self, label: str, url: str, login: tuple[str, str] | None, cache: Cache, *, offline: bool, fresh: bool
    ) -> None:
        """Unless `fresh`, refs that were seen before will do."""
        super().__init__(label)
        self._url, self._login, self._cache = url, login, cache
        self._offline, self._fresh = offline, fresh and not offline
        self._refs: dict[str, Mapping[str, str] | SkillpmError] = {}
        self._commits: set[str] = set()
        self._turn = threading.RLock()  # two markets may point at one repository

    @lazy
    def _transport(self) -> "Transport":
        if self._offline:
            raise SkillpmError(f"What is needed from {self.label} is not in the cache", "Run it without `--offline`")
        session = None
        if self._url.startswith(("http://", "https://")):
            from skillpm.git.session import Session

            session = Session(self._url, self._login)
        from skillpm.git.transport import Transport  # slow to import, and a warm cache needs none of it

        return Transport(self.label, self._url, session)

    def close(self) -> None:
        self._cache.close()

    def head(self) -> str:
        # Every branch and tag of a busy repository can outweigh the skill itself.
        return self._head_in(self._ask("head"))

    def refs(self) -> Mapping[str, str]:
        return self._ask("refs")

    def _ask(self, which: str) -> Mapping[str, str]:
        with self._turn:
            if which not in self._refs:
                try:
                    self._refs[which] = (None if self._fresh else self._cache.note(which)) or self._fetch_refs(which)
                except SkillpmError as error:
                    self._refs[which] = error  # a dead server is waited for once, not once for each skill
        if isinstance(answer := self._refs[which], SkillpmError):
            raise answer
        return answer

    def _fetch_refs(self, which: str) -> Mapping[str, str]:
        refs = self._transport.refs(_PREFIXES[which])
        head = self._refs["head"] = {name: refs[name] for name in refs.keys() & {"HEAD"}}
        self._cache.set_note(which, refs)
        self._cache.set_note("head", head)
        return refs

    def load_commits(self, commits: Iterable[str]) -> None:
        commits = set(commits) - self._commits
        with self._turn:
            if missing := self._cache.lacking(commits):
                self._try_fetch(missing, depth=1, have=self._cache.note("newest"))
            if missing and self._cache.lacking(missing):
                # Older servers send only what a ref points at. The commit may lie in the history of one.
                self.load_history(self.refs().values())
            self._commits |= commits - set(lost := self._cache.lacking(missing))
            if lost:
                raise MissingCommit(self.label, lost[0])
            if missing:
                self._cache.set_note("newest", missing[0])

    def load_history(self, commits: Iterable[str]) -> None:
        tips = sorted(set(commits))
        with self._turn:
            if not set(tips) <= set(self._cache.note("history") or []):
                self._fetch(tips, depth=None, blobs=False)
                self._cache.set_note("history", tips)

    def load(self, keys: Iterable[str]) -> None:
        with self._turn:
            if missing := self._cache.lacking(keys):
                self._try_fetch(missing, depth=None)
            if missing and self._cache.lacking(missing):
                # The server no longer filters, or does not send single blobs.
                self._fetch(sorted(self._commits), depth=1, blobs=True)

    def _try_fetch(self, wants: list[str], *, depth: int | None, have: str | None = None) -> None:
        self._ask("head")  # so that a refusal below can only be about `wants`
        from skillpm.git.transport import Refused

        with suppress(Refused):
            self._fetch(wants, depth=depth, blobs=False, have=have)

    def _fetch(self, wants: list[str], *, depth: int | None, blobs: bool, have: str | None = None) -> None:
        from skillpm.git.pack import unpack

        def store(pack: memoryview) -> None:
            # All or nothing: a cached commit stands for its trees being cached too.
            with self._cache.transaction():
                unpack(pack, self._cache)

        self._transport.fetch(wants, store, depth=depth, blobs=blobs, have=have)

    def size(self, key: str) -> int:
        return self._cache.size(key) or 0

    def read(self, key: str) -> bytes:
        return self._cache.inflated(key)[1]

    def recall(self, key: str) -> Any:
        return self._cache.note(key)

    def remember(self, key: str, value: object) -> None:
        self._cache.set_note(key, value)
