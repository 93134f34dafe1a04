"""Finding the bytes that a lockfile names by hash: among what this run has seen, in the store, then at the source."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from skillpm.disk.reading import read_file
from skillpm.engine.layers import base_of, seal
from skillpm.errors import NeedsDecision, SkillpmError, quoted
from skillpm.model.lockfile import Entry, Pin
from skillpm.model.source import Origin, Source
from skillpm.model.tree import File, Tree, differences, same

if TYPE_CHECKING:
    from skillpm.engine.workspace import Workspace
    from skillpm.sources.skill import UpstreamSkill


@dataclass(slots=True)
class _Locked:
    """The `read` of a file that is known only by its hash."""

    contents: "Contents"
    name: str
    pin: Pin
    file: File

    def __call__(self) -> bytes:
        for tree in self.contents.ways_to(self.name, self.pin, self.file):
            self.contents.remember(tree.values())
            if (data := self.contents.at_hand(self.file)) is not None:
                return data
        raise _mismatch(self.name, "its line ends")


class Contents:
    def __init__(self, workspace: "Workspace") -> None:
        self._ws = workspace
        self._seen: dict[str, File] = {}

    def remember(self, files: Iterable[File]) -> None:
        for file in files:
            if not isinstance(file.read, _Locked):
                self._seen.setdefault(file.lf_digest, file)
                self._seen[file.digest] = file

    def seen(self, digests: Iterable[str | None]) -> list[File]:
        return [file for digest in digests if (file := self._seen.get(digest or "")) and file.digest == digest]

    def remember_as_locked(self, pin: Pin, copy: Tree) -> None:
        """A copy that git converted still gives the locked bytes, which may be all that is left after a force-push."""
        self.remember(copy.values())
        for path, file in pin.expected.items():
            if path in copy and copy[path].digest != file.digest and same(copy[path], file):
                self.at_hand(file)

    def at_hand(self, file: File) -> bytes | None:
        twin = self._seen.get(file.digest) or self._seen.get(file.lf_digest)
        if twin and twin.digest == file.digest:
            return twin.read()
        stored = self._ws.store.get(file.digest)
        data = file.respell(twin.read()) if stored is None and twin else stored
        if data is not None:  # it is read once for the plan, and again to be written
            self._seen[file.digest] = File(file.digest, file.lf_digest, file.mode, lambda: data)
        return data

    def attach(self, name: str, pin: Pin) -> Pin:
        """`pin` with files that can be read. Nothing is looked for until one is."""

        def readable(file: File) -> File:
            return File(file.digest, file.lf_digest, file.mode, _Locked(self, name, pin, file))

        return pin._replace(
            files={path: readable(file) for path, file in pin.files.items()},
            edited_files={path: file and readable(file) for path, file in pin.edited_files.items()},
        )

    def sealed(self, entry: Entry, expected: Tree) -> Entry:
        """`entry` with `expected` as its saved state. The files of its pin must be readable."""
        source = entry.pin.origin and entry.pin.origin.source
        can_refetch = source and (source.is_url or (source.location.startswith("./") and not source.is_file))
        stored = source is None or (self._ws.scope.is_project and (bool(entry.fork_of) or not can_refetch))
        pin, patches = seal(entry.pin, expected, stored=stored)
        self.remember([*pin.files.values(), *expected.values(), *patches])
        return entry._replace(pin=pin)

    def damaged_patches(self, name: str, pin: Pin) -> dict[str, str]:
        """Each stored patch that is not what the lockfile says, with what is wrong."""
        files = {kind: read_file(self._ws.scope.patch(name, kind)) for kind, digest in pin.patches.items() if digest}
        return {
            self._ws.scope.show(self._ws.scope.patch(name, kind)): "changed" if file else "missing"
            for kind, file in files.items()
            if not file or file.lf_digest != pin.patches[kind]
        }

    def check_patches(self, name: str, pin: Pin) -> None:
        for path, fault in self.damaged_patches(name, pin).items():
            raise NeedsDecision(
                f"{path} is {fault}: it is not the patch that the lockfile records for `{name}`",
                f"Restore it from version control, or with `skillpm restore {name}` where it was saved",
            )

    def ways_to(self, name: str, pin: Pin, file: File) -> Iterator[Tree]:
        """Trees that may hold `file`, the cheapest first."""
        yield {}
        if file not in pin.files.values():
            base = base_of(self.attach(name, pin))
            yield self._patched(name, pin, "edit", base, pin.expected) if pin.edit_patch else base
        elif pin.content_patch:
            yield self._patched(name, pin, "content", {}, pin.files)
        else:
            yield self._unedited(name, pin)
            yield self._fetched(name, pin)

    def _unedited(self, name: str, pin: Pin) -> Tree:
        """In a clone with committed skills, the base of a saved edit is the copy less the patch."""
        from skillpm.merge.patch import revert_patch

        if not pin.edit_patch or not (patch := read_file(self._ws.scope.patch(name, "edit"))):
            return {}
        edited = {
            path: (file and self.at_hand(file)) or b"" for path, file in pin.edited_files.items() if path in pin.files
        }
        return revert_patch(edited, patch.read(), pin.files)

    def _patched(self, name: str, pin: Pin, kind: str, old: Tree, wanted: Tree) -> Tree:
        from skillpm.merge.patch import apply_patch

        path = self._ws.scope.patch(name, kind)
        if not (patch := self._seen.get(pin.patches[kind] or "")):
            self.check_patches(name, pin)
            patch = read_file(path)  # unlike `read_bytes`, this follows no link that came with a clone
        try:
            return apply_patch(old, patch.read() if patch else b"", wanted, path)
        except ValueError as error:
            hint = "Restore it and the lockfile from version control"
            raise NeedsDecision(f"{self._ws.scope.show(path)} does not match the lockfile: {error}", hint) from None

    def _fetched(self, name: str, pin: Pin) -> Tree:
        from skillpm.git.repository import MissingCommit

        if not (origin := self._ws.origins.located(pin.origin)):
            raise NeedsDecision(f"The content of `{name}` is not on this machine", "Install it again from its source")
        try:
            tree = self._locked(origin, pin).tree
        except MissingCommit as error:
            # After a force-push, the same bytes may well be there under another commit.
            now = self._ws.sources.current(origin)
            if now and now.node and not differences(pin.files, now.tree):
                return now.tree
            hint = f"`skillpm update {name}` moves an unedited copy on; `skillpm install {name} --force`, an edited one"
            raise NeedsDecision(f"Cannot get the locked `{name}`: {error.message}", hint) from None
        # A folder's executable bits depend on how it was checked out.
        if wrong := [path for path, change in differences(pin.files, tree) if pin.commit or change != "mode"]:
            raise _mismatch(name, quoted(wrong))
        return tree

    def _locked(self, origin: Origin, pin: Pin) -> "UpstreamSkill":
        return self._ws.sources.open(origin.source, pin.commit).at(origin.path, origin.name)

    def lacks(self, pin: Pin) -> bool:
        return not pin.content_patch and not self._ws.store.holds(pin.files)

    def prefetch(self, pins: Iterable[Pin]) -> None:
        """Fetch together what would otherwise be fetched skill by skill. Failures show when a file is read."""
        wanted: dict[Source, list[tuple[Origin, Pin]]] = {}
        for pin in pins:
            if pin.commit and pin.origin and pin.origin.source.is_url:
                wanted.setdefault(pin.origin.source, []).append((pin.origin, pin))
        if wanted:
            self._prefetch(wanted)

    def _prefetch(self, wanted: Mapping[Source, list[tuple[Origin, Pin]]]) -> None:
        from skillpm.sources.skill import prefetch

        sources = self._ws.sources

        def fetch(source: Source) -> None:
            if repository := sources.repository(source):
                repository.load_commits(pin.commit for _, pin in wanted[source] if pin.commit)
            prefetch([self._locked(origin, pin) for origin, pin in wanted[source]], siblings=False)

        self._ws.side_by_side(wanted, fetch)


def _mismatch(name: str, what: str) -> SkillpmError:
    return NeedsDecision(
        f"The source of `{name}` does not match the locked hash ({what}), so it was refused",
        f"If the source was meant to change, run `skillpm update {name}`; otherwise check who changed the lockfile",
    )
