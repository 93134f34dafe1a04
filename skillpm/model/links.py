"""The relative paths that a skill's Markdown mentions. They are the only dependency system that skills have."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from skillpm.model.tree import Tree, decode

_FENCED = re.compile(r"^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)", re.MULTILINE | re.DOTALL)
_REFERENCE = re.compile(
    r"\]\(\s*(?:<(?P<spaced>[^<>\n]+)>|(?P<inline>[^\s()<>]+))"
    r"|^ {0,3}\[[^\]\n^]+\]:[ \t]+(?P<defined>\.[^\s<>]+)"
    r"|(?<![\w./-])(?P<mention>\.\./[\w./%-]*\w)",
    re.MULTILINE,
)
_NOT_A_FILE = re.compile(r"[a-zA-Z][\w+.-]*:|[#/~$]|.*[{}*]")


class Link(NamedTuple):
    file: str
    line: int
    text: str
    target: str  # from the skill's folder; starts with `../` if it leaves it
    clickable: bool  # a Markdown link, where a mere mention may be about some other tree

    @property
    def sibling(self) -> str | None:
        """The entry beside the skill's folder that this leads into."""
        up, _, rest = self.target.partition("/")
        name = rest.partition("/")[0]
        return name if up == ".." and name not in ("", "..") else None


def links_in(path: str, text: str) -> Iterator[Link]:
    prose = _FENCED.sub(lambda block: "\n" * block[0].count("\n"), text)
    line, counted = 1, 0
    for found in _REFERENCE.finditer(prose):
        line += prose.count("\n", counted, found.start())
        counted = found.start()
        written = found[str(found.lastgroup)]
        if not _NOT_A_FILE.match(written):
            target = posixpath.join(posixpath.dirname(path), unquote(re.split("[#?]", written)[0]))
            in_code = prose.count("`", prose.rfind("\n", 0, counted) + 1, counted) % 2
            yield Link(path, line, written, posixpath.normpath(target), found.lastgroup != "mention" and not in_code)


def outward_links(tree: Tree) -> list[Link]:
    return [
        link
        for path, file in tree.items()
        if path.endswith(".md") and b"../" in (data := file.read())
        for link in links_in(path, decode(data))
        if link.target.partition("/")[0] == ".."
    ]
