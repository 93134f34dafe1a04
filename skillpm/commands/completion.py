"""Names for the shell to complete, with no network and no complaint."""

from collections.abc import Iterable

from skillpm.disk.places import Scope
from skillpm.engine.workspace import Workspace
from skillpm.errors import explain


def names(source: str, start: str) -> list[str]:
    try:
        with Workspace(Scope.find(), offline=True) as ws:
            # Shells differ in how they expand a candidate, and a registry chooses its names.
            harmless = (name for name in _all(ws, source) if all(c.isalnum() or c in "._-" for c in name))
            return sorted({name for name in harmless if name.startswith(start)})
    except Exception as error:
        if explain(error):
            return []
        raise


def _all(ws: Workspace, source: str) -> Iterable[str]:
    if source == "known":
        return [*ws.entries, *_all(ws, "offered")]
    if source == "offered":
        from skillpm.sources.addresses import open_address, registry_address, registry_names

        answers = ws.side_by_side(
            registry_names(ws.sources),
            lambda name: open_address(ws.sources, registry_address(ws.sources, name)).catalog.cached_names,
        )
        return (name for answer in answers.values() if isinstance(answer, list) for name in answer)
    return ws.entries if source == "installed" else ws.agents if source == "agents" else ws.config.registries
