"""A change in the making: each skill's move is added whole or not at all, and the sum becomes one `Plan`."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from skillpm.disk.places import tilde
from skillpm.disk.reading import read_file, read_tree
from skillpm.disk.store import digests_in
from skillpm.errors import NeedsDecision, SkillpmError, explain, quoted
from skillpm.hosts.loading import reserved
from skillpm.model.change import Change, Notes, Plan, Step, file_change, tree_to_json
from skillpm.model.lockfile import Entry, Pin, Receipt, dump_lockfile, dump_receipt, entry_to_json
from skillpm.model.paths import litter_in_the_way
from skillpm.model.source import redact
from skillpm.model.tree import File, Tree
from skillpm.ops.outcome import Outcome, Report, Status

if TYPE_CHECKING:
    from skillpm.ops.copies import Copy
    from skillpm.ops.workspace import Workspace


class Move(NamedTuple):
    """All that happens to one skill."""

    entry: Entry | None
    outcome: Outcome
    steps: Sequence[Step] = ()
    patches: Sequence[Change] = ()
    notes: Notes = {}
    discards: bool = False  # afterwards, only history has something that the user wrote

    def saying(self, **fields: Any) -> "Move":
        return self._replace(outcome=self.outcome._replace(**fields))


class Draft:
    def __init__(self, ws: "Workspace", *, dry_run: bool) -> None:
        self.ws, self.dry_run = ws, dry_run
        self.moves: dict[str, Move] = {}
        self.failures: list[Outcome] = []
        self.remarks: list[str] = []
        self.warnings: list[str] = []
        self.other_changes: list[Change] = []  # to what is not a skill, such as the config file
        self.notes: dict[tuple[str, str], Any] = {}
        self.discards = False
        self.drop_empty_lockfile = False
        self._starts_lockfile = False

    def entry(self, name: str) -> Entry | None:
        """As it will be."""
        return self.moves[name].entry if name in self.moves else self.ws.entries.get(name)

    @property
    def entries(self) -> dict[str, Entry]:
        return {name: entry for name in {*self.ws.entries, *self.moves} if (entry := self.entry(name))}

    def add(self, *moves: Move) -> None:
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

    def stay(self, name: str, status: Status, **fields: Any) -> Move:
        entry = self.ws.entries.get(name)
        return Move(entry, Outcome(name, status, entry and entry.pin.label, **fields))

    def move(
        self,
        name: str,
        entry: Entry | None,
        status: Status,
        placed: "Mapping[Copy, Tree | None]",
        *,
        discards: bool = False,
        whole: bool = False,
    ) -> Move:
        """Give each copy its new content. With `whole`, its litter goes too, as it does when a copy is removed."""
        old = self.ws.entries.get(name)
        steps = [step for copy, tree in placed.items() if (step := self._place(copy, tree, entry, whole=whole))]
        written = {change.path: change for step in steps for change in step}
        for copy in placed:
            lost_litter = copy.path in written and len(written[copy.path].before or ()) > len(copy.tree)
            lost_saved = copy.started_from and copy.started_from.edit_patch and not (entry and entry.pin.edit_patch)
            discards = discards or lost_litter or bool(lost_saved)
        before, after = old and old.pin.label, entry and entry.pin.label
        folders = [str(copy) for copy in placed if copy.path in written and not copy.parked]
        outcome = Outcome(name, status, after or before, before if entry and before != after else None, folders)
        notes: dict[tuple[str, str], Any] = {
            ("base", name): entry and sorted(entry.pin.digests)
        }  # for the store to keep
        if discards or not (old and entry and (old.pin.origin, old.pin.files) == (entry.pin.origin, entry.pin.files)):
            notes |= {("held", name): None, ("resolving", name): None}
        notes |= {("folder", folder): True for folder in (entry.folders if entry else ())}
        had = [pin for pin in (old and old.pin, *(copy.started_from for copy in placed)) if pin]
        return Move(entry, outcome, steps, self._patches(name, had, entry), notes, discards)

    def _place(self, copy: "Copy", tree: Tree | None, entry: Entry | None, *, whole: bool) -> Step:
        area, changes = self.ws.scope.staging_area(copy.home), []
        before = copy.on_disk.tree if copy.on_disk else None
        if whole := whole or tree is None:
            before = read_tree(copy.path, before, whole=True)
        if tree != before:
            if reason := reserved(self.ws.agents, copy.home, copy.name):
                raise SkillpmError(
                    f"{copy} is not skillpm's to write: {reason}", "Choose another name with `--as NAME`"
                )
            if tree and copy.on_disk and not whole and (blocked := litter_in_the_way(copy.on_disk.litter, tree)):
                raise NeedsDecision(
                    f"The new content of {copy} needs the place of your {quoted(blocked)}", "Move that away"
                )
            for path, file in (tree or {}).items():
                if file != (before or {}).get(path):
                    file.read()  # content that cannot be had must fail this skill now, not the whole change later
            changes.append(Change(copy.path, before, tree, area, whole))
        receipt = Receipt(copy.owner, entry.pin) if entry and tree is not None else None
        if receipt != copy.receipt:
            written = receipt and File.of(dump_receipt(copy.name, receipt))
            changes.append(file_change(copy.receipt_path, copy.receipt_file, written, area))
        return changes

    def _patches(self, name: str, had: Sequence[Pin], new: Entry | None) -> list[Change]:
        changes = []
        for kind in ("edit", "content"):
            wanted = new and new.pin.patches[kind]
            patch = next(iter(self.ws.contents.seen([wanted])), None)
            if patch or (not wanted and any(pin.patches[kind] for pin in had)):
                path = self.ws.scope.patch(name, kind)
                if ((before := read_file(path)) and before.lf_digest) != wanted:
                    changes.append(file_change(path, before, patch, self.ws.scope.root))
        return changes

    def plan(self) -> Plan:
        ws, moves = self.ws, list(self.moves.values())
        beside = [*self.other_changes, *(patch for move in moves for patch in move.patches)]
        steps = [*(step for move in moves for step in move.steps), *([change] for change in beside)]
        moved = {name: move.entry for name, move in self.moves.items() if move.entry != ws.entries.get(name)}
        self._starts_lockfile = bool(moved) and ws.lock_file is None
        record = self._record(steps, moved)
        if moved and not any(change.path == ws.lock_path for change in beside):
            text = None if self.drop_empty_lockfile and not self.entries else File.of(dump_lockfile(self.entries))
            steps.append([file_change(ws.lock_path, ws.lock_file, text, ws.lock_path.parent)])
        notes = {("outside", label): list(source) for label, source in ws.outside.items()} | self.notes
        notes |= {key: value for move in moves for key, value in move.notes.items()}
        notes = {key: value for key, value in notes.items() if ws.store.note(*key) != value}
        # Whatever a note names by its hash is for the store to keep.
        return Plan(steps, ws.contents.seen(digests_in(json.dumps(list(notes.values())))), notes, record)

    def _record(self, steps: Sequence[Step], moved: Mapping[str, Entry | None]) -> dict[str, Any]:
        def as_json(name: str, entry: Entry | None) -> Any:
            return entry and entry_to_json(name, entry)

        touched = [name for name, move in self.moves.items() if move.steps or move.patches or name in moved]
        return {
            "holds_edits": self.discards or any(move.discards for move in self.moves.values()),
            "summary": {
                "time": datetime.now(UTC).isoformat(timespec="seconds"),
                "command": self.ws.command,
                "skills": touched,
            },
            "details": {
                "started_lockfile": self._starts_lockfile,
                "entries": {n: [as_json(n, self.ws.entries.get(n)), as_json(n, entry)] for n, entry in moved.items()},
                "steps": [
                    [[str(c.path), tree_to_json(c.before), tree_to_json(c.after), str(c.area), c.whole] for c in step]
                    for step in steps
                ],
            },
        }

    def report(self) -> Report:
        outcomes = sorted([*(move.outcome for move in self.moves.values()), *self.failures], key=lambda o: o.name)
        if self.ws.scope.is_project and self._starts_lockfile:
            self.remarks.append(
                f"Started a project: {tilde(self.ws.scope.lockfile)} applies to this folder and all below"
            )
        code = max((outcome.exit_code for outcome in outcomes), default=0)
        return Report(self.ws.scope.name, self.ws.lock_name, self.dry_run, outcomes, self.remarks, self.warnings, code)
