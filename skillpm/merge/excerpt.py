"""A file in which one clash is marked, for the user to settle in an editor."""

from skillpm.merge.lines import split_lines
from skillpm.merge.marks import marked_lines, unsettled
from skillpm.model.tree import File, to_lf


class Excerpt:
    def __init__(self, marked: File) -> None:
        self._marked, self.text = marked, to_lf(marked.read())
        lines, span = split_lines(self.text), marked_lines(self.text)
        self._above, self._below, self.line = lines[: span.start], lines[span.stop :], span.start + 1

    def answer_in(self, edited: bytes) -> bytes:
        """What stands in the clash's place now. Raises `ValueError` if that cannot be told."""
        if unsettled({"": File.of(edited)}, {"": self._marked}):
            raise ValueError("The conflict markers are still there")
        lines = split_lines(to_lf(edited))
        start, end = len(self._above), len(lines) - len(self._below)
        if end < start or _trimmed([*lines[:start], *lines[end:]]) != _trimmed([*self._above, *self._below]):
            raise ValueError("Text outside the markers was changed")
        answer = b"".join(lines[start:end])
        return answer if answer.endswith(b"\n") or not answer else answer + b"\n"


def _trimmed(lines: list[bytes]) -> list[str]:
    """Editors trim lines and drop a byte order mark when they save, which is no change of the user's."""
    return [line.decode("utf-8-sig", "replace").rstrip() for line in lines]
