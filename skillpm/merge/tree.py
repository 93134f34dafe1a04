"""The three-way merge of a skill's folder. Digests decide most files; `docs/merging.md` has the rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from skillpm.errors import ContentLost
from skillpm.merge.marks import sidecars
from skillpm.merge.pieces import Clash, Decide, Note, Side, changed, for_side, why
from skillpm.merge.renames import align
from skillpm.model.paths import collisions, fold
from skillpm.model.tree import File, Mode, Tree, is_text, same

_REGULAR = (Mode.FILE, Mode.EXECUTABLE)


class Conflict(NamedTuple):
    path: str
    reason: str


class Merge(NamedTuple):
    tree: Tree  # with conflicts, the work copy
    clashes: Sequence[Clash] = ()  # in the order of their paths
    notes: Sequence[Note] = ()

    @property
    def conflicts(self) -> tuple[Conflict, ...]:
        """One for each path that has a clash."""
        reasons: dict[str, dict[str, None]] = {}
        for clash in self.clashes:
            reasons.setdefault(clash.path, {})[clash.reason] = None
        return tuple(
            Conflict(path, f"{first} (and {len(more)} more)" if more else first)
            for path, (first, *more) in reasons.items()
        )


class _Outcome(NamedTuple):
    file: File | None
    clashes: Sequence[Clash] = ()
    needs_sidecar: bool = False
    notes: Sequence[Note] = ()


def merge_trees(base: Tree, local: Tree, upstream: Tree, prefer: Side | Decide | None = None) -> Merge:
    """`prefer` is the side that gets every clash, or a function that is asked about each one."""
    decide = prefer if callable(prefer) else for_side(prefer)

    def decide_in(path: str) -> Decide:
        return lambda clash: decide(clash._replace(path=path))

    shipped = upstream
    base, local, upstream, notes, renamed_twice = align(base, local, upstream, decide)
    outcomes = {
        path: _merge_file(path, base.get(path), local.get(path), upstream.get(path), decide_in(path))
        for path in sorted(local.keys() | upstream.keys())
    }
    tree = {path: outcome.file for path, outcome in outcomes.items() if outcome.file}
    clashes = {path: outcome.clashes for path, outcome in outcomes.items() if outcome.clashes}
    aside = {path: upstream.get(path) for path, outcome in outcomes.items() if outcome.needs_sidecar}
    for clash in renamed_twice:
        aside[clash.path], clashes[clash.path] = shipped[clash.path], [*clashes.get(clash.path, ()), clash]
    while pairs := _rivals(tree, local):
        for mine, theirs in pairs:
            clash = Clash(
                b"", mine.encode(errors="replace"), theirs.encode(errors="replace"), _why_rivals(mine, theirs)
            )
            answer = decide_in(theirs)(clash)
            tree.pop(theirs if answer in (None, clash.mine) else mine, None)
            if answer is None:
                aside[theirs], clashes[theirs] = upstream[theirs], [clash]
    if aside:
        tree |= sidecars(tree, aside)
    notes = (*notes, *(note for outcome in outcomes.values() for note in outcome.notes))
    return Merge(tree, [clash._replace(path=path) for path in sorted(clashes) for clash in clashes[path]], notes)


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


def _merge_file(path: str, base: File | None, mine: File | None, theirs: File | None, decide: Decide) -> _Outcome:
    """Absence is a value, so additions and deletions need few rules of their own."""
    if theirs == base:
        return _Outcome(mine)
    if same(mine, base) or same(mine, theirs):
        return _Outcome(theirs)
    if mine and theirs and mine.mode in _REGULAR and theirs.mode in _REGULAR:
        return _merge_regular(path, base if base and base.mode in _REGULAR else None, mine, theirs, decide)
    if same(theirs, base):
        return _Outcome(mine)
    reason = why("it", in_base=bool(base), in_mine=bool(mine), in_theirs=bool(theirs))
    return _either(base, mine, theirs, f"{reason}, and a link cannot be merged" if mine and theirs else reason, decide)


def _either(base: File | None, mine: File | None, theirs: File | None, reason: str, decide: Decide) -> _Outcome:
    """A conflict that markers cannot show."""
    if (answer := decide(clash := _whole_file(base, mine, theirs, reason))) is None:
        return _Outcome(mine, [clash], needs_sidecar=True)
    return _Outcome(mine if answer == clash.mine else theirs)


def _whole_file(base: File | None, mine: File | None, theirs: File | None, reason: str) -> Clash:
    """Each side is named by its hash, since it need not be text."""
    old, ours, new = (file.lf_digest.encode() if file else b"" for file in (base, mine, theirs))
    return Clash(old, ours, new, reason)


def _merge_regular(path: str, base: File | None, mine: File, theirs: File, decide: Decide) -> _Outcome:
    outcome = _merge_content(path, base, mine, theirs, decide)
    assert outcome.file
    mode = changed(base.mode if base else Mode.FILE, mine.mode, theirs.mode)
    merged = replace(outcome.file, mode=mode, private=mine.private)
    return outcome._replace(file=next((file for file in (theirs, mine) if file == merged), merged))


def _merge_content(path: str, base: File | None, mine: File, theirs: File, decide: Decide) -> _Outcome:
    if mine.lf_digest == theirs.lf_digest or (base and mine.lf_digest == base.lf_digest):
        return _Outcome(theirs)
    if base and theirs.digest == base.digest:
        return _Outcome(mine)
    ours, new = mine.read(), theirs.read()
    respelled = base is not None and theirs.lf_digest == base.lf_digest
    if is_text(ours) and is_text(new):
        # Last, and only if nothing else will do: reading the base can cost a fetch.
        old = new if respelled else _read_base(base)
        if old is None or is_text(old):
            return _merge_texts(path, old, ours, new, decide)
    if respelled:
        return _Outcome(mine)
    return _either(base, mine, theirs, f"both {'changed' if base else 'added'} it, and it is binary", decide)


def _read_base(base: File | None) -> bytes | None:
    """After a force-push the base may be gone. Every difference then clashes, which the user can still settle."""
    try:
        return base.read() if base else None
    except ContentLost:
        return None


def _merge_texts(path: str, base: bytes | None, mine: bytes, theirs: bytes, decide: Decide) -> _Outcome:
    from skillpm.merge.text import merge_text  # brings in YAML and the diff, which most commands never need

    data, clashes, notes = merge_text(path, base, mine, theirs, decide)
    return _Outcome(File.of(data), clashes, notes=notes)
