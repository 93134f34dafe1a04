"""`search`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from skillpm.engine.workspace import Workspace
from skillpm.errors import SkillpmError
from skillpm.sources.addresses import offers_under, open_address, registry_address, registry_names
from skillpm.sources.entry import CatalogEntry

_HAN = "\u3040-\u30ff\u3400-\u9fff"


class Match(NamedTuple):
    name: str
    registry: str
    version: str | None
    description: str
    path: str
    points_to: str | None


class Matches(NamedTuple):
    skills: Sequence[Match]
    total: int
    warnings: Sequence[str]
    errors: Sequence[SkillpmError]

    @property
    def exit_code(self) -> int:
        return 2 if self.errors else 0


def search(ws: Workspace, words: Sequence[str], *, refresh: bool, limit: int) -> Matches:
    ws.sources.fresh = refresh

    def read(registry: str) -> list[CatalogEntry]:
        root = open_address(ws.sources, registry_address(ws.sources, registry))
        return offers_under(root, root.catalog.described) if root.origin.path else root.catalog.described

    query = " ".join(words).casefold().strip()
    terms = re.findall(f"[{_HAN}]+|[^\\s,{_HAN}]+", query)
    ranked, warnings, errors = [], [], []
    for registry, offers in ws.side_by_side(registry_names(ws.sources), read).items():
        if isinstance(offers, SkillpmError):
            errors.append(offers)
            continue
        warnings += [f"{registry}: {offer.fault}" for offer in offers if offer.fault]
        ranked += [(score, registry, offer) for offer in offers if (score := _score(offer, query, terms))]
    ranked.sort(key=lambda item: (-item[0], item[2].name))
    matches = [
        Match(o.name, registry, o.version, o.description, o.path, o.pointer and o.pointer.url)
        for _, registry, o in ranked[: limit or None]
    ]
    return Matches(matches, len(ranked), warnings, errors)


def _score(offer: CatalogEntry, query: str, terms: Sequence[str]) -> float:
    """Every term has to be somewhere. A name counts most, then tags and translations, then the description."""
    fields = f"{offer.name} {offer.title}".casefold(), offer.keywords.casefold(), offer.description.casefold()
    total = 100.0 if query in (offer.name.casefold(), offer.title.casefold()) else 1.0
    for term in terms:
        if not (score := sum(weight * _presence(term, text) for weight, text in zip((8, 3, 2), fields, strict=True))):
            return 0
        total += score
    return total


def _presence(term: str, text: str) -> float:
    if term.isascii():
        stem = term[:-1] if len(term) > 3 and term.endswith("s") else term
        if stem not in text:
            return 0
        word = re.search(rf"(?<![a-z0-9]){re.escape(stem)}(s?(?![a-z0-9]))?", text)
        return 0.25 * (len(term) > 3) if not word else 0.5 if word[1] is None else 1
    if term in text:
        return 1
    # Chinese has no spaces to split a phrase at, so its pairs of characters stand in for words.
    pairs = [term[at : at + 2] for at in range(len(term) - 1)] if re.match(f"[{_HAN}]", term) else []
    share = sum(pair in text for pair in pairs) / (len(pairs) or 1)
    return share / 2 if share >= 1 / 3 else 0
