"""`resolve`: settling a held-back update.

The saved edit is settled first and unsaved edits second, so that neither leaks into the other. By hand, each that
conflicts gets a round in a work copy, and a memo remembers what that round started from.
"""

from pathlib import Path
from typing import Any, NamedTuple

from skillpm.disk.reading import read_tree
from skillpm.engine.copies import copies_of
from skillpm.engine.draft import Draft
from skillpm.engine.edits import check_recordable, edits_in_one
from skillpm.engine.layers import carry_saved, with_line_ends_of
from skillpm.engine.moves import move_to, stay
from skillpm.engine.outcome import Report, Status
from skillpm.engine.workspace import Workspace
from skillpm.errors import NeedsDecision, SkillpmError, quoted
from skillpm.merge.tree import Conflict, Merge, Side, merge_trees, unsettled
from skillpm.model.change import Change, tree_from_json, tree_to_json
from skillpm.model.lockfile import Entry
from skillpm.model.record import Hold, Memo
from skillpm.model.skill import skill_of
from skillpm.model.tree import SKILL_MD, Tree


class _Round(NamedTuple):
    """What a work copy was made from. It is kept as a memo, so its parts are in their JSON form."""

    hold: Any
    edit_patch: str | None  # what was saved when the round began
    presented: Any = None
    conflicts: Any = ()
    saved: Any = None  # the saved edit once it is settled; until then, the round is about that
    mine: Any = None  # the live content that a round about unsaved edits started from
    settled: Any = None  # that content and the answer to it, if the live copy was edited meanwhile
    agent: str | None = None


def resolve(ws: Workspace, given: str, agent: str | None, *, prefer: Side | None, done: bool) -> Report:
    with ws.changing() as draft:
        name, entry = ws.entry(given)
        work = ws.scope.private_folder("resolve") / name
        under_way = _round_under_way(ws, name, entry, work)
        fresh = _Round(held, entry.pin.edit_patch) if (held := ws.store.memo(Memo.HELD, name)) else None
        # A work copy stays with its own conflict, even if a later update has met a newer one.
        state = fresh if prefer and fresh and under_way and fresh.hold != under_way.hold else under_way or fresh
        if not state or not (hold := Hold.from_json(name, state.hold, entry.pin)):
            raise SkillpmError(f"`{name}` is not held back", "`skillpm update` and `skillpm sync` say when one is")
        if not under_way and not prefer:
            _require_no_work_in(ws, name, work)
        if done and not under_way:
            raise SkillpmError(f"There is no current work copy of `{name}`", f"`skillpm resolve {name}` makes one")
        if under_way and not done and not prefer:
            draft.add(stay(ws, name, Status.HELD, conflicts=[Conflict(*fields) for fields in under_way.conflicts]))
        else:
            if work.exists() and not done:
                draft.notes.append(f"The earlier work copy of `{name}` goes into history")
            _Resolver(draft, name, entry, work).run(hold, state._replace(agent=agent or state.agent), prefer, done=done)
    report = draft.report()._replace(work_copy=str(work) if draft.moves[name].outcome.conflicts else None)
    return report if done else report.ignoring_conflicts()


def _round_under_way(ws: Workspace, name: str, entry: Entry, work: Path) -> _Round | None:
    if not (fields := ws.store.memo(Memo.RESOLVING, name)) or not work.is_dir():
        return None
    state = _Round(*fields)
    return state if state.edit_patch == entry.pin.edit_patch and Hold.from_json(name, state.hold, entry.pin) else None


def _require_no_work_in(ws: Workspace, name: str, work: Path) -> None:
    """A work copy can outlive its conflict. Whatever skillpm put there is in the store; the rest is the user's."""
    if not ws.store.holds(read_tree(work) or {}):
        raise NeedsDecision(
            f"`{name}` has changed since its work copy was made, and that has edits of yours",
            f"Move {work} away, run `skillpm resolve {name}`, and copy over what you still want",
        )


