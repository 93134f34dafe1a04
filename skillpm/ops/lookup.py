"""From a spec to the skills that it means."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from skillpm.errors import SkillpmError, quoted, suggestion
from skillpm.git.repository import MissingCommit
from skillpm.model.source import BUILTIN, Address, Named
from skillpm.ops.addresses import offers_under, open_address, read_spec, registry_address, registry_names
from skillpm.ops.workspace import Workspace
from skillpm.registry.catalog import Catalog
from skillpm.registry.found import Found
from skillpm.registry.offer import Offer
from skillpm.registry.refs import UnknownRef, versions_of

Picker = Callable[[Sequence[Offer]], Sequence[Offer]]
_SEARCH = "See what there is with `skillpm search`, or add a registry with `skillpm registry add SOURCE`"


class Selection(NamedTuple):
    """Which of a source's skills are meant."""

    skills: Sequence[str] = ()
    everything: bool = False
    ref: str | None = None
    pick: Picker | None = None


class Hit(NamedTuple):
    """An offer, not yet followed: that can fail for one skill and not for the next."""

    root: Found
    offer: Offer


def look_up(ws: Workspace, text: str, selection: Selection) -> list[Hit | SkillpmError]:
    spec = read_spec(ws, text)
    if "*" in selection.skills:
        selection = selection._replace(skills=(), everything=True)
    if isinstance(spec, Named):
        chooses_within = not spec.registry and (selection.skills or selection.everything)
        if not (chooses_within and spec.name in registry_names(ws)):
            return _expand(ws, _by_name(ws, spec._replace(ref=spec.ref or selection.ref)), selection)
        spec = registry_address(ws, spec.name)._replace(ref=spec.ref)
    # With one skill named, its own tags say what a version means.
    name = selection.skills[0] if len(selection.skills) == 1 else os.path.basename(spec.path)
    return _select(ws, open_address(ws, spec, selection.ref, name), selection)


def follow_hit(ws: Workspace, hit: Hit | SkillpmError) -> Found:
    if isinstance(hit, SkillpmError):
        raise hit
    found = ws.sources.follow(*hit)
    origin = found.origin
    if origin.ref and not origin.via and origin.name != hit.root.origin.name:
        found = ws.sources.open(origin.source, origin.ref, origin.name).at(origin.path, origin.name)
    return found


def versions(ws: Workspace, found: Found) -> list[str]:
    """Those that tags give it, the newest first, and the one that it declares."""
    repository = ws.sources.repository(found.origin.source)
    try:
        tagged = versions_of(repository, found.origin.name) if repository else []
    except SkillpmError:
        if not ws.offline:  # an install does not ask for tags, so they need not be cached
            raise
        tagged = []
    return list(dict.fromkeys(filter(None, [*tagged, found.skill.version])))


def require_fit(ws: Workspace, found: Found) -> None:
    if not found.fits:
        known = versions(ws, found)
        raise SkillpmError(
            f"`{found.origin.name}` has no version, branch, tag or commit `{found.origin.ref}`",
            f"Its versions are {quoted(known, 10)}" if known else "It has no versions; install it without one",
        )


def _by_name(ws: Workspace, spec: Named) -> Hit:
    roots: dict[str, Found] = {}
    lacking_ref = None

    def ask(registry: str, match: Callable[[Catalog, str], list[Offer]]) -> list[Offer]:
        address = registry_address(ws, registry) if registry else _own_source(ws, spec.name)
        if address is None:
            return []
        root = open_address(ws, address, spec.ref, spec.name)
        offers = offers_under(root, match(root.catalog, spec.name))
        roots[registry] = root
        return offers

    for tier, match in product(_tiers(ws, spec), (Catalog.named, Catalog.titled)):
        hits = {}
        for registry, offers in ws.side_by_side(tier, partial(ask, match=match)).items():
            if isinstance(offers, UnknownRef | MissingCommit):
                lacking_ref = offers
            elif isinstance(offers, SkillpmError):
                # It may hold the name, and another registry's skill is not a safe guess.
                others = "" if spec.registry else f". `REGISTRY:{spec.name}` asks one registry alone"
                raise SkillpmError(offers.message, offers.hint + others)
            elif offers:
                hits[registry] = Hit(roots[registry], _only(spec.name, offers, roots[registry]))
        if len(hits) > 1:
            options = quoted(f"{registry}:{spec.name}" for registry in hits)
            raise SkillpmError(f"`{spec.name}` is in {len(hits)} registries", f"Say which one: {options}")
        if hits:
            return hits.popitem()[1]
    raise lacking_ref or _not_found(spec.name, list(roots.values()), spec.registry or "any registry")


