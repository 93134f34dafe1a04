"""`adopt`: taking over a skill that another tool or a person installed, with its edits as edits."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from skillpm.disk.reading import read_tree
from skillpm.engine.copies import Copy, distinct
from skillpm.engine.draft import Draft
from skillpm.engine.folders import named_folders, usual_folders
from skillpm.engine.layers import base_of
from skillpm.engine.moves import Move, move_to
from skillpm.engine.outcome import Report, Status
from skillpm.engine.workspace import Workspace
from skillpm.errors import SkillpmError, quoted
from skillpm.git.repository import MissingCommit
from skillpm.hosts.installers import PROJECT_RECORDS, Records, Trace, skills_hash
from skillpm.hosts.loading import reserved
from skillpm.model.lockfile import Entry, Pin
from skillpm.model.paths import check_name
from skillpm.model.skill import skill_of
from skillpm.model.tree import SKILL_MD, Tree, differences
from skillpm.sources.addresses import read_source
from skillpm.sources.ancestry import SAME_SKILL, at_commit, find_base, likeness
from skillpm.sources.lookup import Selection, look_up, open_chosen
from skillpm.sources.refs import is_commit
from skillpm.sources.skill import UpstreamSkill


def adopt(
    ws: Workspace, names: Sequence[str], source: str | None, agents: Sequence[str], dirs: Sequence[str]
) -> Report:
    with ws.changing() as draft:
        copies = _unrecorded(ws, distinct(ws, named_folders(ws, agents, dirs) or usual_folders(ws)))
        records = None if source else Records(ws.scope.root if ws.scope.is_project else None)
        in_project = not ws.scope.is_project and any(Path(name).exists() for name in PROJECT_RECORDS)
        if in_project:
            draft.warnings.append("This folder has skills of its own. Adopt those with `skillpm adopt -p`")
        unknown = []
        for name in names or sorted(copies):
            with draft.attempt(name):
                if name not in copies:
                    hint = "See `skillpm list --all`; `-p`, `-g` and `--dir` say where to look"
                    raise SkillpmError(f"There is no unmanaged skill `{name}` in the {ws.scope.name} scope", hint)
                traces = [records.trace(copy.path) for copy in copies[name]] if records else [Trace("", source or "")]
                if (trace := next(filter(None, traces), None)) or name in ws.entries:
                    draft.add(_adopt(draft, check_name(name), copies[name], trace or Trace("", ""), named=bool(names)))
                elif names:
                    raise SkillpmError(f"No tool recorded where `{name}` came from", "Say so with `--from SOURCE`")
                else:
                    unknown.append(name)
        if unknown:
            draft.notes.append(f"Left alone, for want of a source (give `--from`): {quoted(unknown, 10)}")
    return draft.report()


def _unrecorded(ws: Workspace, folders: Sequence[str]) -> dict[str, list[Copy]]:
    """A link to another agent's copy is left as it is, and goes on working."""
    found: dict[str, list[Copy]] = {}
    for folder in folders:
        for file in sorted(ws.scope.resolve(folder).glob(f"*/{SKILL_MD}")):
            copy = Copy(ws, file.parent.name, folder, None)
            taken = copy.started_from or copy.belongs_elsewhere or reserved(ws.agents, copy.home, copy.name)
            if not taken and not copy.path.is_symlink():
                found.setdefault(copy.name, []).append(copy)
    return found


def _adopt(draft: Draft, name: str, copies: Sequence[Copy], trace: Trace, *, named: bool) -> Move:
    ws, locked = draft.ws, draft.ws.entries.get(name)
    newest = (
        _locked_version(ws, locked.pin)
        if locked
        else _newest(ws, name, copies[0].tree, trace, vouched=named or bool(trace.tool))
    )
    folders = tuple(sorted({*(locked.folders if locked else ()), *(copy.folder for copy in copies)}))
    moves, edits = [], set()
    for unrecorded in copies:
        base = _base(ws, newest, unrecorded, trace) if newest else None
        pin = locked.pin if locked and (not base or base.tree == locked.pin.files) else _pin(ws, name, base, unrecorded)
        copy = Copy(ws, name, unrecorded.folder, pin)
        # Left missing, these would count as the user's deletions and conflict with upstream's next change.
        tree = {**{path: pin.files[path] for path in trace.omitted if path in pin.files}, **copy.tree}
        edits |= {path for path, _ in differences(pin.expected, tree)}
        moves.append(move_to(draft.ws, name, Entry(pin, folders), Status.ADOPTED, {copy: tree}))
    # Each copy's receipt has its own base; `sync` brings those that differ to the pin of the first.
    move = moves[0]._replace(changes=[change for move in moves for change in move.changes])
    move = move._replace(entry=locked._replace(folders=folders), patches=()) if locked else move
    notes = [f"your edits: {quoted(sorted(edits))}"] if edits else []
    if trace.tool:
        notes.append(f"update it with skillpm from now on: `{trace.tool}` would overwrite it")
    return move.with_outcome(folders=[str(copy) for copy in copies]).noting(*notes)


def _locked_version(ws: Workspace, pin: Pin) -> UpstreamSkill | None:
    origin = ws.origins.located(pin.origin) if pin.commit else None
    return ws.sources.open(origin.source, pin.commit).at(origin.path, origin.name) if origin else None


def _newest(ws: Workspace, name: str, tree: Tree, trace: Trace, *, vouched: bool) -> UpstreamSkill:
    ref, failures = trace.ref, []
    if trace.tool and ref and (repository := ws.sources.repository(read_source(ws.sources, trace.source).source)):
        # Tools write down the default branch even where nobody asked for it.
        ref = (
            None
            if repository.refs().get(f"refs/heads/{ref}") == repository.head() and ref in ("main", "master")
            else ref
        )
    for wanted in dict.fromkeys([trace.path or name, name, skill_of(tree).name or name, ""]):
        try:
            [hit, *others] = look_up(ws.sources, trace.source, Selection([wanted] if wanted else (), ref=ref))
            found = open_chosen(ws.sources, hit)
            # A name alone is enough only where a tool recorded it, or the user said so.
            if not others and ((wanted and vouched) or _resembles(found.tree, tree)):
                return found
            failures.append(
                SkillpmError(
                    f"`{name}` is not like any skill in {found.origin.source}",
                    f"If it is, name it: `skillpm adopt {name} --from SOURCE`",
                )
            )
        except SkillpmError as error:
            failures.append(error)
    raise failures[0]


def _resembles(a: Tree, b: Tree) -> bool:
    return likeness(a[SKILL_MD].read(), b[SKILL_MD].read()) > SAME_SKILL


def _base(ws: Workspace, newest: UpstreamSkill, copy: Copy, trace: Trace) -> UpstreamSkill:
    if trace.commit and is_commit(trace.commit):
        with suppress(MissingCommit):
            if (recorded := at_commit(ws.sources, newest, trace.commit)).node:
                return recorded

    def is_recorded(version: UpstreamSkill) -> bool:
        node = version.node
        return bool(node and trace.content_id) and trace.content_id in (node and node.key, skills_hash(version.tree))

    return find_base(ws.sources, newest, read_tree(copy.path, newest.tree) or {}, is_recorded)


def _pin(ws: Workspace, name: str, base: UpstreamSkill | None, copy: Copy) -> Pin:
    assert base is not None
    renamed = skill_of(copy.tree).name == name != base.skill.name
    pin = base.pin._replace(origin=ws.origins.portable(base.origin), rename=name if renamed else None)
    return ws.contents.sealed(Entry(pin, ()), base_of(pin)).pin
