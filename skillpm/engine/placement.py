"""What each skill that `install` fetched means for the lockfile: new, again, for one more agent, or in the way."""

from collections.abc import Sequence

from skillpm.checks.notices import notices_for
from skillpm.disk.places import real
from skillpm.engine.folders import default_folders, folders_for
from skillpm.engine.links import prune_unused, with_links
from skillpm.engine.plan import PlanBuilder
from skillpm.engine.renames import arrival
from skillpm.engine.target import Allowed, Target, is_locked_version, keep, take
from skillpm.errors import NeedsDecision, SkillpmError
from skillpm.model.lockfile import Entry, Pin
from skillpm.model.paths import check_name, fold
from skillpm.model.source import Kind
from skillpm.sources.fetching import Placement
from skillpm.sources.lookup import require_fit
from skillpm.sources.skill import UpstreamSkill


def place_all(
    plan: PlanBuilder, wanted: Sequence[tuple[UpstreamSkill, Sequence[str]]], placement: Placement, allowed: Allowed
) -> None:
    """Each skill goes to its folders. Without any, it goes to where it is already, or else to the default ones."""
    ws = plan.ws
    taken = {fold(name): name for name in ws.entries}
    defaults = default_folders(ws) if not all(folders for _, folders in wanted) else []
    for upstream, folders in wanted:
        name = placement.alias or upstream.origin.name
        with plan.attempt(name):
            if taken.setdefault(fold(check_name(name)), name) != name:
                raise NeedsDecision(f"`{name}` differs from `{taken[fold(name)]}` only by case", "Use `--as NAME`")
            old = plan.entries.get(name)
            chosen = folders or (() if old and not old.shared else defaults)
            pin = upstream.pin._replace(rename=name if name != upstream.origin.name else None)
            entry = Entry(
                pin, folders_for(ws, name, [*(old.folders if old else ()), *chosen]), no_deps=placement.no_deps
            )
            plan.reach(*with_links(plan, *_targets(plan, name, upstream, entry, allowed), allowed=allowed))
    prune_unused(plan)
    named = {placement.alias or upstream.origin.name: upstream for upstream, _ in wanted}
    written = {
        name: named[name]
        for name in named
        if name in plan.skills and name in plan.entries and plan.skills[name].outcome.folders
    }
    for name, warning in notices_for(ws.scope, ws.agents, plan.entries, written):
        plan.warn(name, warning)


def add_folders(plan: PlanBuilder, name: str, folders: Sequence[str]) -> None:
    """Give more agents an installed skill, and what it links to, as they are locked."""
    plan.reach(*with_links(plan, _in_more_folders(plan, name, folders)))


def _in_more_folders(plan: PlanBuilder, name: str, folders: Sequence[str]) -> Target:
    more = folders_for(plan.ws, name, [*plan.entries[name].folders, *folders])
    return plan.target_of(name).with_entry(folders=more, shared=False)


def _targets(plan: PlanBuilder, name: str, upstream: UpstreamSkill, entry: Entry, allowed: Allowed) -> list[Target]:
    ws, origin, planned = plan.ws, upstream.origin, plan.target_of(name)
    require_fit(ws.sources, upstream)
    if origin.source.kind is Kind.LOCAL:
        inside = real(origin.source.location) / origin.path
        if any((ws.scope.resolve(folder) / name).is_relative_to(inside) for folder in entry.folders):
            raise SkillpmError(f"Cannot install {inside} into itself", "Choose another folder with `-a` or `--dir`")
    if not (old := planned.entry):
        return arrival(plan, name, entry, upstream, allowed)
    if allowed.force:
        return [take(planned.with_entry(**entry._asdict()), upstream, allowed)]
    if not _is_same_skill(plan, old.pin, upstream):
        raise NeedsDecision(
            f"`{name}` is already installed from {old.pin.origin or 'a fork'}",
            "Install this one beside it with `--as NAME`, or in its place with `--force`",
        )
    if origin.ref is None and not {*map(ws.scope.resolve, old.folders)} >= {*map(ws.scope.resolve, entry.folders)}:
        return [_in_more_folders(plan, name, entry.folders)]  # one more agent is no reason to move the pin
    planned = planned.with_entry(folders=entry.folders, shared=False, no_deps=entry.no_deps, without=())
    tag_has_moved = old.pin.tag is not None and upstream.choice.commit != old.pin.commit
    stays = not tag_has_moved and not planned.replaces and is_locked_version(planned.skill, upstream)
    return [keep(planned, upstream) if stays else take(planned, upstream, allowed)]


def _is_same_skill(plan: PlanBuilder, pin: Pin, upstream: UpstreamSkill) -> bool:
    """A namesake at another path of the same source is the same skill only if it has left the old path."""
    if pin.origin and pin.origin.same_skill(plan.ws.origins.portable(upstream.origin)):
        old_path = pin.origin.path
        if old_path == upstream.origin.path or not upstream.catalog.at(old_path):
            return True
    return pin.files == upstream.tree
