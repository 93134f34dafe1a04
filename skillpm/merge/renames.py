"""Finds the files that one side renamed and the other changed, and gives each one path in all three trees."""

import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from skillpm.errors import ContentLost
from skillpm.merge.likeness import Fingerprint, Lookalikes, contenders
from skillpm.merge.pieces import Clash, Decide, Note
from skillpm.model.paths import collisions
from skillpm.model.tree import SKILL_MD, File, Mode, Tree, digest_of, same

Renames = dict[str, str]  # from a path in the base to the file's new path
_EMPTY = digest_of(b"")


class Aligned(NamedTuple):
    base: Tree
    mine: Tree
    theirs: Tree
    notes: tuple[Note, ...] = ()
    clashes: tuple[Clash, ...] = ()  # of files that both renamed. Each has upstream's path; the trees have the user's


def align(base: Tree, mine: Tree, theirs: Tree, decide: Decide) -> Aligned:
    """A rename of a file that the other side left alone merges as a deletion and an addition, and is not looked for."""
    their_renames = _find(
        base, theirs, mine, [p for p in base.keys() - theirs.keys() if not same(base[p], mine.get(p))]
    )
    missed = (path for path in base.keys() - mine.keys() if path in theirs and not same(base[path], theirs[path]))
    my_renames = _find(base, mine, theirs, [*missed, *(their_renames.keys() - mine.keys())])
    if not (their_renames or my_renames):
        return Aligned(base, mine, theirs)

    targets, clashes = their_renames | my_renames, {}
    for old in sorted(their_renames.keys() & my_renames.keys()):
        if my_renames[old] != their_renames[old]:
            clash = _renamed_twice(old, my_renames[old], their_renames[old])
            if (answer := decide(clash)) is None:
                clashes[old] = clash
            elif answer != clash.mine:
                targets[old] = their_renames[old]
    targets = {old: new for old, new in targets.items() if not _would_expose(mine.get(old), old, new)}
    while blocked := {*_blocked(mine, my_renames, targets), *_blocked(theirs, their_renames, targets)}:
        targets = {old: new for old, new in targets.items() if old not in blocked}
    notes = (
        Note(
            new, 0, _what_followed(old, is_mine=old in my_renames, is_theirs=old in their_renames, is_kept=old in mine)
        )
        for old, new in sorted(targets.items())
        if old not in clashes and my_renames.get(old) != their_renames.get(old)
        # A deletion does not follow a file that was changed as it moved. That is a clash.
        if old in mine or old in my_renames or same(base[old], theirs[new])
    )
    return Aligned(
        _moved(base, {}, targets),
        _moved(mine, my_renames, targets),
        _moved(theirs, their_renames, targets),
        tuple(notes),
        tuple(clashes.values()),
    )


def _renamed_twice(old: str, mine: str, theirs: str) -> Clash:
    before, ours, new = (path.encode(errors="replace") for path in (old, mine, theirs))
    return Clash(before, ours, new, f"upstream renamed `{old}` to this, and you renamed it to `{mine}`", theirs)


def _what_followed(old: str, *, is_mine: bool, is_theirs: bool, is_kept: bool) -> str:
    if is_mine:
        return (
            f"both renamed `{old}`, and it is now here"
            if is_theirs
            else f"upstream's change to `{old}` followed it here"
        )
    return f"upstream renamed `{old}` to this, and your {'edit' if is_kept else 'deletion'} followed it"


def _would_expose(file: File | None, old: str, new: str) -> bool:
    """What the user wrote in a file such as `.env` is kept out of patches only because of the file's name."""
    from skillpm.model.secrets import holds_secret  # its patterns take a while to compile

    return file is not None and holds_secret(old, bytes) and not holds_secret(new, bytes)


def _moved(tree: Tree, renames: Renames, targets: Renames) -> Tree:
    """One side's files, with the renamed ones at their `targets`. `renames` are those that this side made itself."""
    moves = {renames.get(old, old): new for old, new in targets.items()}
    return {moves.get(path, path): file for path, file in tree.items()}


