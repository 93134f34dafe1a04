"""Ranks the entries of catalogs against the words that the user searched for."""

import re
from collections.abc import Mapping, Sequence

from skillpm.sources.entry import CatalogEntry

_HAN = "\u3040-\u30ff\u3400-\u9fff"


def rank(catalogs: Mapping[str, Sequence[CatalogEntry]], words: Sequence[str]) -> list[tuple[str, CatalogEntry]]:
    """Return the entries that match, each with the name of its registry, best match first."""
    query = " ".join(words).casefold().strip()
    terms = re.findall(f"[{_HAN}]+|[^\\s,{_HAN}]+", query)
    scored = [
        (score, registry, entry)
        for registry, entries in catalogs.items()
        for entry in entries
        if (score := _score(entry, query, terms))
    ]
    scored.sort(key=lambda item: (-item[0], item[2].name))
    return [(registry, entry) for _, registry, entry in scored]


def _score(entry: CatalogEntry, query: str, terms: Sequence[str]) -> float:
    """Score 0 unless every term occurs. A name counts most, then tags and translations, then the description."""
    fields = f"{entry.name} {entry.title}".casefold(), entry.keywords.casefold(), entry.description.casefold()
    total = 100.0 if query in (entry.name.casefold(), entry.title.casefold()) else 1.0
    for term in terms:
        if not (score := sum(weight * _presence(term, text) for weight, text in zip((8, 3, 2), fields, strict=True))):
            return 0
        total += score
    return total


def _presence(term: str, text: str) -> float:
    """Score from 0 to 1: a whole word counts most, then the start of a word, then any other part of one."""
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
