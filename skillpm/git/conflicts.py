"""The two sides of a conflict that git left in one of a project's files.

The markers alone do not give them, because outside the markers git has mixed the changes of both sides.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from skillpm.git.project import repository_around

Sides = tuple[bytes | None, bytes, bytes]  # the ancestor's text if it is known, ours and theirs

_CONFLICT = rb"(?ms)^<{7}.*?\n(.*?)(?:^\|{7}.*?\n(.*?))?^={7}.*?\n(.*?)^>{7}[^\n]*\n?"
_MOST_COMMITS = 200
_OTHER_SIDE = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD")  # files that dulwich does not read as refs


def conflict_sides(file: Path, data: bytes) -> Sides:
    """`data` is the file's content, with its markers. The sides are guessed from it only if git has lost them."""
    ours, ancestor, theirs = (re.sub(_CONFLICT, rb"\%d" % group, data) for group in (1, 2, 3))
    marked = [{line for found in re.findall(_CONFLICT, data) for line in found[side].splitlines()} for side in (0, 2)]
    with repository_around(file.parent) as repo:
        for find in (_in_open_merge, _in_added_merge, _in_committed_merge) if repo else ():
            with suppress(KeyError, OSError):  # a side that has no such file, or a shallow clone
                sides = find(repo, _name_in(repo, file))
                # What git remembers may be about an earlier conflict.
                if sides and all(lines <= {*text.splitlines()} for lines, text in zip(marked, sides[1:], strict=True)):
                    return sides
    return ancestor if re.search(rb"(?m)^\|{7}", data) else None, ours, theirs


def _in_open_merge(repo: Any, name: bytes) -> Sides | None:
    from dulwich.index import ConflictedIndexEntry

    entry = repo.open_index()[name]
    if not isinstance(entry, ConflictedIndexEntry) or not entry.this or not entry.other:
        return None
    ancestor = repo[entry.ancestor.sha].data if entry.ancestor else None
    return ancestor, repo[entry.this.sha].data, repo[entry.other.sha].data


def _in_added_merge(repo: Any, name: bytes) -> Sides | None:
    """After `git add`, the index keeps the sides in its `REUC` extension, which dulwich does not read."""
    extension = Path(repo.index_path()).read_bytes().rpartition(b"REUC")[2]
    if not (found := re.search(rb"(?s)%s\0(\d+)\0[1-7]\d+\0[1-7]\d+\0(.{40,60})" % re.escape(name), extension)):
        return None
    has_ancestor = found[1] != b"0"
    *ancestor, ours, theirs = (
        repo[found[2][at : at + 20].hex().encode()].data for at in (0, 20, 40)[: 2 + has_ancestor]
    )
    return ancestor[0] if ancestor else None, ours, theirs


def _in_committed_merge(repo: Any, name: bytes) -> Sides | None:
    from dulwich.graph import find_merge_base

    text_at = partial(_text_at, repo, name)
    for commit in (entry.commit for entry in islice(repo.get_walker(), _MOST_COMMITS)):
        if len(commit.parents) == 2 and re.search(_CONFLICT, text_at(commit.id)):
            ours, theirs = map(text_at, commit.parents)
            if not re.search(_CONFLICT, ours + theirs):
                with suppress(KeyError, IndexError):
                    return text_at(find_merge_base(repo, commit.parents)[0]), ours, theirs
                return None, ours, theirs
    return None


def versions_being_merged(file: Path) -> Iterator[bytes]:
    """The file as the commits around the current or the last merge have it, whether or not it had a conflict."""
    from dulwich.graph import find_merge_base

    with repository_around(file.parent) as repo:
        if repo is None or b"HEAD" not in repo.refs:
            return
        others = [path.read_bytes()[:40] for name in _OTHER_SIDE if (path := Path(repo.controldir(), name)).is_file()]
        stash = [repo.refs[b"refs/stash"]] if b"refs/stash" in repo.refs else []
        tips: list[Any] = [commit for commit in (repo.head(), *others, *stash) if commit in repo.object_store]
        parents = [parent for tip in tips for parent in repo[tip].parents]
        for commit in (*tips, *parents):
            with suppress(KeyError):
                yield _text_at(repo, _name_in(repo, file), commit)
        with suppress(KeyError, IndexError):
            yield _text_at(repo, _name_in(repo, file), find_merge_base(repo, [tips[0], tips[1]])[0])


def _name_in(repo: Any, file: Path) -> bytes:
    return file.relative_to(repo.path).as_posix().encode()


def _text_at(repo: Any, name: bytes, commit: bytes) -> bytes:
    from dulwich.object_store import tree_lookup_path

    data: bytes = repo[tree_lookup_path(repo.__getitem__, repo[commit].tree, name)[1]].data
    return data
