"""The folder in which a user settles conflicts by hand. It lies where no agent sees its markers."""

from skillpm.disk.reading import read_folder, read_tree
from skillpm.engine.answers import Answer
from skillpm.engine.plan import PlanBuilder
from skillpm.errors import NeedsDecision, SkillpmError, quoted
from skillpm.merge.marks import unsettled
from skillpm.model.change import Change
from skillpm.model.skill import skill_of
from skillpm.model.tree import SKILL_MD, Tree


class WorkCopy:
    def __init__(self, plan: PlanBuilder, name: str) -> None:
        self._plan, self._name, self._scope = plan, name, plan.ws.scope
        self.path = self._scope.private_folder("resolve") / name

    def is_edited(self, presented: Tree | None) -> bool:
        """If nothing says what was presented, whatever skillpm wrote is in the store, and the rest is the user's."""
        tree = read_tree(self.path, presented)
        return bool(tree and (tree != presented if presented else self._plan.ws.store.lacking(tree.values())))

    def answer(self, asked: Answer | None) -> Answer:
        """What the user made of it, if that is finished and agents could load it as well as one of its sides."""
        if not asked or not self.path.is_dir():
            hint = f"{self._scope.command('resolve', self._name, '--by-hand')} makes one"
            raise self.outdated() if self.is_edited(None) else SkillpmError(f"`{self._name}` has no work copy", hint)
        presented, sides = asked.tree, (asked.mine, asked.theirs)
        answer = read_tree(self.path, presented) or {}
        hint = f"Finish it in {self.path}, then run {self._scope.command('resolve', self._name, '--done')} again"
        if left := unsettled(answer, presented):
            raise NeedsDecision(
                f"The work copy still has conflict markers or files to choose from: {quoted(left)}", hint
            )
        if SKILL_MD in presented and SKILL_MD not in answer:
            raise NeedsDecision(f"The work copy has no {SKILL_MD}", hint)
        tolerated = {"unquoted-colon", *(fault.rule for side in sides for fault in skill_of(side).faults)}
        for fault in skill_of(answer).faults:
            if fault.rule not in tolerated:
                raise NeedsDecision(f"Agents could not load the work copy: {fault}", hint)
        return asked._replace(tree=answer)

    def write(self, tree: Tree | None, presented: Tree | None) -> None:
        """`presented` is what skillpm wrote there before."""
        if (folder := read_folder(self.path, presented)) and folder.local:
            local = quoted(folder.local, 10)
            self._plan.notes.append(f"The local files in the work copy of `{self._name}` go into history: {local}")
        if (before := read_tree(self.path, whole=True)) != tree:
            self._plan.other_changes.append(Change(self.path, before, tree, self.path.parent, whole=True))

    def outdated(self) -> NeedsDecision:
        return NeedsDecision(
            f"The conflict of `{self._name}` has changed since its work copy was made, and that has edits of yours",
            f"Copy what you still want from {self.path}. {self._scope.command('resolve', self._name, '--force')} "
            "moves it into history and starts again",
        )
