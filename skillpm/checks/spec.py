"""The Agent Skills specification, which is stricter than any host."""

import unicodedata
from collections.abc import Iterator

from skillpm.model.diagnostic import Diagnostic, in_skill_md
from skillpm.model.document import Document

KEYS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
_NAME_LENGTH = 64
_LENGTHS = {"description": 1024, "compatibility": 500}


def name_departure(name: str) -> str | None:
    name = unicodedata.normalize("NFKC", name)
    if len(name) > _NAME_LENGTH:
        return f"is over {_NAME_LENGTH} characters long"
    if name != name.lower() or not all(word.isalnum() for word in name.split("-")):
        return "is not lower-case letters and digits joined by single hyphens"
    return None


def common_faults(header: Document, folder: str) -> Iterator[Diagnostic]:
    """Check what matters whichever host a skill is for. `folder` is the skill's name on disk."""
    for key in ("name", "description"):
        if not header.text(key):
            why = "is not text" if isinstance(header.get(key), dict | list) else "is missing or empty"
            yield in_skill_md(f"{key}-missing", header.line(key), f"`{key}` {why}")
    if name := header.text("name"):
        if departure := name_departure(name):
            yield in_skill_md("name-format", header.line("name"), f"the name `{name}` {departure}")
        if unicodedata.normalize("NFKC", name) != unicodedata.normalize("NFKC", folder):
            yield in_skill_md(
                "name-mismatch", header.line("name"), f"the name is `{name}`, but it is filed as `{folder}`"
            )
    for key, most in _LENGTHS.items():
        if isinstance(text := header.get(key), str) and len(text) > most:
            yield in_skill_md(f"{key}-length", header.line(key), f"`{key}` has {len(text):,} characters, over {most:,}")
    if isinstance(header.get("compatibility"), dict | list):
        yield in_skill_md("compatibility-type", header.line("compatibility"), "`compatibility` is not text")


def extensions(header: Document) -> Iterator[Diagnostic]:
    """Report what hosts accept and the specification does not."""
    for key in header.data:
        if key not in KEYS:
            yield in_skill_md("spec-key", header.line(key), f"`{key}` is not in the specification")
    for key in ("license", "allowed-tools"):
        if isinstance(header.get(key), dict | list):
            yield in_skill_md("spec-value", header.line(key), f"`{key}` is not text")
    metadata = header.get("metadata")
    if not isinstance(metadata, dict | None):
        yield in_skill_md("spec-value", header.line("metadata"), "`metadata` is not a mapping")
    for key, value in metadata.items() if isinstance(metadata, dict) else ():
        if isinstance(value, dict | list):
            yield in_skill_md("spec-value", header.line("metadata", key), f"`metadata.{key}` is not text")
