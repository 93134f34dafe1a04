"""`adopt`: taking over a skill that another tool or a person installed, with its edits as edits."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from skillpm.disk.reading import read_tree
from skillpm.engine.blobs import base_of
from skillpm.engine.copies import Copy
from skillpm.engine.folders import distinct, named_folders, usual_folders
from skillpm.engine.outcome import Report, Status
from skillpm.engine.plan import PlanBuilder, changing
from skillpm.engine.saved_edits import Edit, record_edit
from skillpm.engine.status import SkillStatus
from skillpm.engine.target import Target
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
    with changing(ws) as plan:
        copies = _unlisted(plan, distinct(ws, named_folders(ws, agents, dirs) or usual_folders(ws)))
        records = None if source else Records(ws.scope.root if ws.scope.is_project else None)
        in_project = not ws.scope.is_project and any(Path(name).exists() for name in PROJECT_RECORDS)
        if in_project:
            plan.warnings.append("This folder has skills of its own. Adopt those with `skillpm adopt -p`")
        unknown = []
        for name in names or sorted(copies):
            with plan.attempt(name):
                if name not in copies:
                    hint = "See `skillpm list --all`; `-p`, `-g` and `--dir` say where to look"
                    raise SkillpmError(f"There is no unmanaged skill `{name}` in the {ws.scope.name} scope", hint)
                has_source = name in ws.entries or any(copy.started_from for copy in copies[name])
                traces = (records.trace(copy.path) if records else Trace("", source or "") for copy in copies[name])
                if trace := Trace("", "") if has_source else next(filter(None, traces), None):
                    plan.reach(_target(plan.status(check_name(name)), copies[name], trace, named=bool(names)))
                    plan.amend(name, folders=[str(copy) for copy in copies[name]])
                elif names:
                    hint = f"Say so with {ws.scope.command('adopt', name, '--from', 'SOURCE')}"
                    raise SkillpmError(f"No tool recorded where `{name}` came from", hint)
                else:
                    unknown.append(name)
        if unknown:
            plan.notes.append(f"Left alone, for want of a source (give `--from`): {quoted(unknown, 10)}")
    return plan.report()


def _unlisted(plan: PlanBuilder, folders: Sequence[str]) -> dict[str, list[Copy]]:
    """The copies that the lockfile does not list, or that have no receipt. A link to another agent's copy is left."""
    ws = plan.ws
    found: dict[str, list[Copy]] = {}
    for folder in folders:
        for path in sorted(ws.scope.resolve(folder).glob("[!.]*/")):
            skill = plan.status(path.name)
            copy = skill.copy_in(folder)
            is_listed = copy in skill.places_either_way(skill.entry)
            is_candidate = not is_listed if copy.started_from else is_listed or (path / SKILL_MD).is_file()
            is_taken = copy.belongs_elsewhere or path.is_symlink() or reserved(ws.agents, copy.home, copy.name)
            if is_candidate and not is_taken:
                found.setdefault(copy.name, []).append(copy)
    return found


def _target(skill: SkillStatus, copies: Sequence[Copy], trace: Trace, *, named: bool) -> Target:
    """Each copy gets a receipt for its own base, and `sync` then brings those that differ to the locked version."""
    ws, locked = skill.ws, skill.entry
    bases = {copy: _known_base(skill, copy) for copy in copies}
    if unknown := [copy for copy, base in bases.items() if base is None]:
        known = locked or next(filter(None, bases.values()), None)
        vouched = named or bool(trace.tool)
        newest = (
            _locked_version(ws, known.pin)
            if known
            else _newest(ws, skill.name, unknown[0].tree, trace, vouched=vouched)
        )
        for copy in unknown:
            base = _base(ws, newest, copy, trace) if newest else None
            is_other = base and not (known and base.tree == known.pin.files)
            bases[copy] = _entry(skill, base, copy) if base and is_other else known
    found = {copy: base for copy, base in bases.items() if base}
    contents, edits = {}, set()
    for copy, start in found.items():
        # Left missing, these would count as the user's deletions and conflict with upstream's next change.
        omitted = {path: start.pin.files[path] for path in trace.omitted if path in start.pin.files and copy in unknown}
        contents[copy] = {**omitted, **copy.tree}
        edits |= {path for path, _ in differences(start.pin.expected, contents[copy])}
    notes = [f"your edits: {quoted(sorted(edits))}"] if edits else []
    if trace.tool:
        notes.append(f"update it with skillpm from now on: `{trace.tool}` would overwrite it")
    folders = tuple(sorted({*(locked.folders if locked else ()), *(copy.folder for copy in copies)}))
    entry = locked or found[copies[0]]
    return Target(
        skill,
        entry._replace(folders=folders, shared=entry.shared and folders == entry.folders),
        edits=[Edit(base_of(entry.pin), entry.pin.expected)],
        keeps_pin=bool(locked),
        copies=copies,
        contents=contents,
        receipts={copy: copy.receipt_for(base) for copy, base in found.items() if locked or base.pin != entry.pin},
        status=Status.ADOPTED,
        notes=notes,
    )


def _known_base(skill: SkillStatus, copy: Copy) -> Entry | None:
    """A copy that left the lockfile still has its receipt."""
    pin = copy.started_from
    return pin and copy.receipt and Entry(skill.blobs.attach(pin), (), fork_of=copy.receipt.fork_of)


def _locked_version(ws: Workspace, pin: Pin) -> UpstreamSkill | None:
    """None if there is no history to search, as after a force-push. The locked version is then the base."""
    if pin.commit and (origin := ws.origins.located(pin.origin)):
        with suppress(MissingCommit):
            version = ws.sources.open(origin.source, pin.commit).at(origin.path, origin.name)
            return version if version.node else None
    return None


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
                    f"If it is, name it: {ws.scope.command('adopt', name, '--from', trace.source)}",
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


def _entry(skill: SkillStatus, base: UpstreamSkill, copy: Copy) -> Entry:
    is_renamed = skill_of(copy.tree).name == skill.name != base.skill.name
    pin = base.pin._replace(origin=skill.ws.origins.portable(base.origin), rename=skill.name if is_renamed else None)
    return record_edit(skill.ws, Entry(pin, ()), base_of(pin))[0]