def _tiers(ws: Workspace, spec: Named) -> list[list[str]]:
    """Where to look, in order. The empty name stands for the source that the skill was installed from."""
    if not spec.registry:
        return [list(ws.config.registries), [""], [BUILTIN.location]]
    if spec.registry not in registry_names(ws):
        hint = suggestion(spec.registry, registry_names(ws)) or "See `skillpm registry list`"
        raise SkillpmError(f"There is no registry `{spec.registry}`", hint)
    return [[spec.registry]]


def _own_source(ws: Workspace, name: str) -> Address | None:
    if name not in ws.entries or not (origin := ws.origins.located(ws.entries[name].pin.origin)):
        return None
    return Address(origin.via) if origin.via else Address(origin.source, origin.path)


def _not_found(name: str, roots: Sequence[Found], where: object, otherwise: str = _SEARCH) -> SkillpmError:
    hint = suggestion(name, (offer.name for root in roots for offer in root.catalog.offers))
    if os.path.isdir(name):
        hint = f"For the folder of that name, write `./{name}`"
    hint = hint or otherwise
    unread = [fault for root in roots for fault in root.catalog.unread]
    return SkillpmError("; ".join([f"There is no skill `{name}` in {where}", *unread[:5]]), hint)


def _names(offers: Sequence[Offer]) -> str:
    return quoted(sorted(offer.name for offer in offers), 30)


def _committed_only(root: Found) -> str:
    return " (only committed files count)" if root.choice.commit and root.origin.source.is_on_disk else ""


def _only(name: str, offers: Sequence[Offer], root: Found) -> Offer:
    if len(offers) > 1:
        raise SkillpmError(
            f"{root.origin.source} has {len(offers)} different skills called `{name}`: "
            + quoted((offer.path for offer in offers), 20),
            f"Choose one with `skillpm install {root.origin.source} --skill PATH`",
        )
    return offers[0]


def _select(ws: Workspace, root: Found, selection: Selection) -> list[Hit | SkillpmError]:
    catalog, under = root.catalog, root.origin.path
    if selection.skills:
        return [hit for wanted in selection.skills for hit in _select_one(ws, root, wanted)]
    if under and (offer := catalog.at(under)):
        return [Hit(root, offer)]
    offers = catalog.outermost(under) or [offer for offer in offers_under(root, catalog.offers) if not offer.group]
    if not offers:
        message = "; ".join([f"There are no skills in {root.origin}{_committed_only(root)}", *catalog.unread[:5]])
        raise SkillpmError(message, "A skill is a folder with a SKILL.md")
    return _choose(ws, root, offers, selection)


def _choose(ws: Workspace, root: Found, offers: Sequence[Offer], selection: Selection) -> list[Hit | SkillpmError]:
    if len(offers) > 1 and not selection.everything:
        if not selection.pick:
            raise SkillpmError(
                f"{root.origin} has {len(offers)} skills: {_names(offers)}",
                "Name one, as in `SOURCE --skill NAME`; `install` also takes `--all`",
            )
        wanted = {(offer.name, offer.path) for offer in offers}
        offers = selection.pick([offer for offer in root.catalog.described if (offer.name, offer.path) in wanted])
    by_name: dict[str, list[Offer]] = {}
    for offer in offers:
        by_name.setdefault(offer.name, []).append(offer)
    hits: list[Hit | SkillpmError] = []
    for name, twins in by_name.items():
        try:
            hits += _expand(ws, Hit(root, _only(name, twins, root)), Selection(everything=True))
        except SkillpmError as error:
            hits.append(error)
    return hits


def _select_one(ws: Workspace, root: Found, wanted: str) -> list[Hit | SkillpmError]:
    catalog, everything = root.catalog, Selection(everything=True)
    try:
        by_path = "/" in wanted and (catalog.at(f"{root.origin.path}/{wanted}") or catalog.at(wanted))
        offers = [by_path] if by_path else offers_under(root, catalog.named(wanted))
        if not offers and (group := [offer for offer in catalog.offers if offer.group == wanted]):
            return _choose(ws, root, group, everything)
        if offers := offers or offers_under(root, catalog.titled(wanted)) or [o for o in [catalog.at(wanted)] if o]:
            return _expand(ws, Hit(root, _only(wanted, offers, root)), everything)
        error = _not_found(wanted, [root], root.origin, f"It has {_names(catalog.offers)}; `--all` takes every one")
        return [SkillpmError(error.message + _committed_only(root), error.hint)]
    except SkillpmError as error:
        return [error]


def _expand(ws: Workspace, hit: Hit, selection: Selection) -> list[Hit | SkillpmError]:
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
            ws, hit.root, children, selection._replace(everything=selection.everything or bool(selection.skills))
        )
    target = ws.sources.follow(*hit)
    if hit.offer.pointer.collection or not target.catalog.at(target.origin.path):
        return _select(ws, target, selection)
    return [hit]
