"""A copy is layers: upstream's files, a new name, the saved edit, and unsaved edits. Each is merged apart."""

from collections.abc import Sequence
from typing import NamedTuple

from skillpm.merge.tree import Conflict, Merge, Side, merge_trees
from skillpm.model.lockfile import Pin
from skillpm.model.tree import File, Tree, differences, same, to_crlf, to_lf


class Sealed(NamedTuple):
    pin: Pin
    patches: list[File]


def base_of(pin: Pin) -> Tree:
    """Every side of a merge gets the new name, so that no merge can bring the old one back."""
    if pin.rename is None:
        return pin.files
    from skillpm.model.skill import renamed

    return renamed(pin.files, pin.rename)


def carry_saved(old: Pin | None, new: Pin, prefer: Side | None = None) -> Merge:
    """What `new` should hold once the edit that was saved on `old` is made to it too."""
    if old is None or not old.edit_patch:
        return Merge(base_of(new), ())
    return merge_trees(base_of(old), old.expected, base_of(new), prefer)


def seal(pin: Pin, expected: Tree, *, stored: bool) -> Sealed:
    """`pin` with `expected` as its saved state, and the patches that reproduce that anywhere."""
    if not stored and expected == pin.files:
        return Sealed(pin._replace(edited_files={}, edit_patch=None, content_patch=None), [])
    from skillpm.merge.patch import changes_between, make_patch

    base = base_of(pin)
    edit = File.of(make_patch(base, expected)) if expected != base else None
    content = File.of(make_patch({}, pin.files)) if stored else None
    pin = pin._replace(
        edited_files=changes_between(pin.files, expected),
        edit_patch=edit.digest if edit else None,
        content_patch=content.digest if content else None,
    )
    return Sealed(pin, [patch for patch in (edit, content) if patch])


def with_line_ends_of(like: Tree, tree: Tree) -> Tree:
    """`tree` as if no editor or git had converted it, so that one teammate's CRLF is not saved for all."""

    def convert(old: File | None, new: File) -> File:
        if old is None or same(old, new):
            return old or new
        old_has_crlf, new_has_crlf = old.digest != old.lf_digest, new.digest != new.lf_digest
        # Conversion leaves a file with one kind of line end. One with both is as somebody wrote it.
        if old_has_crlf == new_has_crlf or to_crlf(data := (old if old_has_crlf else new).read()) != data:
            return new
        return File.of((to_crlf if old_has_crlf else to_lf)(new.read()), new.mode)

    return {path: convert(like.get(path), file) for path, file in tree.items()}


def unify(copies: Sequence[tuple[Tree, Tree]], *, first_wins: bool) -> Merge:
    """The edits of several copies, each given as its base and its content, made to the first."""
    merged = copies[0][1]
    conflicts: list[Conflict] = []
    for base, tree in copies[1:]:
        if differences(base, tree):
            merge = merge_trees(base, merged, tree, "mine" if first_wins else None)
            merged = merged if merge.conflicts else merge.tree
            conflicts += merge.conflicts
    return Merge(merged, tuple(conflicts))
