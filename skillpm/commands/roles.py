"""`install --role`."""

from collections.abc import Sequence
from pathlib import Path

from skillpm.disk.places import real
from skillpm.engine.draft import Draft
from skillpm.engine.gather import Gathered, gather
from skillpm.engine.outcome import Outcome, Report, Status
from skillpm.engine.place import add_folders, place_all
from skillpm.engine.request import Allowed, Placement
from skillpm.engine.workspace import Workspace
from skillpm.errors import NeedsDecision, SkillpmError
from skillpm.hosts.rolebox.lockfile import roles_folder
from skillpm.hosts.rolebox.role import OPENCODE_SKILLS, Declared, Role, opencode_skills_folder, read_role, undeclared
from skillpm.hosts.rolebox.skills import problems_with
from skillpm.model.paths import name_fault
from skillpm.sources.lookup import Selection


def install_role(
    ws: Workspace, role: Path, specs: Sequence[str], selection: Selection, placement: Placement, allowed: Allowed
) -> Report:
    """With `specs`, those skills; else what the role and its subagents declare and lack."""
    if placement.agents or placement.dirs:
        raise SkillpmError("`--role` decides where skills go", "Leave out `--agent` and `--dir`")
    if not specs and (placement.alias or selection.skills or selection.everything):
        raise SkillpmError("`--as`, `--skill` and `--all` need a source", "Name one, or leave them out")
    read = read_role(role)
    if specs:
        return _install_named(ws, read, specs, selection, placement, allowed)
    return _install_lacking(ws, read, selection, placement, allowed)


def _install_named(
    ws: Workspace, role: Role, specs: Sequence[str], selection: Selection, placement: Placement, allowed: Allowed
) -> Report:
    own = ws.scope.spell(role.folder / "skills")
    gathered = gather(ws, specs, selection, placement)
    names = [placement.alias or found.origin.name for found in gathered.founds]
    folders = [_folders(ws, role.declared, name) or [own] for name in names]
    with ws.changing() as draft:
        draft.failures += gathered.failures
        draft.notes += gathered.notes
        place_all(draft, list(zip(gathered.founds, folders, strict=True)), placement, allowed)
        declared = {skill.name for skill in role.declared}
        draft.warnings += [undeclared(role, name) for name in names if name in draft.moves and name not in declared]
        _warn(draft, role)
    return draft.report()


def _install_lacking(ws: Workspace, role: Role, selection: Selection, placement: Placement, allowed: Allowed) -> Report:
    lacking = [skill for skill in role.declared if not skill.winner]
    folders = {skill.name: _folders(ws, lacking, skill.name) for skill in lacking}
    gathered = {name: _gather(ws, name, selection, placement) for name in folders if name not in ws.entries}
    with ws.changing() as draft:
        for name in [name for name in folders if name not in gathered]:
            with draft.attempt(name):
                if ws.entry(name)[1].disabled:
                    raise NeedsDecision(f"`{name}` is disabled", f"Run `skillpm enable {name}`, then this again")
                add_folders(draft, name, folders[name])
        draft.failures += [failure for each in gathered.values() for failure in each.failures]
        founds = {name: found for name, each in gathered.items() for found in each.founds}
        # A registry also answers to a frontmatter name, but rolebox looks only at the folder's.
        for name in [name for name, found in founds.items() if found.origin.name != name]:
            place_all(draft, [(founds.pop(name), folders[name])], placement._replace(alias=name), allowed)
        place_all(draft, [(found, folders[name]) for name, found in founds.items()], placement, allowed)
        if not lacking:
            draft.notes.append(f"`{role.id}` has every skill that it declares")
        _warn(draft, role)
    return draft.report()


def _gather(ws: Workspace, name: str, selection: Selection, placement: Placement) -> Gathered:
    def refused(reason: str, hint: str) -> Gathered:
        return Gathered([], [Outcome(name, Status.FAILED, error=SkillpmError(f"`{name}` {reason}", hint))], [])

    # Read as a spec, a path or a URL would let a role.yaml choose a source that the user never added.
    if name_fault(name) or "@" in name or name.strip().startswith((".", "~")) or name.lower().endswith((".md", ".zip")):
        return refused("is not the name of a skill", "role.yaml lists skills by their folders' names")
    gathered = gather(ws, [name], selection._replace(pick=None), placement)
    if len(gathered.founds) > 1:
        return refused("is a collection, not a skill", "Declare the skills in it")
    return gathered


def _folders(ws: Workspace, declared: Sequence[Declared], name: str) -> list[str]:
    """Both readings of `opencode_skills` find opencode's global folder, but a project may not write there."""
    return [
        ws.scope.spell(opencode_skills_folder() if _goes_global(ws, skill) else skill.home)
        for skill in declared
        if skill.name == name
    ]


def _goes_global(ws: Workspace, skill: Declared) -> bool:
    return skill.key == OPENCODE_SKILLS and not ws.scope.is_project


def _warn(draft: Draft, role: Role) -> None:
    for skill in role.declared:
        if not skill.winner and skill.name in draft.moves and not _goes_global(draft.ws, skill):
            skill = skill._replace(winner=skill.candidates[0])  # as it will be
        if skill.readings_differ:
            draft.warnings += map(str, problems_with(skill))
    if any(move.changes for move in draft.moves.values()) and real(role.folder).is_relative_to(real(roles_folder())):
        draft.warnings.append(f"rolebox installed `{role.id}`, and its integrity check fails once the folder changes")
    draft.warnings[:] = dict.fromkeys(draft.warnings)
