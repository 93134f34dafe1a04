"""A zip as a source. Nothing is extracted: members are read by name."""

import stat
import zipfile
import zlib
from collections.abc import Iterable, Mapping

from skillpm.errors import SkillpmError
from skillpm.model import limits
from skillpm.model.node import Node, Type
from skillpm.model.paths import is_litter, path_fault

_HINT = "Download or pack it again"


class Archive:
    def __init__(self, path: str) -> None:
        self._path = path
        try:
            self._zip = _open(path)
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise SkillpmError(f"Cannot read {path} as a zip: {error}", _HINT) from None
        if len(self._zip.filelist) > limits.SOURCE_ENTRIES:
            raise SkillpmError(f"{path} has more than {limits.SOURCE_ENTRIES:,} entries", "Pack the skill alone")
        self._members: dict[str, zipfile.ZipInfo] = {}
        self._folders: dict[str, dict[str, Node]] = {"": {}}
        for member in self._zip.filelist:
            name = member.filename.replace("\\", "/").removeprefix("./")
            if name and not name.endswith("/") and not any(map(_is_junk, name.split("/"))):
                self._add(name, member)

    def _add(self, path: str, member: zipfile.ZipInfo) -> None:
        if fault := path_fault(path):
            raise SkillpmError(f"The path `{path}` in {self._path} {fault}", _HINT)
        mode = member.external_attr >> 16
        kind = Type.LINK if stat.S_ISLNK(mode) else Type.EXECUTABLE if mode & 0o100 else Type.FILE
        repeated = self._members.setdefault(path, member) is not member
        while path:
            node = Node(kind, path)
            path, _, name = path.rpartition("/")
            if repeated or self._folders.setdefault(path, {}).setdefault(name, node) != node:
                raise SkillpmError(f"{self._path} holds `{node.key}` twice", _HINT)
            kind = Type.FOLDER

    def entries(self, key: str) -> Mapping[str, Node]:
        return self._folders[key]

    def load(self, keys: Iterable[str]) -> None:
        return None

    def size(self, key: str) -> int:
        return self._members[key].file_size

    def read(self, key: str) -> bytes:
        member = self._members[key]
        try:
            # zipfile can bound what it inflates only for these two methods, and only when it is given a size.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise NotImplementedError("it is not stored or deflated")
            with self._zip.open(member) as file:
                return file.read(member.file_size + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            cause = "it is encrypted" if member.flag_bits & 1 else error
            raise SkillpmError(f"Cannot read `{key}` in {self._path}: {cause}", _HINT) from None

    def close(self) -> None:
        self._zip.close()


def _is_junk(name: str) -> bool:
    """Packages that someone put in a zip are meant to be there."""
    return name == "__MACOSX" or (is_litter(name) and name != "node_modules")


def _open(path: str) -> zipfile.ZipFile:
    """A zip need not say how its names are encoded: macOS writes UTF-8, and Chinese Windows writes GBK."""
    for encoding in ("utf-8", "gbk"):
        try:
            return zipfile.ZipFile(path, metadata_encoding=encoding)
        except UnicodeDecodeError:
            continue
    return zipfile.ZipFile(path)
