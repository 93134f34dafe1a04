"""The three-way merge of a skill's folder. Digests decide most files; `docs/merging.md` has the rules."""

from dataclasses import replace
from typing import NamedTuple

from skillpm.merge.marks import sidecars, unsettled
from skillpm.merge.pieces import Side, changed, why
from skillpm.model.paths import collisions, fold
from skillpm.model.tree import File, Mode, Tree, is_text, same

__all__ = ["Conflict", "Merge", "Side", "merge_trees", "unsettled"]

_REGULAR = (Mode.FILE, Mode.EXECUTABLE)


class Conflict(NamedTuple):
    path: str
    reason: str


class Merge(NamedTuple):
    tree: Tree  # with conflicts, the work copy
    conflicts: tuple[Conflict, ...]  # one for each path, in order


class _Outcome(NamedTuple):
    file: File | None
    reason: str | None = None
    needs_sidecar: bool = False


def merge_trees(base: Tree, local: Tree, upstream: Tree, prefer: Side | None = None) -> Merge:
    """With `prefer`, that side gets the conflicting parts and no conflict is left."""
    outcomes = {
        path: _merge_file(path, base.get(path), local.get(path), upstream.get(path), prefer)
        for path in sorted(local.keys() | upstream.keys())
    }
    tree = {path: outcome.file for path, outcome in outcomes.items() if outcome.file}
    reasons = {path: outcome.reason for path, outcome in outcomes.items() if outcome.reason}
    aside = {path: upstream.get(path) for path, outcome in outcomes.items() if outcome.needs_sidecar}
    while pairs := _rivals(tree, local):
        for mine, theirs in pairs:
            tree.pop(mine if prefer == "theirs" else theirs, None)
            if prefer is None:
                aside[theirs] = upstream[theirs]
                reasons[theirs] = _why_rivals(mine, theirs)
    if aside:
        tree |= sidecars(tree, aside)
    return Merge(tree, tuple(Conflict(*conflict) for conflict in sorted(reasons.items())))


def _rivals(tree: Tree, local: Tree) -> list[tuple[str, str]]:
    """Each of the user's paths with a new one of upstream's that cannot lie beside it."""
    if tree.keys() <= local.keys():
        return []
    pairs = collisions(tree)
    return [(a, b) if a in local else (b, a) for a, b in pairs if (a in local) != (b in local)]


def _why_rivals(mine: str, theirs: str) -> str:
    if fold(mine) == fold(theirs):
        return f"it differs from your `{mine}` only by case"
    return f"it collides with your `{mine}`: one needs a file where the other needs a folder"


def _merge_file(path: str, base: File | None, mine: File | None, theirs: File | None, prefer: Side | None) -> _Outcome:
    """Absence is a value, so additions and deletions need few rules of their own."""
    if theirs == base:
        return _Outcome(mine)
    if same(mine, base) or same(mine, theirs):
        return _Outcome(theirs)
    if mine and theirs and mine.mode in _REGULAR and theirs.mode in _REGULAR:
        return _merge_regular(path, base if base and base.mode in _REGULAR else None, mine, theirs, prefer)
    if same(theirs, base):
        return _Outcome(mine)
    reason = why("it", in_base=bool(base), in_mine=bool(mine), in_theirs=bool(theirs))
    return _either(mine, theirs, f"{reason}, and a link cannot be merged" if mine and theirs else reason, prefer)


def _either(mine: File | None, theirs: File | None, reason: str, prefer: Side | None) -> _Outcome:
    """A conflict that markers cannot show."""
    if prefer is None:
        return _Outcome(mine, reason, needs_sidecar=True)
    return _Outcome(mine if prefer == "mine" else theirs)


def _merge_regular(path: str, base: File | None, mine: File, theirs: File, prefer: Side | None) -> _Outcome:
    outcome = _merge_content(path, base, mine, theirs, prefer)
    assert outcome.file
    mode = changed(base.mode if base else Mode.FILE, mine.mode, theirs.mode)
    merged = replace(outcome.file, mode=mode, private=mine.private)
    return outcome._replace(file=next((file for file in (theirs, mine) if file == merged), merged))


def _merge_content(path: str, base: File | None, mine: File, theirs: File, prefer: Side | None) -> _Outcome:
    if mine.lf_digest == theirs.lf_digest or (base and mine.lf_digest == base.lf_digest):
        return _Outcome(theirs)
    if base and theirs.digest == base.digest:
        return _Outcome(mine)
    ours, new = mine.read(), theirs.read()
    respelled = base is not None and theirs.lf_digest == base.lf_digest
    if is_text(ours) and is_text(new):
        # Last, and only if nothing else will do: reading the base can cost a fetch.
        old = new if respelled else base.read() if base else None
        if old is None or is_text(old):
            return _merge_texts(path, old, ours, new, prefer)
    if respelled:
        return _Outcome(mine)
    return _either(mine, theirs, f"both {'changed' if base else 'added'} it, and it is binary", prefer)


def _merge_texts(path: str, base: bytes | None, mine: bytes, theirs: bytes, prefer: Side | None) -> _Outcome:
    from skillpm.merge.text import merge_text  # brings in YAML and the diff, which most commands never need

    data, found = merge_text(path, base, mine, theirs, prefer)
    reasons = list(dict.fromkeys(found))
    more = f" (and {len(reasons) - 1} more)" if len(reasons) > 1 else ""
    return _Outcome(File.of(data), reasons[0] + more if reasons else None)
