"""Asking sources what has become of installed skills."""

from skillpm.errors import SkillpmError, quoted
from skillpm.git.repository import MissingCommit
from skillpm.model.lockfile import Entries, Pin
from skillpm.model.source import Origin, Source
from skillpm.model.tree import SKILL_MD
from skillpm.ops.workspace import Workspace
from skillpm.registry.ancestry import SAME_SKILL, likeness
from skillpm.registry.found import Found, prefetch

# What is there now; None if it was deleted; text if there is no source to ask, and why.
Upstream = Found | None | str | SkillpmError


def check_upstream(ws: Workspace, entries: Entries) -> dict[str, Upstream]:
    """One conversation with each source, and all of them side by side."""
    results: dict[str, Upstream] = {}
    groups: dict[Source, dict[str, Origin]] = {}
    for name, entry in entries.items():
        try:
            if origin := entry.pin.origin and ws.located(entry.pin.origin):
                groups.setdefault(origin.source, {})[name] = origin
            results[name] = "its source is not on this machine" if entry.pin.origin else "it has no upstream"
        except SkillpmError as error:
            results[name] = error

    def check(source: Source) -> None:
        changed = []
        for name, origin in groups[source].items():
            try:
                found = results[name] = _current(ws, name, origin)
                if found and (entries[name].needs or not found.is_unchanged_from(entries[name].pin)):
                    changed.append(found)
            except SkillpmError as error:
                results[name] = error
        prefetch(changed, siblings=True)

    for source, failure in ws.side_by_side(groups, check).items():
        if failure:
            results |= dict.fromkeys(groups[source], failure)
    return results


def _current(ws: Workspace, name: str, origin: Origin) -> Found | None:
    entry = ws.entries[name]
    users = (user.pin.origin for user in ws.entries.values() if name in user.needs and not user.shared)
    if entry.shared and (user := next(filter(None, users), None)):
        # A shared folder has no tags of its own, and no market lists it.
        found = ws.sources.current(origin._replace(name=user.name, path=user.path))
        return found.at(origin.path, origin.name) if found and found.snapshot.node(origin.path) else None
    found = ws.sources.current(origin)
    if found is None or found.is_unchanged_from(entry.pin) or found.catalog.at(found.origin.path):
        return found
    if SKILL_MD not in entry.pin.files:
        return found if found.node else None
    return _moved(ws, name, entry.pin, found)


def _moved(ws: Workspace, name: str, pin: Pin, found: Found) -> Found | None:
    """A skill with the same name is not always the same skill, so it has to be new there, or much the same."""
    catalog = found.catalog
    try:
        before = ws.sources.catalog(found.origin.source, pin.commit) if pin.commit else None
        new = {offer.path for offer in catalog.local if before and not before.snapshot.node(offer.path)}
    except MissingCommit:
        new = set()
    namesakes = [offer for offer in catalog.named(found.origin.name) if not offer.pointer]
    if len(arrived := [offer for offer in namesakes if offer.path in new]) == 1:
        return found.at(arrived[0].path, arrived[0].name)
    candidates = [
        found.at(o.path, o.name) for o in catalog.distinct([*namesakes, *(o for o in catalog.local if o.path in new)])
    ]
    if not candidates:
        return None
    prefetch(candidates, siblings=False)
    base = ws.contents.attach(name, pin).files[SKILL_MD].read()
    scores = {candidate: likeness(base, _skill_md(candidate)) for candidate in candidates}
    best = [candidate for candidate, score in scores.items() if score == max(scores.values()) and score > SAME_SKILL]
    if len(best) > 1:
        raise SkillpmError(
            f"`{name}` moved, and could be any of {quoted(candidate.origin.path for candidate in best)}",
            f"Choose with `skillpm install {found.origin.source} --skill PATH`; your edits are merged",
        )
    return best[0] if best else None


def _skill_md(found: Found) -> bytes:
    return found.snapshot.text(f"{found.origin.path}/{SKILL_MD}") or found.snapshot.text(found.origin.path) or b""
