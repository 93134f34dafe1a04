"""Claude Code marketplaces, whose plugins group a repository's skills or name another repository."""

import posixpath
from collections.abc import Iterator

from skillpm.sources.entry import CatalogEntry, Json, Pointer

MARKETPLACE = ".claude-plugin/marketplace.json"


def plugin_folders(marketplace: Json) -> Iterator[tuple[str, str]]:
    """Each local plugin's name, with a folder under which its skills lie."""
    for plugin in marketplace["plugins"].items:
        if source := plugin["source"].text:
            root = posixpath.join(marketplace["metadata"]["pluginRoot"].text, source)
            for folder in [item.text for item in plugin["skills"].items] or [plugin["skills"].text or "skills"]:
                yield plugin["name"].text, posixpath.normpath(posixpath.join(root, folder))


def plugin_pointers(marketplace: Json) -> Iterator[CatalogEntry]:
    for plugin in marketplace["plugins"].items:
        source = plugin["source"]
        kind, url = source["source"].text, source["repo"].text or source["url"].text or source["package"].text
        if url and plugin["name"].text:
            pointer = Pointer(
                "git" if kind in ("github", "url", "git", "git-subdir") else kind,
                url,
                source["path"].text.removeprefix("./").strip("/"),
                source["sha"].text or source["ref"].text or None,
                collection=True,
            )
            yield CatalogEntry(
                plugin["name"].text,
                MARKETPLACE,
                pointer,
                description=plugin["description"].text,
                version=plugin["version"].text or None,
                keywords=" ".join(word.text for key in ("keywords", "tags") for word in plugin[key].items),
            )
