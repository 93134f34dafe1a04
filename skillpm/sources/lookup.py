"""Finds the skills that a spec means, such as `pdf`, `registry:pdf` or `owner/repo`."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from skillpm.errors import SkillpmError, command, quoted, suggestion
from skillpm.git.repository import MissingCommit
from skillpm.model.source import BUILTIN, Address, Named
from skillpm.sources.addresses import offers_under, open_address, read_spec, registry_address, registry_names
from skillpm.sources.catalog import Catalog
from skillpm.sources.entry import CatalogEntry
from skillpm.sources.opener import Sources
from skillpm.sources.refs import UnknownRef, versions_of
from skillpm.sources.skill import UpstreamSkill
from skillpm.threads import side_by_side

Picker = Callable[[Sequence[CatalogEntry]], Sequence[CatalogEntry]]
_SEARCH = "See what there is with `skillpm search`, or add a registry with `skillpm registry add SOURCE`"


class Selection(NamedTuple):
    """Which of a source's skills are meant."""

    skills: Sequence[str] = ()
    everything: bool = False
    ref: str | None = None
    pick: Picker | None = None


class ChosenEntry(NamedTuple):
    """A catalog entry that the user chose. It is opened later, since that can fail for one skill and not the next."""

    root: UpstreamSkill
    offer: CatalogEntry


def look_up(sources: Sources, text: str, selection: Selection) -> list[ChosenEntry | SkillpmError]:
    spec = read_spec(sources, text)
    if "*" in selection.skills:
        selection = selection._replace(skills=(), everything=True)
    if isinstance(spec, Named):
        chooses_within = not spec.registry and (selection.skills or selection.everything)
        if not (chooses_within and spec.name in registry_names(sources)):
            return _expand(sources, _by_name(sources, spec._replace(ref=spec.ref or selection.ref)), selection)
        spec = registry_address(sources, spec.name)._replace(ref=spec.ref)
    # With one skill named, its own tags say what a version means.
    name = selection.skills[0] if len(selection.skills) == 1 else os.path.basename(spec.path)
    return _select(sources, open_address(sources, spec, selection.ref, name), selection)


def open_chosen(sources: Sources, chosen: ChosenEntry | SkillpmError) -> UpstreamSkill:
    if isinstance(chosen, SkillpmError):
        raise chosen
    upstream = sources.open_entry(*chosen)
    origin = upstream.origin
    if origin.ref and not origin.via and origin.name != chosen.root.origin.name:
        upstream = sources.open(origin.source, origin.ref, origin.name).at(origin.path, origin.name)
    return upstream


def versions(sources: Sources, upstream: UpstreamSkill) -> list[str]:
    """List the skill's tagged versions, newest first, and then the version that it declares."""
    repository = sources.repository(upstream.origin.source)
    try:
        tagged = versions_of(repository, upstream.origin.name) if repository else []
    except SkillpmError:
        if not sources.offline:  # an install does not ask for tags, so they need not be cached
            raise
        tagged = []
    return list(dict.fromkeys(filter(None, [*tagged, upstream.skill.version])))


def require_fit(sources: Sources, upstream: UpstreamSkill) -> None:
    if not upstream.fits:
        known = versions(sources, upstream)
        raise SkillpmError(
            f"`{upstream.origin.name}` has no version, branch, tag or commit `{upstream.origin.ref}`",
            f"Its versions are {quoted(known, 10)}" if known else "It has no versions; install it without one",
        )


def _by_name(sources: Sources, spec: Named) -> ChosenEntry:
    roots: dict[str, UpstreamSkill] = {}
    lacking_ref = None

    def ask(registry: str, match: Callable[[Catalog, str], list[CatalogEntry]]) -> list[CatalogEntry]:
        address = registry_address(sources, registry) if registry else _own_source(sources, spec.name)
        if address is None:
            return []
        root = open_address(sources, address, spec.ref, spec.name)
        entries = offers_under(root, match(root.catalog, spec.name))
        roots[registry] = root
        return entries

    for tier, match in product(_tiers(sources, spec), (Catalog.named, Catalog.titled)):
        by_registry = {}
        for registry, entries in side_by_side(tier, partial(ask, match=match)).items():
            if isinstance(entries, UnknownRef | MissingCommit):
                lacking_ref = entries
            elif isinstance(entries, SkillpmError):
                # This registry may hold the name, and another registry's skill is not a safe guess.
                others = "" if spec.registry else f". `REGISTRY:{spec.name}` asks one registry alone"
                raise SkillpmError(entries.message, entries.hint + others)
            elif entries:
                by_registry[registry] = ChosenEntry(roots[registry], _only(spec.name, entries, roots[registry]))
        if len(by_registry) > 1:
            options = quoted(f"{registry}:{spec.name}" for registry in by_registry)
            raise SkillpmError(f"`{spec.name}` is in {len(by_registry)} registries", f"Say which one: {options}")
        if by_registry:
            return by_registry.popitem()[1]
    raise lacking_ref or _not_found(spec.name, list(roots.values()), spec.registry or "any registry")


def _tiers(sources: Sources, spec: Named) -> list[list[str]]:
    """Where to look, in order. The empty name stands for the source that the skill was installed from."""
    if not spec.registry:
        return [list(sources.user.registries()), [""], [BUILTIN.location]]
    if spec.registry not in registry_names(sources):
        hint = suggestion(spec.registry, registry_names(sources)) or "See `skillpm registry list`"
        raise SkillpmError(f"There is no registry `{spec.registry}`", hint)
    return [[spec.registry]]


