"""`sync`."""

from collections.abc import Iterable, Sequence

from skillpm.disk.places import show_path
from skillpm.engine.copies import Copy
from skillpm.engine.links import shared_folders
from skillpm.engine.outcome import Report
from skillpm.engine.plan import PlanBuilder, changing
from skillpm.engine.status import SkillStatus, find_strays
from skillpm.engine.target import Target
from skillpm.engine.workspace import Workspace
from skillpm.errors import NeedsDecision
from skillpm.model.lockfile import Pin
from skillpm.model.source import Kind, Source


def sync(ws: Workspace) -> Report:
    repair = None
    if ws.has_conflicted_lockfile:
        from skillpm.engine.lock_merge import repairing_lockfile

        with repairing_lockfile(ws) as (plan, disputed):
            for target in disputed.values():
                plan.reach(target)
        if (repair := plan.report()).exit_code or ws.dry_run:
            return repair
    with changing(ws) as plan:
        ws.require_lockfile()
        strays = find_strays(ws, plan.status)
        _prefetch(ws, [skill.pin for skill in map(plan.status, ws.entries) if _needs_download(skill)])
        # Shared folders come first, because a skill has to wait for one that is held back.
        for name in sorted(
            {*ws.entries, *strays}, key=lambda name: not (name in ws.entries and ws.entries[name].shared)
        ):
            skill, leaving = plan.status(name), _removable(plan, strays.get(name, ()))
            with plan.attempt(name):
                if skill.entry or leaving:
                    target = Target(skill, skill.entry, copies=[*skill.places_either_way(skill.entry), *leaving])
                    held = plan.held.keys() & shared_folders(plan, name) if plan.held and skill.entry else ()
                    plan.reach(target, *map(plan.target_of, held))
                if skill.entry != plan.entries.get(name):
                    plan.note(
                        name, f"its saved edit did not fit the locked version; commit the repaired {ws.lock_name}"
                    )
    return plan.report().after(repair)


def _removable(plan: PlanBuilder, strays: Sequence[Copy]) -> list[Copy]:
    """Those copies that left the lockfile and hold nothing of the user's. Each other one is a failure."""
    removable, command = [], plan.ws.scope.command
    for copy in strays:
        which = copy.name, "--dir", show_path(copy.home)
        keep, drop = command("adopt", *which), command("remove", *which, "--force")
        hint = f"It left the lockfile. {keep} keeps it; {drop} drops it"
        # Its content may be nowhere else if it was written by hand, or came from a folder outside the project.
        origin = copy.started_from and copy.started_from.origin
        is_own = (not origin or origin.source.kind is Kind.ELSEWHERE) and copy.has_unlisted_patch("content")
        with plan.attempt(copy.name):
            copy.require_unedited(hint)
            if copy.tree and (is_own or copy.has_unlisted_patch("edit")):
                raise NeedsDecision(f"Cannot remove {copy}: it has saved work of yours that was never shared", hint)
            removable.append(copy)
    return removable


def _needs_download(skill: SkillStatus) -> bool:
    assert skill.entry is not None
    pin = skill.entry.pin
    is_behind = any(not copy.path.exists() or copy.started_from not in (None, pin) for copy in skill.copies)
    return is_behind and not pin.content_patch and bool(skill.ws.store.lacking(pin.files.values()))


def _prefetch(ws: Workspace, pins: Iterable[Pin]) -> None:
    """Fetch together what would otherwise be fetched skill by skill. A failure shows when a file is read."""
    wanted: dict[Source, list[Pin]] = {}
    for pin in pins:
        if pin.commit and pin.origin and pin.origin.source.is_url:
            wanted.setdefault(pin.origin.source, []).append(pin)

    def fetch(source: Source) -> None:
        from skillpm.sources.skill import prefetch

        if repository := ws.sources.repository(source):
            repository.load_commits(pin.commit for pin in wanted[source] if pin.commit)
        places = ((pin.commit, pin.origin) for pin in wanted[source] if pin.origin)
        prefetch([ws.sources.open(source, commit).at(at.path, at.name) for commit, at in places], siblings=False)

    if wanted:
        ws.side_by_side(wanted, fetch)
