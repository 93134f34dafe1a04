"""Fetching all that an install asks for. It comes before the lock, so installs download side by side."""

from collections.abc import Sequence
from typing import NamedTuple

from skillpm.errors import SkillpmError, quoted
from skillpm.model.source import Named, redact
from skillpm.ops.addresses import read_spec
from skillpm.ops.lookup import Hit, Selection, follow_hit, look_up
from skillpm.ops.outcome import Outcome, Status
from skillpm.ops.request import Placement
from skillpm.ops.workspace import Workspace
from skillpm.registry.found import Found, prefetch


class Gathered(NamedTuple):
    founds: list[Found]
    failures: list[Outcome]
    notes: list[str]


def gather(ws: Workspace, specs: Sequence[str], selection: Selection, placement: Placement) -> Gathered:
    def find(spec: str) -> list[Hit | SkillpmError]:
        return look_up(ws, spec, selection)

    if selection.skills and len(specs) > 1 and any(isinstance(read_spec(ws, spec), Named) for spec in specs[1:]):
        raise SkillpmError("`--skill` and `--agent` take one name each", "Repeat the option: `-s pdf -s docx`")
    # A picker needs the terminal to itself.
    batches = [[spec] for spec in specs] if selection.pick else [specs]
    gathered = Gathered([], [], [])
    for spec, hits in (item for batch in batches for item in ws.side_by_side(batch, find).items()):
        for hit in [hits] if isinstance(hits, SkillpmError) else hits:
            try:
                gathered.founds.append(follow_hit(ws, hit))
            except SkillpmError as error:
                name = hit.offer.name if isinstance(hit, Hit) else redact(spec)
                gathered.failures.append(Outcome(name, Status.FAILED, error=error))
    if placement.alias and len(gathered.founds) > 1:
        raise SkillpmError("`--as` renames one skill, and several were chosen", "Install that one on its own")
    for catalog in {found.catalog for found in gathered.founds if selection.everything and not found.origin.via}:
        if catalog.may_point_elsewhere and (left := [o.name for o in catalog.offers if o.pointer and not o.group]):
            gathered.notes.append(f"`--all` leaves out what lies in other repositories; ask by name for {quoted(left)}")
    by_source: dict[object, list[Found]] = {}
    for found in gathered.founds:
        by_source.setdefault(found.origin.source, []).append(found)
    ws.side_by_side(by_source, lambda source: prefetch(by_source[source], siblings=not placement.no_deps))
    return gathered
