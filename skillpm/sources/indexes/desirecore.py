"""DesireCore's market, where `skills/<id>/entry.json` points at a skill or a collection in another repository."""

import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress

from skillpm.sources.entry import CatalogEntry, Json, Pointer

ENTRY = "entry.json"
BUILT_IN = "builtin-skills.json"


def built_in_ids(lists: Iterable[bytes | None]) -> set[str]:
    ids: set[str] = set()
    for data in lists:
        with suppress(ValueError, RecursionError):
            ids.update(item.text for item in Json.parse(data)["skills"].items)
    return ids


def market_entries(path: str, listing: Json) -> Iterator[CatalogEntry]:
    source, name = listing["source"], posixpath.basename(posixpath.dirname(path))
    if not source["repoUrl"].text:
        return
    children = listing["children"].items
    pointer = Pointer(
        source["kind"].text or "git",
        source["repoUrl"].text,
        source["path"].text.strip("/"),
        source["ref"].text or source["repoBranch"].text or None,
    )
    yield _described(CatalogEntry(name, path, pointer._replace(collection=bool(children))), listing)
    for child in children:
        inside = posixpath.join(pointer.path, child["path"].text).strip("/")
        yield _described(CatalogEntry(child["id"].text, path, pointer._replace(path=inside), group=name), child)


def _described(entry: CatalogEntry, listing: Json) -> CatalogEntry:
    locales = listing["i18n"].items
    texts = [listing["category"], *listing["tags"].items, *(text for locale in locales for text in locale.items)]
    descriptions = [locale["shortDesc"].text for locale in (listing["i18n"]["en-US"], *locales)]
    return entry._replace(
        title=listing["name"].text,
        description=next(filter(None, descriptions), ""),
        version=listing["latestVersion"].text or listing["version"].text or None,
        keywords=" ".join(text.text for text in texts),
    )
