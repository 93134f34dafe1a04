"""Which updates and syncs are held back, as the targets that would be reached if their conflicts were answered."""

from collections.abc import Iterator, Sequence

from skillpm.engine.answers import Answers, Conflicts
from skillpm.engine.links import shared_folders, with_links
from skillpm.engine.outcome import Status
from skillpm.engine.plan import PlanBuilder
from skillpm.engine.reconcile import reconcile
from skillpm.engine.strays import as_locked, strays_by_skill
from skillpm.engine.target import Allowed, Target, update_target
from skillpm.model.hold import Held, read_hold, version_key
from skillpm.model.record import Memo

# A skill, and then what moves with it.
Group = Sequence[Target]


def held_back(plan: PlanBuilder, names: Sequence[str], *, ask_upstream: bool = True) -> Iterator[tuple[str, Group]]:
    """For the named skills, or for all. Each group is worked out once the caller has planned those before it.

    What this machine already holds back needs no network. Only if there is nothing of that kind are sources asked
    whether an update would conflict, so that a side that the user gives is for conflicts that they have seen.
    """
    ws, free = plan.ws, []
    # Only a copy under a former name takes part in a merge. Any other stray is for `sync` to deal with.
    strays = {name: [copy for copy in copies if copy.name != name] for name, copies in strays_by_skill(plan).items()}
    for name in _still_open(plan, names or list(ws.entries)):
        hold = read_hold(name, ws.store.memo(Memo.HELD, name), ws.entries)
        linked = shared_folders(plan, name)
        with plan.attempt(name):
            if any(held.moves_pin for held in hold):
                yield name, _targets_of(plan, hold)
            elif clashing(group := [as_locked(plan, name, strays), *map(plan.target_of, linked)]):
                yield name, group
            elif (names or not ws.entries[name].shared) and any(plan.status(n).is_edited for n in (name, *linked)):
                free.append(name)
    if free and ask_upstream and (names or not (plan.skills or plan.held or plan.failures)):
        from skillpm.engine.upstream import check_upstream  # slow to import, and often not needed

        upstreams = check_upstream(ws, {name: ws.entries[name] for name in free})
        for name in _still_open(plan, free):
            with plan.attempt(name):
                target = update_target(plan.target_of(name), upstreams[name], Allowed(), named=bool(names))
                if clashing(group := with_links(plan, target)):
                    yield name, group


def _still_open(plan: PlanBuilder, names: Sequence[str]) -> Iterator[str]:
    return (name for name in names if name in plan.entries and name not in plan.skills and name not in plan.held)


def clashing(group: Group) -> list[Target]:
    """The targets that conflict while nothing is answered."""
    return [target for target in group if isinstance(reconcile(target, Answers()), Conflicts)]


def _targets_of(plan: PlanBuilder, hold: Sequence[Held]) -> Group:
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


def release_those_waiting(plan: PlanBuilder) -> None:
    """Skills that were held back only for the new content of a shared folder move once that has."""
    ws = plan.ws
    holds = ws.store.memos(Memo.HELD)
    for name in _still_open(plan, list(holds)):
        hold = read_hold(name, holds[name], ws.entries)
        if any(held.name in plan.skills for held in hold[1:]):
            with plan.attempt(name):
                if not clashing(group := _targets_of(plan, hold)):
                    plan.reach(*group)
