"""`resolve`: the update or sync that was held back, run again with the user's answers."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from skillpm.engine.answers import Answers, Conflicts, Resolution, read_resolution
from skillpm.engine.edits import overruled_copies
from skillpm.engine.links import prune_unused, shared_folders, warn_of_dead_links, with_links
from skillpm.engine.outcome import Report, Status
from skillpm.engine.plan import PlanBuilder, changing
from skillpm.engine.reconcile import reconcile
from skillpm.engine.strays import as_locked, strays_by_skill
from skillpm.engine.target import Allowed, Target, update_target
from skillpm.engine.work_copy import WorkCopy
from skillpm.engine.workspace import Workspace
from skillpm.errors import SkillpmError, quoted
from skillpm.merge.pieces import Side
from skillpm.model.hold import Held, read_hold, version_key
from skillpm.model.record import Memo
from skillpm.model.tree import Tree


class Decision(NamedTuple):
    """What the user said on the command line."""

    side: Side | None = None
    done: bool = False
    agent: str | None = None
    force: bool = False


def resolve(ws: Workspace, given: str, decision: Decision) -> Report:
    repair = None
    if ws.has_conflicted_lockfile:
        from skillpm.engine.lock_merge import repairing_lockfile

        with repairing_lockfile(ws) as (plan, disputed):
            name, _ = ws.entry(given)
            for other in disputed.keys() - {name}:
                plan.reach(disputed[other])
            work_copy = _settle(plan, name, [disputed[name]], decision) if name in disputed else None
        repair = plan.report()._replace(work_copy=work_copy)
        if plan.held or ws.dry_run:
            return repair.ignoring_conflicts() if work_copy and not decision.done else repair
        decision = decision._replace(done=False)
    with changing(ws) as plan:
        name, _ = ws.entry(given)
        targets = [as_locked(plan, name, strays_by_skill(plan))] if repair else _held_back(plan, name, decision)
        work_copy = _settle(plan, name, targets, decision)
        if not work_copy:
            _release_those_waiting(plan, name)
            prune_unused(plan)
            warn_of_dead_links(plan)
    report = plan.report()._replace(work_copy=work_copy).after(repair)
    return report if decision.done else report.ignoring_conflicts()


def _held_back(plan: PlanBuilder, name: str, decision: Decision) -> Sequence[Target]:
    """The targets of the update that this machine held back; else of a sync, or of a new update, that conflicts."""
    ws = plan.ws
    hold = read_hold(name, ws.store.memo(Memo.HELD, name), ws.entries)
    if any(held.moves_pin for held in hold):
        return _targets_of(plan, hold)
    for targets in _attempts(plan, name):
        if _conflict(targets):
            return targets
    if decision.force:
        return [plan.target_of(name)]
    raise SkillpmError(f"`{name}` is not held back", f"{ws.scope.command('list')} shows which skills are")


def _attempts(plan: PlanBuilder, name: str) -> Iterator[Sequence[Target]]:
    yield [as_locked(plan, name, strays_by_skill(plan)), *map(plan.target_of, shared_folders(plan, name))]
    from skillpm.engine.upstream import check_upstream

    upstream = check_upstream(plan.ws, {name: plan.entries[name]})[name]
    yield with_links(plan, update_target(plan.target_of(name), upstream, Allowed(), named=True))


def _conflict(targets: Sequence[Target], answers: Answers | None = None) -> bool:
    return any(isinstance(reconcile(target, answers or Answers()), Conflicts) for target in targets)


def _targets_of(plan: PlanBuilder, hold: Sequence[Held]) -> list[Target]:
    """The hold gives only the versions. Everything else, such as the folders, is as the lockfile has it now."""
    targets = []
    for name, installed_as, wanted, _ in hold:
        skill, now = plan.status(name), plan.entries.get(installed_as)
        if wanted is None:
            targets.append(Target(skill, None, discard=True, status=Status.RENAMED))
        elif version_key(wanted) != version_key(now):
            entry = (now or wanted)._replace(pin=wanted.pin, needs=wanted.needs, former_name=wanted.former_name)
            targets.append(Target(skill, entry, replaces=plan.status(installed_as) if installed_as != name else None))
        elif not targets:
            targets.append(plan.target_of(name))
    return with_links(plan, *targets)


def _settle(plan: PlanBuilder, name: str, targets: Sequence[Target], decision: Decision) -> str | None:
    """Returns the path of the work copy, if the user has to go on there."""
    ws, work = plan.ws, WorkCopy(plan, name)
    known, asked, agent = Resolution() if decision.force else read_resolution(ws, name)
    if decision.done and asked and work.path.is_dir():
        known = [*known, asked._replace(tree=work.read(asked.tree, (asked.mine, asked.theirs)))]
    elif decision.done:
        hint = f"{ws.scope.command('resolve', name)} makes one"
        raise work.outdated() if work.is_edited(None) else SkillpmError(f"`{name}` has no work copy", hint)
    agent = decision.agent or agent
    overruled: dict[Path, Tree] = {}
    for target in targets:
        if target.copies != () and _conflict([target]):
            overruled |= overruled_copies(target.before, agent)
    answers = Answers(lambda: known, decision.side, overruled)
    conflicts = plan.reach(*targets, answers=answers)
    if decision.done and not any(answer is known[-1] for answer in answers.used):
        raise work.outdated()
    if not (decision.done or decision.force) and work.is_edited(asked and asked.tree):
        if asked and conflicts and asked.fits(conflicts):
            return str(work.path)
        if not decision.side:
            raise work.outdated()
        plan.notes.append(f"Your work copy of `{name}` goes into history")
    asked = conflicts.answered(conflicts.merge.tree) if conflicts else None
    work.write(asked and asked.tree)
    # Another skill can keep a conflicted lockfile from being written, so until it is, the answers are kept.
    resolution = Resolution([*known, *answers.left_to_side], asked, agent) if plan.held else Resolution()
    plan.memos[Memo.RESOLVING, name] = resolution.to_json() if plan.held else None
    plan.blobs += resolution.files
    if conflicts:
        return str(work.path)
    _report(plan, targets[0].skill.name, answers, decision.side)
    return None


def _report(plan: PlanBuilder, name: str, answers: Answers, side: Side | None) -> None:
    plan.amend(name, status=Status.RESOLVED)
    paths = sorted({place.split(" ", 2)[2] for answer in answers.left_to_side for place in answer.places})
    if paths and side == "theirs":
        plan.note(name, f"dropped your side in {quoted(paths)}; {plan.ws.scope.command('undo')} brings it back")


def _release_those_waiting(plan: PlanBuilder, name: str) -> None:
    """Skills that were held back only for the new content of `name` move now."""
    ws = plan.ws
    for other, memo in ws.store.memos(Memo.HELD).items():
        hold = read_hold(other, memo, ws.entries)
        if other not in plan.skills and any(held.name in plan.skills for held in hold[1:]):
            with plan.attempt(other):
                if not _conflict(targets := _targets_of(plan, hold)):
                    plan.reach(*targets)
