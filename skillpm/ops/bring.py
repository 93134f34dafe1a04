"""Taking a skill from its source, with the siblings that it links to. `install` and `update` share this."""

from contextlib import suppress

from skillpm.errors import NeedsDecision, SkillpmError, quoted
from skillpm.model.lockfile import Entry, Pin
from skillpm.model.paths import check_name
from skillpm.model.tree import Tree, differences, same
from skillpm.ops.copies import copies_of, folders_for
from skillpm.ops.draft import Draft, Move
from skillpm.ops.follow import advance, follow
from skillpm.ops.outcome import Status
from skillpm.ops.request import Leave
from skillpm.registry.found import Found


def bring(draft: Draft, name: str, found: Found, entry: Entry, leave: Leave, *, keep_pin: bool) -> None:
    """`entry` says where and how; its pin gives way to `found`, unless `keep_pin` says that the content is the same."""
    moves = {name: _take(draft, name, found, entry, leave, keep_pin=keep_pin)}
    user = moves[name].entry
    if user and user.needs and moves[name].outcome.status is not Status.HELD:
        siblings, met = list(found.siblings), {name, found.origin.name}
        for sibling in siblings:
            if sibling.origin.name not in met:
                met.add(sibling.origin.name)
                if move := _share(draft, sibling, name, user, leave):
                    moves[sibling.origin.name] = move
                siblings += sibling.siblings
        for need in {*user.needs} - {*met, *draft.moves}:
            if (kept := draft.entry(need)) and kept.shared:
                moves[need] = gone(draft, need)
    draft.add(*moves.values())


def gone(draft: Draft, name: str) -> Move:
    return draft.stay(name, Status.GONE, warnings=["upstream no longer has it; your copy stays as it is"])


def has_same_content(draft: Draft, pin: Pin, found: Found) -> bool:
    if not pin.origin or draft.ws.portable(found.origin) != pin.origin:
        return False
    # A folder's line ends depend on how it was checked out.
    return found.is_unchanged_from(pin) or not differences(pin.files, found.tree, strict=bool(pin.commit))


def _take(draft: Draft, name: str, found: Found, entry: Entry, leave: Leave, *, keep_pin: bool) -> Move:
    ws, old = draft.ws, draft.entry(name)
    if keep_pin and entry == ws.entries.get(name) and all(copy.is_in_step for copy in copies_of(ws, name, entry)):
        return draft.stay(name, Status.UNCHANGED)._replace(notes={("held", name): None})
    if not entry.no_deps:
        entry = entry._replace(needs=found.needs(entry.needs))
    ws.contents.remember(found.tree.values())
    if keep_pin:
        move = follow(draft, name, entry)
        return move.saying(warnings=draft.moves[name].outcome.warnings) if name in draft.moves else move
    findings = _audit(name, old.pin.files if old else {}, found.tree, leave)
    pin = found.pin._replace(origin=ws.portable(found.origin), rename=entry.pin.rename)
    move = advance(draft, name, old and old.pin, entry._replace(pin=pin), force=leave.force)
    move = move.saying(warnings=[*(found.warnings if old is None else ()), *findings])
    if old is None:
        return move
    from skillpm.plan.review import review

    with suppress(SkillpmError):  # the old SKILL.md may be beyond reach, and the update need not wait for it
        move = move.saying(review=review(ws.contents.attach(name, old.pin).files, found.tree))
    return move


def _audit(name: str, old: Tree, new: Tree, leave: Leave) -> list[str]:
    """Of the files that are new or changed. Only text that a reviewer cannot see stops anything."""
    from skillpm.hosts.audit import audit_tree
    from skillpm.hosts.hidden import HIDDEN_RULES

    findings = audit_tree({path: file for path, file in new.items() if not same(old.get(path), file)})
    if not leave.hidden_text and (hidden := [finding for finding in findings if finding.rule in HIDDEN_RULES]):
        raise NeedsDecision(
            f"`{name}` has hidden text: " + "; ".join(f"{f.path}:{f.line}: {f.message}" for f in hidden[:3]),
            "An agent would read what you cannot see. If you trust it, give `--allow-hidden-text`",
        )
    rules = sorted({finding.rule for finding in findings})
    return [f"worth a look with `skillpm audit {name}`: {', '.join(rules)}"] if rules else []


def _share(draft: Draft, found: Found, user_name: str, user: Entry, leave: Leave) -> Move | None:
    name = check_name(found.origin.name)
    if not (old := draft.entry(name)):
        move = _take(draft, name, found, Entry(found.pin, user.folders, shared=True), leave, keep_pin=False)
        return move.saying(notes=[f"`{user_name}` links to it"])
    entry = old._replace(folders=folders_for(draft.ws, name, [*old.folders, *user.folders]))
    if not (unchanged := found.is_unchanged_from(old.pin) or found.tree == old.pin.files):
        holders = {n: e for n, e in draft.entries.items() if not e.shared and n != user_name and name in (n, *e.needs)}
        if rivals := sorted(n for n, holder in holders.items() if not _would_take(draft, holder.pin, found)):
            raise NeedsDecision(
                f"`{user_name}` and {quoted(rivals)} want different content in `{name}`",
                "Install them from the same source and version, in different folders, or one with `--no-deps`",
            )
    if not old.shared or (unchanged and name in draft.moves):
        # A skill that was asked for by name moves only by its own update.
        return follow(draft, name, entry) if entry != old else None
    was_at = old.pin.origin
    moved = was_at and was_at.same_skill(draft.ws.portable(found.origin)) and not found.snapshot.node(was_at.path)
    return _take(draft, name, found, entry, leave._replace(force=False), keep_pin=unchanged and not moved)


def _would_take(draft: Draft, holder: Pin, sibling: Found) -> bool:
    """Whether the skill with that pin would get this same content beside it, if it were updated now."""
    origin = holder.origin and draft.ws.located(holder.origin)
    if not origin or origin.source.identity != sibling.origin.source.identity:
        return False
    now = draft.ws.sources.current(origin)
    if now is None or not now.node:  # it has moved or gone, and asks for nothing there
        return origin.ref == sibling.origin.ref
    beside = now.beside(sibling.origin.name)
    return now.fits and beside is not None and beside.tree == sibling.tree
