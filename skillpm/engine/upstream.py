"""Asking sources what has become of installed skills."""

from contextlib import suppress

from skillpm.engine.comparison import was_compared
from skillpm.engine.status import status_of
from skillpm.engine.target import Absent
from skillpm.engine.workspace import Workspace
from skillpm.errors import SkillpmError, quoted
from skillpm.git.repository import MissingCommit
from skillpm.model.lockfile import Entries
from skillpm.model.source import Origin, Source
from skillpm.model.tree import SKILL_MD
from skillpm.sources.ancestry import SAME_SKILL, likeness
from skillpm.sources.skill import UpstreamSkill, prefetch

Upstream = UpstreamSkill | Absent | SkillpmError


def check_upstream(ws: Workspace, entries: Entries) -> dict[str, Upstream]:
    """One conversation with each source, and all of them side by side."""
    results: dict[str, Upstream] = {}
    groups: dict[Source, dict[str, Origin]] = {}
    for name, entry in entries.items():
        try:
            if origin := ws.origins.located(entry.pin.origin):
                groups.setdefault(origin.source, {})[name] = origin
            else:
                results[name] = Absent.ELSEWHERE if entry.pin.origin else Absent.NEVER
        except SkillpmError as error:
            results[name] = error

    _ = ws.store  # opened now, before there are threads to race for it

    def check(source: Source) -> None:
        changed = []
        for name, origin in groups[source].items():
            try:
                upstream = _current(ws, name, origin)
                results[name] = upstream or Absent.DELETED
                if upstream and (entries[name].needs or not was_compared(ws, name, upstream)):
                    changed.append(upstream)
            except SkillpmError as error:
                results[name] = error
        prefetch(changed, siblings=True)

    for source, failure in ws.side_by_side(groups, check).items():
        if failure:
            results |= dict.fromkeys(groups[source], failure)
    return {name: results[name] for name in entries}


def _current(ws: Workspace, name: str, origin: Origin) -> UpstreamSkill | None:
    entry = ws.entries[name]
    users = (user.pin.origin for user in ws.entries.values() if name in user.needs and not user.shared)
    if entry.shared and (user := next(filter(None, users), None)):
        # A shared folder has no tags of its own, and no market lists it.
        upstream = ws.sources.current(origin._replace(name=user.name, path=user.path))
        return upstream.at(origin.path, origin.name) if upstream and upstream.snapshot.node(origin.path) else None
    upstream = ws.sources.current(origin)
    if upstream is None or upstream.is_unchanged_from(entry.pin):
        return upstream
    if ws.offline and entry.pin.commit and (repository := ws.sources.repository(origin.source)):
        # A cache that has never seen the locked commit may be older than it, and an update must not go back.
        with suppress(MissingCommit):
            repository.load_commits([entry.pin.commit])
    if upstream.catalog.at(upstream.origin.path):
        return upstream
    if SKILL_MD not in entry.pin.files:
        return upstream if upstream.node else None
    return successor(ws, name, upstream)


def successor(ws: Workspace, name: str, upstream: UpstreamSkill) -> UpstreamSkill | None:
    """What became of an installed skill that has left its path, which `upstream` stands for.

    A skill with the same name is not always the same skill, so it has to be new there, or much the same.
    """
    catalog, pin = upstream.catalog, ws.entries[name].pin
    try:
        before = ws.sources.catalog(upstream.origin.source, pin.commit) if pin.commit else None
        new = {offer.path for offer in catalog.local if before and not before.snapshot.node(offer.path)}
    except MissingCommit:
        new = set()
    namesakes = [offer for offer in catalog.named(upstream.origin.name) if not offer.pointer]
    if len(arrived := [offer for offer in namesakes if offer.path in new]) == 1:
        return upstream.at(arrived[0].path, arrived[0].name)
    candidates = [
        upstream.at(o.path, o.name)
        for o in catalog.distinct([*namesakes, *(o for o in catalog.local if o.path in new)])
    ]
    if not candidates:
        return None
    prefetch(candidates, siblings=False)
    base = status_of(ws, name).pin.files[SKILL_MD].read()
    scores = {candidate: likeness(base, _skill_md(candidate)) for candidate in candidates}
    best = [candidate for candidate, score in scores.items() if score == max(scores.values()) and score > SAME_SKILL]
    if len(best) > 1:
        raise SkillpmError(
            f"`{name}` moved, and could be any of {quoted(candidate.origin.path for candidate in best)}",
            f"Choose with {ws.scope.command('install', upstream.origin.source, '--skill', 'PATH')}; edits are merged",
        )
    return best[0] if best else None


def _skill_md(upstream: UpstreamSkill) -> bytes:
    return (
        upstream.snapshot.text(f"{upstream.origin.path}/{SKILL_MD}")
        or upstream.snapshot.text(upstream.origin.path)
        or b""
    )
