"""A change in the making: each skill's move is added whole or not at all, and the sum becomes one `Plan`."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from skillpm.disk.places import tilde
from skillpm.disk.store import digests_in
from skillpm.engine.outcome import Outcome, Report, Status
from skillpm.errors import explain
from skillpm.model.change import Change, file_change
from skillpm.model.lockfile import Entries, Entry, dump_lockfile
from skillpm.model.record import Memo, Plan, Record, Summary
from skillpm.model.source import redact
from skillpm.model.tree import File

if TYPE_CHECKING:
    from skillpm.engine.moves import Move
    from skillpm.engine.workspace import Workspace


class Draft:
    def __init__(self, ws: "Workspace", *, dry_run: bool) -> None:
        self.ws, self.dry_run = ws, dry_run
        self.moves: dict[str, Move] = {}
        self.failures: list[Outcome] = []
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.other_changes: list[Change] = []  # to what is not a skill, such as the config file
        self.memos: dict[tuple[Memo, str], Any] = {}
        self.discards = False
        self.drop_empty_lockfile = False

    def entry(self, name: str) -> Entry | None:
        """As it will be."""
        return self.moves[name].entry if name in self.moves else self.ws.entries.get(name)

    @property
    def entries(self) -> dict[str, Entry]:
        return {name: entry for name in {*self.ws.entries, *self.moves} if (entry := self.entry(name))}

    @property
    def changed_entries(self) -> dict[str, Entry | None]:
        return {name: move.entry for name, move in self.moves.items() if move.entry != self.ws.entries.get(name)}

    @property
    def _starts_lockfile(self) -> bool:
        return bool(self.moves) and self.ws.lockfile_content is None and bool(self.changed_entries)

    def add(self, *moves: "Move") -> None:
        self.moves.update((move.outcome.name, move) for move in moves)

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """A failure for one skill does not stop the others."""
        try:
            yield
        except Exception as error:
            if not (cause := explain(error)):
                raise
            self.failures.append(Outcome(redact(name), Status.FAILED, error=cause))

    def chosen(self, names: Sequence[str]) -> Entries:
        """The named skills, or all of them. A name that is not installed fails alone."""
        found: dict[str, Entry] = {}
        for given in names:
            with self.attempt(given):
                found.update([self.ws.entry(given)])
        return found if names else self.ws.entries

    def plan(self) -> Plan:
        ws, moves, changed = self.ws, list(self.moves.values()), self.changed_entries
        beside = [*self.other_changes, *(patch for move in moves for patch in move.patches)]
        steps = [move.changes for move in moves if move.changes]
        wanted = ws.origins.memos | self.memos | {key: value for move in moves for key, value in move.memos.items()}
        earlier = {key: was for key, value in wanted.items() if (was := ws.store.memo(*key)) != value}
        memos = {key: wanted[key] for key in earlier}
        entries = {name: (ws.entries.get(name), entry) for name, entry in changed.items()}
        record = Record(
            [*(change for step in steps for change in step), *beside], entries, earlier, self._starts_lockfile
        )
        if changed and not any(change.path == ws.lock_path for change in beside):
            text = None if self.drop_empty_lockfile and not self.entries else File.of(dump_lockfile(self.entries))
            beside.append(file_change(ws.lock_path, ws.lockfile_content, text, ws.lock_path.parent))
        steps += [beside] if beside else []
        summary = Summary(
            ws.store.next_number(),
            datetime.now(UTC).isoformat(timespec="seconds"),
            ws.command,
            [name for name, move in self.moves.items() if move.changes or move.patches or name in changed],
            holds_edits=self.discards or any(move.discards for move in moves),
        )
        return Plan(steps, ws.contents.seen(digests_in(json.dumps([*memos.values()]))), memos, summary, record)

    def report(self) -> Report:
        scope, notes = self.ws.scope, list(self.notes)
        if scope.is_project and self._starts_lockfile:
            verb = "Would start" if self.dry_run else "Started"
            notes.append(f"{verb} a project: {tilde(scope.lockfile)} applies to this folder and all below")
        outcomes = sorted([*(move.outcome for move in self.moves.values()), *self.failures], key=lambda o: o.name)
        code = max((outcome.exit_code for outcome in outcomes), default=0)
        return Report(scope.name, self.ws.lock_name, self.dry_run, outcomes, notes, self.warnings, code)
