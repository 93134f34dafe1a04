"""Everything that one command works with. Each part is opened only if that command asks for it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, TypeVar

from skillpm.disk import journal
from skillpm.disk.config import Config, read_config
from skillpm.disk.places import Scope, cache_folder, real, tilde
from skillpm.disk.reading import read_file
from skillpm.errors import SkillpmError, suggestion
from skillpm.lazy import lazy
from skillpm.model.lockfile import Entries, Entry, parse_lockfile
from skillpm.model.paths import fold
from skillpm.model.source import Kind, Origin, Source
from skillpm.model.tree import File, digest_of
from skillpm.threads import side_by_side

if TYPE_CHECKING:
    from pathlib import Path

    from skillpm.disk.store import Store
    from skillpm.hosts.agents import Agent
    from skillpm.ops.contents import Contents
    from skillpm.ops.draft import Draft
    from skillpm.registry.sources import Sources

K = TypeVar("K")
T = TypeVar("T")


class Workspace(ExitStack):
    def __init__(
        self, scope: Scope, *, command: str | None = None, dry_run: bool = False, offline: bool = False
    ) -> None:
        """`command` is what history will call the change; a command that only reads has none."""
        super().__init__()
        self.scope, self.command, self.dry_run, self.offline = scope, command, dry_run, offline
        self.outside: dict[str, Source] = {}  # what each label that this run made stands for
        self._will_write = command is not None and not dry_run
        self._writing = False

    @lazy
    def config(self) -> Config:
        return read_config()

    @lazy
    def agents(self) -> "dict[str, Agent]":
        from skillpm.hosts.agents import known_agents

        return known_agents(self.config)

    @lazy
    def store(self) -> "Store":
        from skillpm.disk.store import Store

        return self.enter_context(closing(Store(self.scope.key, writable=self._writing)))

    @lazy
    def sources(self) -> "Sources":
        from skillpm.registry.sources import Sources

        return self.enter_context(closing(Sources(cache_folder(), offline=self.offline, keep=not self.dry_run)))

    @lazy
    def contents(self) -> "Contents":
        from skillpm.ops.contents import Contents

        return Contents(self)

    @property
    def lock_path(self) -> "Path":
        # The global one may be a link into a dotfiles repository; a project's must not lead out of the project.
        return self.scope.resolve(self.scope.lockfile.name)

    @lazy
    def lock_file(self) -> File | None:
        if not self._will_write:
            journal.require_finished(self.scope)
        return read_file(self.lock_path)

    @lazy
    def entries(self) -> Entries:
        return parse_lockfile(self.lock_file.read(), self.lock_name) if self.lock_file else {}

    @property
    def lock_name(self) -> str:
        return self.scope.show(self.scope.lockfile)

    def require_lockfile(self) -> None:
        if self.lock_file is None:
            flag = " -p" if self.scope.is_project else ""
            raise SkillpmError(f"There is no lockfile at {self.lock_name}", f"`skillpm install{flag} NAME` starts one")

    @contextmanager
    def changing(self, *, preview: bool = False) -> "Iterator[Draft]":
        """Lock, finish what a crash left, let the caller draft a change, and apply it."""
        from skillpm.ops.draft import Draft

        if preview or self.dry_run:
            yield Draft(self, dry_run=True)
            return
        from skillpm.disk import transaction

        with journal.locked():
            self._writing = True
            for seen_before_the_lock in ("config", "store", "lock_file", "entries"):
                vars(self).pop(seen_before_the_lock, None)
            draft = Draft(self, dry_run=False)
            if transaction.recover(self.store):
                draft.warnings.append("Recovered from an earlier change that was interrupted")
            yield draft
            transaction.apply(draft.plan(), self.scope.key, self.store)
        if self.scope.is_project:
            from skillpm.ops.ignored import dropped_by_git

            draft.warnings += dropped_by_git(draft)

    def side_by_side(self, keys: Iterable[K], work: Callable[[K], T]) -> Mapping[K, T | SkillpmError]:
        _ = self.sources  # opened now, before there are threads to race for it
        return side_by_side(keys, work)

    def name_of(self, given: str) -> str | None:
        """The installed skill that `given` means: by its folder, else by its frontmatter or in other letter case."""
        if (given := given.strip().rstrip("/")) in self.entries:
            return given
        meant = [n for n, e in self.entries.items() if fold(given) in (fold(n), fold(e.pin.rename or e.pin.title or n))]
        return meant[0] if len(meant) == 1 else None

    def entry(self, given: str) -> tuple[str, Entry]:
        if name := self.name_of(given):
            return name, self.entries[name]
        elsewhere = "; `-g` is for global skills" if self.scope.is_project else ""
        hint = suggestion(given, self.entries) or f"See `skillpm list`{elsewhere}"
        raise SkillpmError(f"`{given}` is not installed in {self.lock_name}", hint)

    def chosen(self, names: Sequence[str]) -> Entries:
        """The named skills, or all of them."""
        return dict(map(self.entry, names)) if names else self.entries

    def portable(self, origin: Origin) -> Origin:
        """`origin` as the lockfile may hold it: a project's has no path that is particular to one machine."""
        return origin._replace(source=self._portable(origin.source), via=origin.via and self._portable(origin.via))

    def _portable(self, source: Source) -> Source:
        if source.is_url or source.kind in (Kind.BUILTIN, Kind.ELSEWHERE):
            return source
        if not self.scope.is_project or self.scope.holds(real(source.location)):
            spelled = self.scope.spell(source.location)
            return source._replace(location=f"./{spelled}" if self.scope.is_project else spelled)
        label = f"{os.path.basename(source.location)} ({digest_of(os.fsencode(tilde(source.location)))[:8]})"
        self.outside[label] = source
        return Source(Kind.ELSEWHERE, label)

    def located(self, origin: Origin) -> Origin | None:
        """The reverse of `portable`; None if the source is on someone else's machine."""
        source, via = self._located(origin.source), origin.via and self._located(origin.via)
        return origin._replace(source=source, via=via) if source and bool(via) == bool(origin.via) else None

    def _located(self, source: Source) -> Source | None:
        if source.kind is Kind.ELSEWHERE:
            noted = self.store.note("outside", source.location)
            return noted and Source(Kind(noted[0]), noted[1])
        if source.is_url or source.kind is Kind.BUILTIN:
            return source
        return source._replace(location=str(self.scope.resolve(source.location)))
