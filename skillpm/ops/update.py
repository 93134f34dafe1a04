"""`update`, and `outdated`, which is the same plan left unapplied."""

from collections.abc import Sequence

from skillpm.errors import NeedsDecision, SkillpmError
from skillpm.model.lockfile import Entries, Pin
from skillpm.ops.bring import bring, gone, has_same_content
from skillpm.ops.draft import Draft
from skillpm.ops.outcome import Report, Status
from skillpm.ops.request import Leave
from skillpm.ops.sweep import sweep
from skillpm.ops.upstream import Upstream, check_upstream
from skillpm.ops.workspace import Workspace
from skillpm.registry.found import Found
from skillpm.registry.refs import is_commit, versions_of


def update(ws: Workspace, names: Sequence[str], leave: Leave, *, preview: bool = False) -> Report:
    with ws.changing(preview=preview) as draft:
        ws.require_lockfile()
        # A shared folder comes along with the skills that link to it.
        chosen = {name: entry for name, entry in ws.chosen(names).items() if names or not entry.shared}
        for name, upstream in check_upstream(ws, chosen).items():
            with draft.attempt(name):
                _update(draft, name, upstream, leave, named=bool(names))
        for name, move in draft.moves.items():
            if move.outcome.status is Status.UNCHANGED and not move.outcome.notes and not move.outcome.warnings:
                draft.moves[name] = move.saying(status=Status.UNCHANGED if ws.offline else Status.UP_TO_DATE)
        if ws.offline:
            draft.warnings.append("Offline: compared with the cache, and no remote was asked")
        sweep(draft)
        if preview:
            _add_what_lies_beyond(draft, chosen)
    return draft.report()


def outdated(ws: Workspace, names: Sequence[str]) -> Report:
    return update(ws, names, Leave(), preview=True).as_information()


def _update(draft: Draft, name: str, found: Upstream, leave: Leave, *, named: bool) -> None:
    locked = draft.ws.entries[name]
    entry, pin = draft.entry(name) or locked, locked.pin
    if isinstance(found, SkillpmError):
        raise found
    if isinstance(found, str):
        draft.add(draft.stay(name, Status.UNCHANGED, notes=[found]))
    elif found is None:
        draft.add(gone(draft, name))
    elif _tag_changed(pin, found):
        what = f"moved from {str(pin.commit)[:7]} to {str(found.choice.commit)[:7]}" if found.choice.tag else "deleted"
        raise NeedsDecision(
            f"The tag `{pin.tag}` of `{name}` was {what}",
            f"Look at `skillpm diff {name} --upstream`; only a new `skillpm install` accepts it",
        )
    elif not (keep_pin := has_same_content(draft, entry.pin, found)) and not found.fits:
        beyond = f"upstream now declares {found.skill.version or 'no version'}, outside `{found.origin.ref}`"
        draft.add(draft.stay(name, Status.UNCHANGED, notes=[beyond]))
    elif entry.fork_of and not named and not keep_pin:
        draft.add(draft.stay(name, Status.BEHIND, notes=[f"a fork; `skillpm update {name}` merges upstream into it"]))
    else:
        bring(draft, name, found, entry, leave, keep_pin=keep_pin)
        if pin.origin and pin.origin.path != found.origin.path:
            draft.add(draft.moves[name].saying(notes=[f"moved from {pin.origin.path} to {found.origin.path}"]))
        elif is_commit(found.origin.ref):
            draft.add(draft.moves[name].saying(notes=["pinned to a commit"]))


def _tag_changed(pin: Pin, found: Found) -> bool:
    if not pin.tag or not pin.origin or found.choice.commit == pin.commit:
        return False
    if found.origin.via:  # a market may itself have moved on, to a commit or to another repository
        return found.choice.tag == pin.tag and found.origin.source == pin.origin.source
    return found.choice.tag in (pin.tag, None)


def _add_what_lies_beyond(draft: Draft, chosen: Entries) -> None:
    from skillpm.model.version import parse_version

    for name, move in list(draft.moves.items()):
        origin = chosen[name].pin.origin if name in chosen else None
        if origin and origin.ref and not origin.via and (origin := draft.ws.located(origin)):
            with draft.attempt(name):
                repository = draft.ws.sources.repository(origin.source)
                versions = map(parse_version, versions_of(repository, origin.name) if repository else ())
                newest = next((version for version in versions if version and not version.is_prerelease), None)
                if newest and (reached := parse_version(move.outcome.version)) and newest > reached:
                    draft.add(move.saying(notes=[*move.outcome.notes, f"{newest} lies beyond `{origin.ref}`"]))