def _own_source(sources: Sources, name: str) -> Address | None:
    if not (origin := sources.user.origin_of(name)):
        return None
    return Address(origin.via) if origin.via else Address(origin.source, origin.path)


def _not_found(name: str, roots: Sequence[UpstreamSkill], where: object, otherwise: str = _SEARCH) -> SkillpmError:
    hint = suggestion(name, (entry.name for root in roots for entry in root.catalog.offers))
    if os.path.isdir(name):
        hint = f"For the folder of that name, write `./{name}`"
    hint = hint or otherwise
    unread = [fault for root in roots for fault in root.catalog.unread]
    return SkillpmError("; ".join([f"There is no skill `{name}` in {where}", *unread[:5]]), hint)


def _names(entries: Sequence[CatalogEntry]) -> str:
    return quoted(sorted(entry.name for entry in entries), 30)


def _committed_only(root: UpstreamSkill) -> str:
    return " (only committed files count)" if root.choice.commit and root.origin.source.is_on_disk else ""


def _only(name: str, entries: Sequence[CatalogEntry], root: UpstreamSkill) -> CatalogEntry:
    if len(entries) > 1:
        raise SkillpmError(
            f"{root.origin.source} has {len(entries)} different skills called `{name}`: "
            + quoted((entry.path for entry in entries), 20),
            f"Choose one with {command('install', root.origin.source, '--skill', 'PATH')}",
        )
    return entries[0]


def _select(sources: Sources, root: UpstreamSkill, selection: Selection) -> list[ChosenEntry | SkillpmError]:
    catalog, under = root.catalog, root.origin.path
    if selection.skills:
        return [chosen for wanted in selection.skills for chosen in _select_one(sources, root, wanted)]
    if under and (entry := catalog.at(under)):
        return [ChosenEntry(root, entry)]
    entries = catalog.outermost(under) or [entry for entry in offers_under(root, catalog.offers) if not entry.group]
    if not entries:
        message = "; ".join([f"There are no skills in {root.origin}{_committed_only(root)}", *catalog.unread[:5]])
        raise SkillpmError(message, "A skill is a folder with a SKILL.md")
    return _choose(sources, root, entries, selection)


def _choose(
    sources: Sources, root: UpstreamSkill, entries: Sequence[CatalogEntry], selection: Selection
) -> list[ChosenEntry | SkillpmError]:
    if len(entries) > 1 and not selection.everything:
        if not selection.pick:
            raise SkillpmError(
                f"{root.origin} has {len(entries)} skills: {_names(entries)}",
                "Name one, as in `SOURCE --skill NAME`; `install` also takes `--all`",
            )
        wanted = {(entry.name, entry.path) for entry in entries}
        entries = selection.pick([entry for entry in root.catalog.described if (entry.name, entry.path) in wanted])
    by_name: dict[str, list[CatalogEntry]] = {}
    for entry in entries:
        by_name.setdefault(entry.name, []).append(entry)
    chosen: list[ChosenEntry | SkillpmError] = []
    for name, twins in by_name.items():
        try:
            chosen += _expand(sources, ChosenEntry(root, _only(name, twins, root)), Selection(everything=True))
        except SkillpmError as error:
            chosen.append(error)
    return chosen


def _select_one(sources: Sources, root: UpstreamSkill, wanted: str) -> list[ChosenEntry | SkillpmError]:
    catalog, everything = root.catalog, Selection(everything=True)
    try:
        by_path = "/" in wanted and (catalog.at(f"{root.origin.path}/{wanted}") or catalog.at(wanted))
        entries = [by_path] if by_path else offers_under(root, catalog.named(wanted))
        if not entries and (group := [entry for entry in catalog.offers if entry.group == wanted]):
            return _choose(sources, root, group, everything)
        if entries := entries or offers_under(root, catalog.titled(wanted)) or [e for e in [catalog.at(wanted)] if e]:
            return _expand(sources, ChosenEntry(root, _only(wanted, entries, root)), everything)
        error = _not_found(wanted, [root], root.origin, f"It has {_names(catalog.offers)}; `--all` takes every one")
        return [SkillpmError(error.message + _committed_only(root), error.hint)]
    except SkillpmError as error:
        return [error]


def _expand(sources: Sources, chosen: ChosenEntry, selection: Selection) -> list[ChosenEntry | SkillpmError]:
    """A pointer to a collection stands for the skills in it."""
    if not chosen.offer.pointer:
        return [chosen]
    if chosen.root.origin.via:
        hint = (
            f"Pointers are followed one step. Check that {chosen.offer.pointer.url} has skills, and install from there"
        )
        raise SkillpmError(f"`{chosen.offer.name}` leads only to another pointer", hint)
    children = [entry for entry in chosen.root.catalog.offers if entry.group == chosen.offer.name and entry.pointer]
    if children and chosen.offer.pointer.collection:
        for missing in set(selection.skills) - {child.name for child in children}:
            raise _not_found(missing, [chosen.root], f"`{chosen.offer.name}`")
        children = [child for child in children if not selection.skills or child.name in selection.skills]
        return _choose(
            sources,
            chosen.root,
            children,
            selection._replace(everything=selection.everything or bool(selection.skills)),
        )
    target = sources.open_entry(*chosen)
    if chosen.offer.pointer.collection or not target.catalog.at(target.origin.path):
        return _select(sources, target, selection)
    return [chosen]
