"""`update`, and `outdated`, which is the same plan left unapplied."""

from collections.abc import Sequence

from skillpm.engine.draft import Draft
from skillpm.engine.moves import Move, stay
from skillpm.engine.outcome import Report, Status
from skillpm.engine.request import Allowed
from skillpm.engine.siblings import with_siblings
from skillpm.engine.sweep import sweep
from skillpm.engine.take import gone, keep, needs_no_new_pin, replace
from skillpm.engine.upstream import Absent, Upstream, check_upstream
from skillpm.engine.workspace import Workspace
from skillpm.errors import NeedsDecision, SkillpmError
from skillpm.model.lockfile import Entries, Pin
from skillpm.sources.refs import is_commit, versions_of
from skillpm.sources.skill import UpstreamSkill


def update(ws: Workspace, names: Sequence[str], allowed: Allowed, *, preview: bool = False) -> Report:
    with ws.changing(preview=preview) as draft:
        ws.require_lockfile()
        # A shared folder comes along with the skills that link to it.
        chosen = {name: entry for name, entry in draft.chosen(names).items() if names or not entry.shared}
        for name, upstream in check_upstream(ws, chosen).items():
            with draft.attempt(name):
                draft.add(*_update(draft, name, upstream, allowed, named=bool(names)))
        if ws.offline:
            draft.warnings.append("Offline: compared with the cache, and no remote was asked")
        sweep(draft)
        if preview:
            _add_what_lies_beyond(draft, chosen)
    return draft.report()


def outdated(ws: Workspace, names: Sequence[str]) -> Report:
    return update(ws, names, Allowed(), preview=True).ignoring_conflicts()


def _update(draft: Draft, name: str, found: Upstream, allowed: Allowed, *, named: bool) -> list[Move]:
    ws = draft.ws
    entry, pin = draft.entry(name) or ws.entries[name], ws.entries[name].pin
    if isinstance(found, SkillpmError):
        raise found
    if isinstance(found, Absent):
        return [gone(ws, name) if found is Absent.DELETED else stay(ws, name, Status.UNCHANGED).noting(found)]
    if _tag_changed(pin, found):
        what = f"moved from {str(pin.commit)[:7]} to {str(found.choice.commit)[:7]}" if found.choice.tag else "deleted"
        raise NeedsDecision(
            f"The tag `{pin.tag}` of `{name}` was {what}",
            f"Look at `skillpm diff {name} --upstream`; only a new `skillpm install` accepts it",
        )
    if needs_no_new_pin(ws, entry.pin, found):
        move = keep(draft, name, found, entry)
        if is_commit(found.origin.ref) and move.outcome.status is Status.UP_TO_DATE:
            move = stay(ws, name, Status.UNCHANGED).noting("pinned to a commit")
    elif not found.fits:
        beyond = f"upstream now declares {found.skill.version or 'no version'}, outside `{found.origin.ref}`"
        return [stay(ws, name, Status.UNCHANGED).noting(beyond)]
    elif entry.fork_of and not named:
        return [stay(ws, name, Status.BEHIND).noting(f"a fork; `skillpm update {name}` merges upstream into it")]
    else:
        move = replace(draft, name, found, entry, allowed)
        if pin.origin and pin.origin.path != found.origin.path:
            move = move.noting(f"moved from {pin.origin.path} to {found.origin.path}")
    return with_siblings(draft, move, found, allowed)


def _tag_changed(pin: Pin, found: UpstreamSkill) -> bool:
    if not pin.tag or not pin.origin or found.choice.commit == pin.commit:
        return False
    if found.origin.via:  # a market may itself have moved on, to a commit or to another repository
        return found.choice.tag == pin.tag and found.origin.source == pin.origin.source
    return found.choice.tag in (pin.tag, None)


def _add_what_lies_beyond(draft: Draft, chosen: Entries) -> None:
    from skillpm.model.version import parse_version

    for name, move in list(draft.moves.items()):
        origin = chosen[name].pin.origin if name in chosen else None
        if origin and origin.ref and not origin.via and (origin := draft.ws.origins.located(origin)):
            with draft.attempt(name):
                repository = draft.ws.sources.repository(origin.source)
                versions = map(parse_version, versions_of(repository, origin.name) if repository else ())
                newest = next((version for version in versions if version and not version.is_prerelease), None)
                if newest and (reached := parse_version(move.outcome.version)) and newest > reached:
                    draft.add(move.noting(f"{newest} lies beyond `{origin.ref}`"))
