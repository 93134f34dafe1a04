"""`fork`."""

from skillpm.disk.reading import read_tree
from skillpm.engine.copies import copies_of
from skillpm.engine.edits import check_recordable, current_content
from skillpm.engine.folders import folder_of, usual_folders
from skillpm.engine.follow import follow
from skillpm.engine.outcome import Report, Status
from skillpm.engine.workspace import Workspace
from skillpm.errors import NeedsDecision
from skillpm.model.change import ITSELF
from skillpm.model.lockfile import Entry, Pin
from skillpm.model.paths import check_name
from skillpm.model.skill import renamed, skill_of
from skillpm.model.tree import SKILL_MD, Tree


def fork(ws: Workspace, given: str, new: str, agent: str | None) -> Report:
    check_name(new)
    with ws.changing() as draft:
        if taken := ws.name_of(new):
            raise NeedsDecision(f"`{taken}` is already installed under that name", "Choose another name for the fork")
        if not ws.name_of(given) and (found := _unmanaged(ws, given, agent)):
            name, (folders, tree) = given, found
            entry = Entry(Pin(None, tree, version=skill_of(tree).version), folders)
            pin = entry.pin
        else:
            name, entry = ws.entry(given)
            pin, tree = current_content(ws, name, entry, copies_of(ws, name, entry), agent)
        entry = entry._replace(pin=pin._replace(rename=new), fork_of=name, shared=False, disabled=False)
        move = follow(ws, new, ws.contents.sealed(entry, renamed(tree, new)))
        draft.add(move.with_outcome(status=Status.FORKED).noting(f"from `{name}`"))
    return draft.report()


def _unmanaged(ws: Workspace, name: str, agent: str | None) -> tuple[tuple[str, ...], Tree] | None:
    """A skill that somebody else put there, with the folders that hold it."""
    trees = {}
    for folder in [folder_of(ws, agent)] if agent else usual_folders(ws):
        path = (ws.scope.resolve(folder) / check_name(name)).resolve()
        if (path / SKILL_MD).is_file() and (tree := read_tree(path)) and ITSELF not in tree:
            trees[folder] = tree
    if not trees:
        return None
    tree, *others = trees.values()
    if any(other != tree for other in others):
        raise NeedsDecision(
            f"There are different copies of `{name}` in {', '.join(trees)}", "Choose one with `-a AGENT`"
        )
    check_recordable(name, tree, is_skill=True)
    return tuple(trees), tree