def _blocked(tree: Tree, renames: Renames, targets: Renames) -> Iterator[str]:
    """The files that cannot move to their target, because this side has another file in the way."""
    moves = {renames.get(old, old): new for old, new in targets.items()}
    arriving = {new for path, new in moves.items() if path in tree and path != new}
    staying = {path for path in tree if moves.get(path, path) == path}
    taken = (arriving & staying).union(*collisions([*staying, *arriving]))
    # Two files can be bound for one path, if each side gave that name to a different one.
    first = {new: old for old, new in targets.items()}
    twice = {new for old, new in targets.items() if first[new] != old}
    return (old for old, new in targets.items() if new in twice or (new in taken and new in arriving))


def _find(base: Tree, side: Tree, other: Tree, wanted: Collection[str]) -> Renames:
    """Where `side` has put those of the `wanted` files that it renamed."""
    added = _movable(side, side.keys() - base.keys()) if wanted else []
    if not added:
        return {}
    gone = [
        old for old in _movable(base, base.keys() - side.keys()) if old != SKILL_MD and not _is_link(other.get(old))
    ]
    olds, news = _grouped(gone, lambda old: base[old].lf_digest), _grouped(added, lambda new: side[new].lf_digest)
    renames: Renames = {}
    for digest in olds.keys() & news.keys():
        renames |= _by_name(olds[digest], news[digest])
    # A file with several identical twins is as alike to each, so it is not compared again.
    gone = [old for old in gone if base[old].lf_digest not in news]
    added = [new for new in added if side[new].lf_digest not in olds]
    if added and not set(wanted).isdisjoint(gone):
        # Reading the base can cost a fetch. A file that the other side left alone is read from there.
        lost = {old: other[old] if same(base[old], other.get(old)) else base[old] for old in gone}
        renames |= _by_likeness(lost, {new: side[new] for new in added})
    return {old: renames[old] for old in wanted if old in renames}


def _movable(tree: Tree, paths: Iterable[str]) -> list[str]:
    """An empty file resembles nothing, and a link means something else in another folder."""
    return sorted(path for path in paths if tree[path].digest != _EMPTY and not _is_link(tree[path]))


def _is_link(file: File | None) -> bool:
    return file is not None and file.mode is Mode.LINK


def _grouped(paths: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for path in paths:
        groups.setdefault(key(path), []).append(path)
    return groups


def _by_name(olds: list[str], news: list[str], depth: int = 1) -> Renames:
    """Pairs identical files. Where there are several, their names tell them apart, and then their folders' names."""
    if len(olds) == len(news) == 1:
        return {olds[0]: news[0]}
    before, after = (_grouped(paths, lambda path: "/".join(path.split("/")[-depth:])) for paths in (olds, news))
    pairs = (_by_name(before[ending], after[ending], depth + 1) for ending in before.keys() & after.keys())
    return {old: new for found in pairs for old, new in found.items()}


def _by_likeness(gone: Tree, added: Tree) -> Renames:
    """Pairs two files only if each is clearly the other's best match."""
    olds, news = _searchable(gone), _searchable(added)
    matches = {old: _best_match(old, olds, news) for old in olds.prints}
    return {old: new for old, new in matches.items() if new and _best_match(new, news, olds) == old}


def _searchable(tree: Tree) -> Lookalikes[str]:
    files: Lookalikes[str] = Lookalikes()
    for path, file in tree.items():
        with suppress(ContentLost):  # after a force-push the base may be gone, and the file then counts as deleted
            files.add(path, Fingerprint(file.read()))
    return files


def _best_match(path: str, own: Lookalikes[str], others: Lookalikes[str]) -> str | None:
    found = contenders(others.resembling(own.prints[path]))
    if len(found) > 1:
        found = [other for other in found if posixpath.basename(other) == posixpath.basename(path)]
    return found[0] if len(found) == 1 else None
