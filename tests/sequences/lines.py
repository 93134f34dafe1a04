"""Text in which every change can be traced.

A file is a row of *slots*, with a line that never changes between each two, so a conflict is always about one slot.
A slot holds a *mark*: one word that is written only once, such as `upstream7`, `edit8` or `secret9`.
"""

import re

_MARK = re.compile(r"\b(?:upstream|edit|secret)\d+\b")
_CONFLICT = re.compile(r"^<{7,} .*?\n(.*?)(?:^\|{7,}.*?)?^={7,}\n(.*?)^>{7,} .*?\n", re.MULTILINE | re.DOTALL)


def marks_in(text):
    return set(_MARK.findall(text))


def is_upstream(mark):
    return mark.startswith("upstream")


class Marks:
    def __init__(self):
        self.slot_of = {}

    def new(self, kind, slot=None):
        """A mark for `slot`, or for a new slot, which is named after its first mark."""
        mark = f"{kind}{len(self.slot_of) + 1}"
        self.slot_of[mark] = slot or mark
        return mark

    def new_file(self, kind, title, slots):
        return "".join(f"Part {number} of {title}.\n{self.new(kind)}\n" for number in range(slots)) + "The end.\n"

    def missing(self, wanted, text):
        """The marks of `wanted` that are not in `text`, although no edit there has taken their slot."""
        found = marks_in(text)
        edited = {self.slot_of[mark] for mark in found if not is_upstream(mark)}
        return {mark for mark in wanted - found if self.slot_of[mark] not in edited}

    def has_rival(self, edit):
        """Whether somebody made another edit in the same slot."""
        slot = self.slot_of[edit]
        return any(mark != edit and not is_upstream(mark) for mark, at in self.slot_of.items() if at == slot)

    def settle(self, text, *, newest):
        """Removes conflict markers as a careful user would, keeping both sides' edits.

        A slot with no edit gets the second side's line, or with `newest` the one that upstream wrote last.
        """

        def settle_one(conflict):
            slots = {}
            for line in (conflict[1] + conflict[2]).splitlines():
                slots.setdefault(self.slot_of.get(line) or line.partition(":")[0], []).append(line)
            kept = []
            for lines in slots.values():
                edits = [line for line in dict.fromkeys(lines) if line.startswith("edit")]
                kept += edits or [max(lines, key=lambda line: (len(line), line)) if newest else lines[-1]]
            return "".join(f"{line}\n" for line in kept)

        return _CONFLICT.sub(settle_one, text)