class _Resolver:
    def __init__(self, draft: Draft, name: str, entry: Entry, work: Path) -> None:
        self.draft, self.ws, self.name, self.entry, self.work = draft, draft.ws, name, entry, work

    def run(self, hold: Hold, state: _Round, prefer: Side | None, *, done: bool) -> None:
        ws, name, entry = self.ws, self.name, self.entry
        pin = ws.contents.attach(name, entry.pin)
        copies = copies_of(ws, name, entry)
        base, mine = edits_in_one(ws, copies, state.agent) if any(c.tree for c in copies) else (pin, pin.expected)
        answer = self._answer(state) if done else None
        if hold.upstream:
            upstream = ws.contents.attach(name, hold.upstream)
            if done or state.saved:
                saved = self._tree(state.saved) or with_line_ends_of(self._tree(state.presented), answer or {})
            elif (merge := carry_saved(pin, upstream, prefer)).conflicts:
                return self._present(state, merge)
            else:
                saved = merge.tree
            check_recordable(name, saved, is_skill=SKILL_MD in upstream.files)
            entry = ws.contents.sealed(entry._replace(pin=upstream, needs=tuple(hold.needs)), saved)
            pin = entry.pin
        start, goal = map(self._tree, state.settled) if state.settled else (base.expected, pin.expected)
        if answer is not None and state.mine is not None:
            # Whatever was done to the live copy in the meantime is one more edit to merge.
            start, goal = self._tree(state.mine), answer
            state = state._replace(settled=[state.mine, tree_to_json(answer)])
        if (merge := merge_trees(start, mine, goal, prefer)).conflicts:
            ws.contents.remember([*mine.values(), *(answer or {}).values()])
            return self._present(state._replace(saved=tree_to_json(pin.expected), mine=tree_to_json(mine)), merge)
        self._write_work_copy(None)
        move = move_to(ws, name, entry, Status.RESOLVED, dict.fromkeys(copies, merge.tree), discards=True)
        if hold.upstream and (stale := [n for n in entry.needs if n not in ws.entries or ws.entries[n].shared]):
            move = move.noting(f"run `skillpm update {name}` for what it links to: {quoted(stale)}")
        return self.draft.add(move)

    def _tree(self, fields: Any) -> Tree:
        return tree_from_json(fields, self.ws.store.read) or {}

    def _answer(self, state: _Round) -> Tree:
        presented = self._tree(state.presented)
        answer = read_tree(self.work, presented) or {}
        hint = f"Finish it in {self.work}, then run `skillpm resolve {self.name} --done` again"
        if left := unsettled(answer, presented):
            raise NeedsDecision(
                f"The work copy still has conflict markers or files to choose from: {quoted(left)}", hint
            )
        if SKILL_MD in presented and SKILL_MD not in answer:
            raise NeedsDecision(f"The work copy has no {SKILL_MD}", hint)
        tolerated = {fault.rule for fault in skill_of(self.ws.contents.attach(self.name, self.entry.pin).files).faults}
        for fault in skill_of(answer).faults:
            if fault.rule not in {*tolerated, "unquoted-colon"}:
                raise NeedsDecision(f"Agents could not load the work copy: {fault}", hint)
        return answer

    def _present(self, state: _Round, merge: Merge) -> None:
        self.ws.contents.remember(merge.tree.values())
        self._write_work_copy(merge.tree)
        state = state._replace(presented=tree_to_json(merge.tree), conflicts=merge.conflicts)
        self.draft.memos[Memo.RESOLVING, self.name] = state
        self.draft.add(stay(self.ws, self.name, Status.HELD, conflicts=merge.conflicts))

    def _write_work_copy(self, tree: Tree | None) -> None:
        if (before := read_tree(self.work, whole=True)) != tree:
            self.draft.other_changes.append(Change(self.work, before, tree, self.work.parent, whole=True))
            self.draft.discards = before is not None
