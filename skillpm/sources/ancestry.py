"""Which of a skill's past versions a copy started from."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from skillpm.errors import SkillpmError
from skillpm.merge.likeness import SAME_FILE, Fingerprint
from skillpm.model.tree import Tree, differences, to_lf
from skillpm.sources.opener import Sources
from skillpm.sources.refs import Choice
from skillpm.sources.skill import UpstreamSkill, prefetch

SAME_SKILL = SAME_FILE  # the likeness above which one SKILL.md is a version of another
_MOST_VERSIONS = 500
_MOST_SEARCHES = 20  # of a whole commit, for where the skill lay before it moved


def likeness(a: bytes, b: bytes) -> float:
    """The share of their text that two files have in common."""
    return Fingerprint(a).likeness(Fingerprint(b))


def at_commit(sources: Sources, found: UpstreamSkill, commit: str) -> UpstreamSkill:
    if commit == found.choice.commit:
        return found
    return UpstreamSkill(found.origin, sources.catalog(found.origin.source, commit), Choice(commit))


def find_base(
    sources: Sources, newest: UpstreamSkill, local: Tree, is_recorded: Callable[[UpstreamSkill], bool]
) -> UpstreamSkill:
    """The version that `is_recorded` recognizes, or else the closest."""
    if is_recorded(newest) or not differences(newest.tree, local):
        return newest
    versions = past_versions(sources, newest)
    distances = {}
    for version in versions:
        with suppress(SkillpmError):  # a version that could not be installed is nobody's base
            if is_recorded(version) or not differences(version.tree, local):
                return version
            distances[version] = _distance(version.tree, local)
    # Of two equally close, the older: a wrong guess then shows as a conflict, and drops no upstream change.
    return min(reversed(distances), key=distances.__getitem__, default=newest)


def past_versions(sources: Sources, newest: UpstreamSkill) -> list[UpstreamSkill]:
    """`newest` and the versions before it, each once, and ready to be read."""
    versions = list(islice(_walk_history(sources, newest), _MOST_VERSIONS))
    prefetch(versions, siblings=False)
    return versions


def _walk_history(sources: Sources, newest: UpstreamSkill) -> Iterator[UpstreamSkill]:
    repository, paths, searches, seen = sources.repository(newest.origin.source), [newest.origin.path], 0, set()
    for commit in repository.history([newest.choice.commit]) if repository and newest.choice.commit else ():
        past = at_commit(sources, newest, commit)
        path = next((path for path in paths if past.snapshot.node(path)), None)
        if path is None and (searches := searches + 1) <= _MOST_SEARCHES:
            path = next((f for f in past.catalog.scan.folders if f.rpartition("/")[2] == newest.origin.name), None)
            paths += [path] if path else []
        if path is not None and (node := past.snapshot.node(path)) not in seen:
            seen.add(node)
            yield past.at(path, newest.origin.name)


def _distance(version: Tree, local: Tree) -> int:
    def lines(tree: Tree, path: str) -> set[bytes]:
        return set(to_lf(tree[path].read()).split(b"\n")) if path in tree else set()

    return sum(1 + len(lines(version, path) ^ lines(local, path)) for path, _ in differences(version, local))
