"""From a spec to the skills that it means."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from skillpm.errors import SkillpmError, quoted, suggestion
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
    """An offer, not yet followed: that can fail for one skill and not for the next."""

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


def open_chosen(sources: Sources, hit: ChosenEntry | SkillpmError) -> UpstreamSkill:
    if isinstance(hit, SkillpmError):
        raise hit
    found = sources.open_entry(*hit)
    origin = found.origin
    if origin.ref and not origin.via and origin.name != hit.root.origin.name:
        found = sources.open(origin.source, origin.ref, origin.name).at(origin.path, origin.name)
    return found


def versions(sources: Sources, found: UpstreamSkill) -> list[str]:
    """Those that tags give it, the newest first, and the one that it declares."""
    repository = sources.repository(found.origin.source)
    try:
        tagged = versions_of(repository, found.origin.name) if repository else []
    except SkillpmError:
        if not sources.offline:  # an install does not ask for tags, so they need not be cached
            raise
        tagged = []
    return list(dict.fromkeys(filter(None, [*tagged, found.skill.version])))


def require_fit(sources: Sources, found: UpstreamSkill) -> None:
    if not found.fits:
        known = versions(sources, found)
        raise SkillpmError(
            f"`{found.origin.name}` has no version, branch, tag or commit `{found.origin.ref}`",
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
        offers = offers_under(root, match(root.catalog, spec.name))
        roots[registry] = root
        return offers

    for tier, match in product(_tiers(sources, spec), (Catalog.named, Catalog.titled)):
        hits = {}
        for registry, offers in side_by_side(tier, partial(ask, match=match)).items():
            if isinstance(offers, UnknownRef | MissingCommit):
                lacking_ref = offers
            elif isinstance(offers, SkillpmError):
                # It may hold the name, and another registry's skill is not a safe guess.
                others = "" if spec.registry else f". `REGISTRY:{spec.name}` asks one registry alone"
                raise SkillpmError(offers.message, offers.hint + others)
            elif offers:
                hits[registry] = ChosenEntry(roots[registry], _only(spec.name, offers, roots[registry]))
        if len(hits) > 1:
            options = quoted(f"{registry}:{spec.name}" for registry in hits)
            raise SkillpmError(f"`{spec.name}` is in {len(hits)} registries", f"Say which one: {options}")
        if hits:
            return hits.popitem()[1]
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
    hint = suggestion(name, (offer.name for root in roots for offer in root.catalog.offers))
    if os.path.isdir(name):
        hint = f"For the folder of that name, write `./{name}`"
    hint = hint or otherwise
    unread = [fault for root in roots for fault in root.catalog.unread]
    return SkillpmError("; ".join([f"There is no skill `{name}` in {where}", *unread[:5]]), hint)


def _names(offers: Sequence[CatalogEntry]) -> str:
    return quoted(sorted(offer.name for offer in offers), 30)


def _committed_only(root: UpstreamSkill) -> str:
    return " (only committed files count)" if root.choice.commit and root.origin.source.is_on_disk else ""


def _only(name: str, offers: Sequence[CatalogEntry], root: UpstreamSkill) -> CatalogEntry:
    if len(offers) > 1:
        raise SkillpmError(
            f"{root.origin.source} has {len(offers)} different skills called `{name}`: "
            + quoted((offer.path for offer in offers), 20),
            f"Choose one with `skillpm install {root.origin.source} --skill PATH`",
        )
    return offers[0]


def _select(sources: Sources, root: UpstreamSkill, selection: Selection) -> list[ChosenEntry | SkillpmError]:
    catalog, under = root.catalog, root.origin.path
    if selection.skills:
        return [hit for wanted in selection.skills for hit in _select_one(sources, root, wanted)]
    if under and (offer := catalog.at(under)):
        return [ChosenEntry(root, offer)]
    offers = catalog.outermost(under) or [offer for offer in offers_under(root, catalog.offers) if not offer.group]
    if not offers:
        message = "; ".join([f"There are no skills in {root.origin}{_committed_only(root)}", *catalog.unread[:5]])
        raise SkillpmError(message, "A skill is a folder with a SKILL.md")
    return _choose(sources, root, offers, selection)


def _choose(
    sources: Sources, root: UpstreamSkill, offers: Sequence[CatalogEntry], selection: Selection
) -> list[ChosenEntry | SkillpmError]:
    if len(offers) > 1 and not selection.everything:
        if not selection.pick:
            raise SkillpmError(
                f"{root.origin} has {len(offers)} skills: {_names(offers)}",
                "Name one, as in `SOURCE --skill NAME`; `install` also takes `--all`",
            )
        wanted = {(offer.name, offer.path) for offer in offers}
        offers = selection.pick([offer for offer in root.catalog.described if (offer.name, offer.path) in wanted])
    by_name: dict[str, list[CatalogEntry]] = {}
    for offer in offers:
        by_name.setdefault(offer.name, []).append(offer)
    hits: list[ChosenEntry | SkillpmError] = []
    for name, twins in by_name.items():
        try:
            hits += _expand(sources, ChosenEntry(root, _only(name, twins, root)), Selection(everything=True))
        except SkillpmError as error:
            hits.append(error)
    return hits


def _select_one(sources: Sources, root: UpstreamSkill, wanted: str) -> list[ChosenEntry | SkillpmError]:
    catalog, everything = root.catalog, Selection(everything=True)
    try:
        by_path = "/" in wanted and (catalog.at(f"{root.origin.path}/{wanted}") or catalog.at(wanted))
        offers = [by_path] if by_path else offers_under(root, catalog.named(wanted))
        if not offers and (group := [offer for offer in catalog.offers if offer.group == wanted]):
            return _choose(sources, root, group, everything)
        if offers := offers or offers_under(root, catalog.titled(wanted)) or [o for o in [catalog.at(wanted)] if o]:
            return _expand(sources, ChosenEntry(root, _only(wanted, offers, root)), everything)
        error = _not_found(wanted, [root], root.origin, f"It has {_names(catalog.offers)}; `--all` takes every one")
        return [SkillpmError(error.message + _committed_only(root), error.hint)]
    except SkillpmError as error:
        return [error]


def _expand(sources: Sources, hit: ChosenEntry, selection: Selection) -> list[ChosenEntry | SkillpmError]:
    """A pointer to a collection stands for the skills in it."""
    if not hit.offer.pointer:
        return [hit]
    if hit.root.origin.via:
        hint = f"Pointers are followed one step. Check that {hit.offer.pointer.url} has skills, and install from there"
        raise SkillpmError(f"`{hit.offer.name}` leads only to another pointer", hint)
    children = [offer for offer in hit.root.catalog.offers if offer.group == hit.offer.name and offer.pointer]
    if children and hit.offer.pointer.collection:
        for missing in set(selection.skills) - {child.name for child in children}:
            raise _not_found(missing, [hit.root], f"`{hit.offer.name}`")
        children = [child for child in children if not selection.skills or child.name in selection.skills]
        return _choose(
            sources, hit.root, children, selection._replace(everything=selection.everything or bool(selection.skills))
        )
    target = sources.open_entry(*hit)
    if hit.offer.pointer.collection or not target.catalog.at(target.origin.path):
        return _select(sources, target, selection)
    return [hit]
