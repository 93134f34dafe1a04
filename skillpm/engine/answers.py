"""The user's answers to conflicts. An answer names the clashes that it settles, so a stale one just does not match."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from skillpm.engine.blobs import base_of
from skillpm.engine.status import status_of
from skillpm.engine.workspace import Workspace
from skillpm.merge.pieces import Side
from skillpm.merge.tree import Merge, merge_trees
from skillpm.model.change import tree_from_json, tree_to_json
from skillpm.model.lockfile import fingerprint, pin_from_json
from skillpm.model.record import Memo
from skillpm.model.tree import File, Tree, digest_of


class Conflicts(Exception):
    """A merge that needs an answer."""

    def __init__(self, merge: Merge, mine: Tree, theirs: Tree) -> None:
        self.merge, self.mine, self.theirs = merge, mine, theirs

    @property
    def places(self) -> frozenset[str]:
        """Each clash, by the hashes of its base and of upstream's side. The user may go on editing their own."""
        clashes = self.merge.clashes
        return frozenset(
            f"{digest_of(clash.base)[:16]} {digest_of(clash.theirs)[:16]} {clash.path}" for clash in clashes
        )

    def answered(self, tree: Tree) -> "Answer":
        return Answer(self.places, self.mine, self.theirs, tree)


class Answer(NamedTuple):
    """What the user made of `mine` and `theirs`."""

    places: frozenset[str]
    mine: Tree
    theirs: Tree
    tree: Tree

    def fits(self, conflicts: Conflicts) -> bool:
        # An answer from version 1 of the store has no places.
        return self.places <= conflicts.places if self.places else self.theirs == conflicts.theirs

    def to_json(self) -> list[Any]:
        return [sorted(self.places), *map(tree_to_json, (self.mine, self.theirs, self.tree))]

    @classmethod
    def from_json(cls, fields: Sequence[Any], read: Callable[[str], bytes]) -> Self:
        return cls(frozenset(fields[0]), *(tree_from_json(tree, read) or {} for tree in fields[1:]))


class Answers:
    def __init__(
        self,
        known: Callable[[], Sequence[Answer]] = tuple,
        side: Side | None = None,
        overruled: Mapping[Path, Tree] | None = None,
    ) -> None:
        """`side` gets every clash that `known` leaves. `overruled` has copies as they count once one has won."""
        self._known, self._side, self.overruled = known, side, overruled or {}
        self.used: list[Answer] = []
        self.left_to_side: list[Answer] = []

    def merge(self, base: Tree, mine: Tree, theirs: Tree) -> Tree:
        """The three-way merge. Raises `Conflicts` for one that nothing answers."""
        return self._merge(base, mine, theirs, None)

    def _merge(self, base: Tree, mine: Tree, theirs: Tree, known: Sequence[Answer] | None) -> Tree:
        if not (merge := merge_trees(base, mine, theirs)).clashes:
            return merge.tree
        conflicts, known = Conflicts(merge, mine, theirs), self._known() if known is None else known
        if answer := next((answer for answer in reversed(known) if answer.fits(conflicts)), None):
            self.used.append(answer)
            # Whatever either side has changed since the answer was given is merged into it.
            others = [other for other in known if other is not answer]
            return self._merge(answer.theirs, self._merge(answer.mine, mine, answer.tree, others), theirs, others)
        if self._side is None:
            raise conflicts
        self.left_to_side.append(conflicts.answered(merge_trees(base, mine, theirs, self._side).tree))
        return self.left_to_side[-1].tree


class Resolution(NamedTuple):
    """How far the user has got with one skill's conflicts."""

    answers: Sequence[Answer] = ()
    asked: Answer | None = None  # what the work copy is about. Its tree is the work copy as skillpm wrote it
    agent: str | None = None  # whose copy decides where the copies conflict with each other

    def to_json(self) -> dict[str, Any]:
        asked = self.asked and self.asked.to_json()
        return {"answers": [answer.to_json() for answer in self.answers], "asked": asked, "agent": self.agent}

    @property
    def files(self) -> list[File]:
        return [
            file
            for a in (*self.answers, self.asked)
            if a
            for tree in (a.mine, a.theirs, a.tree)
            for file in tree.values()
        ]


def read_resolution(ws: Workspace, name: str) -> Resolution:
    if not (memo := ws.store.memo(Memo.RESOLVING, name)):
        return Resolution()
    if isinstance(memo, list):
        return _from_version_1(ws, name, memo)
    answers = [Answer.from_json(fields, ws.store.read) for fields in memo["answers"]]
    return Resolution(answers, memo["asked"] and Answer.from_json(memo["asked"], ws.store.read), memo["agent"])


def _from_version_1(ws: Workspace, name: str, memo: list[Any]) -> Resolution:
    """That version had one round for the saved edit, one for unsaved edits, and one for those made meanwhile."""
    hold, edit_patch, presented, _, saved, mine, settled, agent = memo
    skill = status_of(ws, name)
    if not skill.entry or (edit_patch, hold[0]) != (skill.entry.pin.edit_patch, fingerprint(skill.entry.pin)):
        return Resolution()
    upstream = base_of(skill.blobs.attach(pin_from_json(name, hold[1]))) if hold[1] else {}
    # The user's side and the result of each round. One round's result is upstream's side in the next.
    rounds = [(tree_to_json(skill.pin.expected), saved), *([settled] if settled else []), (mine, presented)]
    answers: list[Answer] = []
    for ours, result in rounds if saved else [(rounds[0][0], presented)]:
        ours, result = (tree_from_json(tree, ws.store.read) or {} for tree in (ours, result))
        answers.append(Answer(frozenset(), ours, answers[-1].tree if answers else upstream, result))
    return Resolution(answers[:-1], answers[-1], agent)
