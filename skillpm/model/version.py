"""Version ranges, and the versions that tags stand for."""

import re
from collections.abc import Iterable

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version


def parse_version(text: str | None) -> Version | None:
    try:
        return Version(text or "")
    except InvalidVersion:
        return None


def parse_range(text: str) -> SpecifierSet | None:
    """`1.2.0`, `1.2` (any 1.2.x), `^1.2`, `~1.2`, or comparisons such as `>=1.2,<2`."""
    if version := parse_version(text.lstrip("^~")):
        parts = version.release
        if text[0] in "^~":
            first_not_zero = next((i for i, part in enumerate(parts) if part), len(parts) - 1)
            place = first_not_zero if text[0] == "^" else min(1, len(parts) - 1)
            text = f">={version.public},<{'.'.join(map(str, [*parts[:place], parts[place] + 1]))}"
        else:
            partial = len(parts) < 3 and str(version) == version.base_version
            text = f"=={version}.*" if partial else f"=={version}"
    try:
        return SpecifierSet(text)
    except InvalidSpecifier:
        return None


def allows(wanted: SpecifierSet, version: Version) -> bool:
    # `packaging` would fall back on a pre-release where nothing else fits.
    return wanted.contains(version, prereleases=bool(wanted.prereleases))


def tagged_versions(tags: Iterable[str], name: str) -> dict[Version, str]:
    """A skill's own tags if it has any, else the repository's."""
    own: dict[Version, str] = {}
    shared: dict[Version, str] = {}
    pattern = re.compile(rf"({re.escape(name)}[-@/])?(v?\d.*)")
    for tag in tags:
        if (found := pattern.fullmatch(tag)) and (version := parse_version(found[2])):
            (own if found[1] else shared)[version] = tag
    return own or shared
