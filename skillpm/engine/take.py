"""Moving one skill to what its source has: either the pin stays, or new content is audited and merged."""

from contextlib import suppress

from skillpm.engine.copies import copies_of
from skillpm.engine.draft import Draft
from skillpm.engine.follow import advance, follow
from skillpm.engine.moves import Move, no_conflict, stay
from skillpm.engine.outcome import Status
from skillpm.engine.request import Allowed
from skillpm.engine.workspace import Workspace
from skillpm.errors import NeedsDecision, SkillpmError
from skillpm.model.lockfile import Entry, Pin
from skillpm.model.tree import Tree, differences, same
from skillpm.sources.skill import UpstreamSkill


def has_same_content(pin: Pin, found: UpstreamSkill) -> bool:
    # A folder's line ends depend on how it was checked out.
    return found.is_unchanged_from(pin) or not differences(pin.files, found.tree, strict=bool(pin.commit))


def needs_no_new_pin(ws: Workspace, pin: Pin, found: UpstreamSkill) -> bool:
    return ws.origins.portable(found.origin) == pin.origin and has_same_content(pin, found)


def keep(draft: Draft, name: str, found: UpstreamSkill, entry: Entry) -> Move:
    """`found` has the content of the entry's pin. Only its copies may have to catch up."""
    ws = draft.ws
    if entry == ws.entries.get(name) and all(copy.is_in_step for copy in copies_of(ws, name, entry)):
        # "Up to date" says that the source was asked.
        move = stay(ws, name, Status.UNCHANGED if ws.offline else Status.UP_TO_DATE)
    else:
        ws.contents.remember(found.tree.values())
        earlier = draft.moves[name].outcome.warnings if name in draft.moves else ()
        move = follow(ws, name, _with_needs(entry, found)).warning(*earlier)
    # Upstream may have taken back the very change that was held.
    return move if move.outcome.status is Status.HELD else move._replace(memos={**move.memos, **no_conflict(name)})


def replace(draft: Draft, name: str, found: UpstreamSkill, entry: Entry, allowed: Allowed) -> Move:
    """The entry says where and under what name; its pin gives way to `found`."""
    ws, old = draft.ws, draft.entry(name)
    findings = _audit(name, old.pin.files if old else {}, found.tree, allowed)
    pin = found.pin._replace(origin=ws.origins.portable(found.origin), rename=entry.pin.rename)
    move = advance(ws, name, old and old.pin, _with_needs(entry, found)._replace(pin=pin), force=allowed.force)
    if old is None:
        return move.warning(*found.warnings, *findings)
    from skillpm.checks.review import review

    with suppress(SkillpmError):  # the old SKILL.md may be beyond reach, and the update need not wait for it
        move = move.with_outcome(review=review(ws.contents.attach(name, old.pin).files, found.tree))
    return move.warning(*findings)


def gone(ws: Workspace, name: str) -> Move:
    return stay(ws, name, Status.GONE).warning("upstream no longer has it; your copy stays as it is")


def _with_needs(entry: Entry, found: UpstreamSkill) -> Entry:
    return entry if entry.no_deps else entry._replace(needs=found.needs(entry.needs))


def _audit(name: str, old: Tree, new: Tree, allowed: Allowed) -> list[str]:
    """Of the files that are new or changed. Only text that a reviewer cannot see stops anything."""
    from skillpm.checks.audit import audit_tree
    from skillpm.checks.hidden import HIDDEN_RULES

    findings = audit_tree({path: file for path, file in new.items() if not same(old.get(path), file)})
    if not allowed.hidden_text and (hidden := [finding for finding in findings if finding.rule in HIDDEN_RULES]):
        raise NeedsDecision(
            f"`{name}` has hidden text: " + "; ".join(f"{f.path}:{f.line}: {f.message}" for f in hidden[:3]),
            "An agent would read what you cannot see. If you trust it, give `--allow-hidden-text`",
        )
    rules = sorted({finding.rule for finding in findings})
    return [f"worth a look with `skillpm audit {name}`: {', '.join(rules)}"] if rules else []
