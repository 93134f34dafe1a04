"""Follows a skill through a repository's commits, judging each rename in the commit that made it."""

import posixpath
from collections.abc import Iterator
from functools import cache
from graphlib import TopologicalSorter
from itertools import count
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.git.repository import MissingCommit, Repository
from skillpm.lazy import lazy
from skillpm.merge.likeness import Fingerprint, Lookalikes, contenders
from skillpm.model import limits
from skillpm.model.node import Node, Type
from skillpm.model.tree import SKILL_MD
from skillpm.sources.snapshot import join


class _Step:
    """The skills that one commit removed and added. Each is given as the path of its Markdown file, with its git id."""

    def __init__(self, repository: Repository, commit: str) -> None:
        self._repository = repository
        self.left: dict[str, str] = {}
        self.arrived: dict[str, str] = {}
        for parent in repository.parents(commit)[:1]:
            before, after = (Node(Type.FOLDER, repository.root(key)) for key in (parent, commit))
            self._compare("", before, after, count())

    def _compare(self, folder: str, before: Node | None, after: Node | None, visits: Iterator[int]) -> None:
        old, new = (self._repository.entries(n.key) if n and n.type is Type.FOLDER else {} for n in (before, after))
        for name in sorted({name for name, _ in old.items() ^ new.items()}):
            if next(visits) > limits.SOURCE_ENTRIES:
                raise SkillpmError(f"A commit of {self._repository.label} changes too many files to be searched")
            path, was, now = join(folder, name), old.get(name), new.get(name)
            if name == SKILL_MD or (name.endswith(".md") and posixpath.basename(folder) == "skills"):
                if was and _is_file(was) and not _is_file(now):
                    self.left[path] = was.key
                if now and _is_file(now) and not _is_file(was):
                    self.arrived[path] = now.key
            elif path.count("/") < limits.PATH_DEPTH:
                self._compare(path, was, now, visits)

    @lazy
    def departures(self) -> Lookalikes[str]:
        return self._searchable(self.left)

    @lazy
    def arrivals(self) -> Lookalikes[str]:
        return self._searchable(self.arrived)

    @lazy
    def arrivals_by_name(self) -> dict[str, list[str]]:
        named: dict[str, list[str]] = {}
        for path in self.arrived:
            named.setdefault(_name(path), []).append(path)
        return named

    def _searchable(self, keys: dict[str, str]) -> Lookalikes[str]:
        files: Lookalikes[str] = Lookalikes()
        for path, key in keys.items():
            is_small = self._repository.size(key) <= limits.INDEX_BYTES
            files.add(path, Fingerprint(self._repository.read(key) if is_small else b""))
        return files

    def came_from_another(self, path: str, likeness: float) -> bool:
        """Whether this commit removed a skill that is clearly closer to the new one at `path` than `likeness`."""
        return "" not in contenders({**self.departures.resembling(self.arrivals.prints[path]), "": likeness})


class _Place(NamedTuple):
    step: int  # the position of a commit, counted from the oldest
    path: str


class MoveHistory:
    """The moves between two commits. All the skills that were locked at the older one share it."""

    def __init__(self, repository: Repository, tip: str, since: str | None) -> None:
        try:
            commits = repository.commits_since(tip, since)
        except MissingCommit:  # after a force-push, the rewritten history may still show the rename
            commits = repository.commits_since(tip, None)
        oldest_first = TopologicalSorter({commit: repository.parents(commit) for commit in sorted(commits)})
        self._steps = [_step(repository, commit) for commit in oldest_first.static_order() if commit in commits]
        self._departures: dict[str, list[int]] = {}
        for position, step in enumerate(self._steps):
            for path in step.left:
                self._departures.setdefault(path, []).append(position)
        repository.load(key for step in self._steps for key in (*step.left.values(), *step.arrived.values()))

    def follow(self, file: str) -> list[str] | None:
        """Where a skill's Markdown file may be now: nowhere if it was deleted. None if no commit shows it leaving."""
        if file not in self._departures:
            return None
        places, ends = [_Place(-1, file)], {}
        seen = set(places)
        for place in places:
            if (left := self._left_at(place)) == len(self._steps):
                ends[place.path] = True
            else:
                unseen = [to for to in self._next_places(_Place(left, place.path)) if to not in seen]
                seen.update(unseen)
                places += unseen
        return list(ends)

    def _left_at(self, arrival: _Place) -> int:
        """The position of the next commit that removed the path, or the end of the history if none did."""
        return next((step for step in self._departures.get(arrival.path, ()) if step > arrival.step), len(self._steps))

    def _next_places(self, left: _Place) -> list[_Place]:
        step = self._steps[left.step]
        if len(namesakes := step.arrivals_by_name.get(_name(left.path), [])) == 1:
            return [_Place(left.step, namesakes[0])]
        text = step.departures.prints[left.path]
        here = {_Place(left.step, path): score for path, score in step.arrivals.resembling(text).items()}
        if found := self._likeliest(here):
            return found
        # A rename can also take two commits, of which one adds the new skill and the other removes the old.
        # The new one has to outlast the old, or the skill's own earlier places would be its best match.
        elsewhere = self._arrivals.resembling(text)
        return self._likeliest({to: score for to, score in elsewhere.items() if self._left_at(to) > left.step})

    def _likeliest(self, scores: dict[_Place, float]) -> list[_Place]:
        return contenders(
            {to: score for to, score in scores.items() if not self._steps[to.step].came_from_another(to.path, score)}
        )

    @lazy
    def _arrivals(self) -> Lookalikes[_Place]:
        files: Lookalikes[_Place] = Lookalikes()
        for position, step in enumerate(self._steps):
            for path, text in step.arrivals.prints.items():
                files.add(_Place(position, path), text)
        return files


@cache  # skills that were locked at different commits still have most of their history in common
def _step(repository: Repository, commit: str) -> _Step:
    return _Step(repository, commit)


def _is_file(node: Node | None) -> bool:
    return node is not None and node.type in (Type.FILE, Type.EXECUTABLE)


def _name(file: str) -> str:
    return posixpath.basename(file.removesuffix(f"/{SKILL_MD}").removesuffix(".md"))
