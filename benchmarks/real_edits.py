"""Replay the edits that people made to copied skills against upstream's later versions, through the command.

    python -m benchmarks.real_edits --upstream REPO... --copier REPO...

In a case, *mine* is a `SKILL.md` from a copier's history that upstream never had. *Base* is the upstream version with
that folder name which is nearest to it by lines, if they differ in at most half. Each copier's first *mine* for a base
is taken. *Theirs* is upstream's next, third-next or newest version.

Exits 1 unless skillpm holds back at most four fifths of what git conflicts on, and loses no change.
"""

import argparse
import json
import re
import sys
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.merge_replay import git, merge_with_git
from benchmarks.report import progress, table
from tests.support.world import Repository, User

COLUMNS = ("cases", "git conflicts", "skillpm holds back", "only skillpm holds back", "lost a change")
# A word is a run of letters and digits, or one character of a script that is written without spaces.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_LIST_NUMBER = re.compile(r"^[ \t>]*\d+[.)](?=\s)", re.MULTILINE)

Versions = dict[str, dict[str, bytes]]  # folder name → blob id → content, oldest first


class Case(NamedTuple):
    name: str
    copier: str
    base: bytes
    mine: bytes
    theirs: bytes


def versions_in(repo: Path, folders: Container[str] | None = None) -> Versions:
    options = "--reverse", "--topo-order", "--no-renames", "--diff-merges=combined", "--raw", "--no-abbrev", "--format="
    log = git(repo, "log", *options, "--", ":(glob)**/SKILL.md").decode()
    versions: Versions = {}
    for blob, folder in re.findall(r"(?m)^:.*100\d{3} [\w ]*?(\w+) [AM]+\t(?:.*/)?([^/\n]+)/SKILL\.md$", log):
        if (folders is None or folder in folders) and blob not in versions.setdefault(folder, {}):
            versions[folder][blob] = git(repo, "cat-file", "blob", blob)
    return versions


@cache
def _lines(text: bytes) -> Counter[bytes]:
    return Counter(filter(None, text.replace(b"\r\n", b"\n").split(b"\n")))


def distance(base: bytes, mine: bytes) -> float:
    """The lines that `mine` adds or removes, as a share of those in `base`."""
    old, new = _lines(base), _lines(mine)
    return ((old - new) + (new - old)).total() / max(old.total(), 1)


def cases_of(copier: str, copies: Versions, upstreams: Sequence[Versions]) -> Iterator[Case]:
    for folder, copied in copies.items():
        originals = [upstream[folder] for upstream in upstreams if folder in upstream]
        # Each of upstream's versions, with those that came after it.
        later = {blob: list(original.values())[index:] for original in originals for index, blob in enumerate(original)}
        edits: dict[str, bytes] = {}  # the copier's first edit of each base
        for blob, mine in copied.items():
            if later and blob not in later:
                apart, nearest = min((distance(later[base][0], mine), base) for base in later)
                if 0 < apart <= 0.5:
                    edits.setdefault(nearest, mine)
        for blob, mine in edits.items():
            base, *newer = later[blob]
            for step in sorted({1, 3, len(newer)} & set(range(1, len(newer) + 1))):
                name = re.sub(r"[^a-z0-9]+", "-", f"{copier}-{folder}-{blob[:7]}-{step}".lower())
                yield Case(name, copier, base, mine, newer[step - 1])


def merge_with_skillpm(cases: Sequence[Case]) -> list[bytes | None]:
    """Every case is one skill of one registry. The result is None for a skill that `update` holds back."""
    names = [f"case-{number}" for number in range(len(cases))]
    with TemporaryDirectory() as scratch:
        registry, user = Repository(Path(scratch, "registry")), User(Path(scratch, "home"))

        def publish(texts: Iterable[bytes]) -> None:
            registry.commit({f"skills/{name}/SKILL.md": text for name, text in zip(names, texts, strict=True)})

        publish(case.base for case in cases)
        paths = [word for name in names for word in ("--skill", f"skills/{name}")]
        user.ok("install", registry.url, *paths, "--no-deps", "--allow-hidden-text", "--global")
        for name, case in zip(names, cases, strict=True):
            user.write(f"{name}/SKILL.md", case.mine)
        publish(case.theirs for case in cases)
        with user.start("update", "--json", "--allow-hidden-text") as process:
            out, err = process.communicate()
        rows = {row["name"]: row for row in json.loads(out or sys.exit(err))["skills"]}
        if odd := [row for row in rows.values() if row["status"] not in ("merged", "updated", "held-back")]:
            sys.exit(f"`update` neither merged nor held back {odd}")
        return [
            None if rows[name]["status"] == "held-back" else (user.skills / name / "SKILL.md").read_bytes()
            for name in names
        ]


def _words(text: bytes) -> list[str]:
    """Without spacing, punctuation and the numbers of list items, since layout may give way."""
    return _WORD.findall(_LIST_NUMBER.sub("", text.decode(errors="replace")))


def _added_and_removed(old: list[str], new: list[str]) -> tuple[Counter[str], Counter[str]]:
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    kept = Counter(word for start, _, size in blocks for word in old[start : start + size])
    return Counter(new) - kept, Counter(old) - kept


def lost_words(case: Case, merged: bytes) -> list[str]:
    """The words that `merged` has too seldom (`-word`) or too often (`+word`) to hold both sides' changes."""
    base, mine, theirs = _words(case.base), _words(case.mine), _words(case.theirs)
    my_additions, my_removals = _added_and_removed(base, mine)
    their_additions, their_removals = _added_and_removed(base, theirs)
    # Where both sides added or removed a word, that may be one change or two.
    fewest = Counter(base) + (my_additions | their_additions) - my_removals - their_removals
    most = Counter(base) + my_additions + their_additions - (my_removals | their_removals)
    found = Counter(_words(merged))
    return [*(f"-{word}" for word in fewest - found), *(f"+{word}" for word in found - most)]


def dump(cases: Iterable[Case], folder: Path) -> None:
    for case in cases:
        (folder / case.name).mkdir(parents=True, exist_ok=True)
        for side in ("base", "mine", "theirs"):
            (folder / case.name / f"{side}.md").write_bytes(getattr(case, side))


def labels(repos: Sequence[Path]) -> list[str]:
    """The shortest names that tell the clones apart: their own, or else their parents' too."""
    paths = [repo.resolve() for repo in repos]
    if len({path.name for path in paths}) == len(paths):
        return [path.name for path in paths]
    return [f"{path.parent.name}/{path.name}" for path in paths]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    clones = {"metavar": "REPO", "nargs": "+", "type": Path, "required": True, "action": "extend"}
    parser.add_argument("--upstream", **clones, help="a clone of a registry, with its history")
    parser.add_argument("--copier", **clones, help="a clone of a repository that copied skills and changed them")
    parser.add_argument("--dump", metavar="DIR", type=Path, help="write each case as DIR/NAME/{base,mine,theirs}.md")
    arguments = parser.parse_args()

    upstreams = [versions_in(repo) for repo in arguments.upstream]
    folders = {folder for upstream in upstreams for folder in upstream}
    copiers = dict(zip(labels(arguments.copier), arguments.copier, strict=True))
    cases = [case for name, repo in copiers.items() for case in cases_of(name, versions_in(repo, folders), upstreams)]
    if not cases:
        parser.error("no copier has an edited copy of a skill that upstream changed later")
    if arguments.dump:
        dump(cases, arguments.dump)
    progress(f"Replaying {len(cases)} cases")

    rows: dict[str, Counter[str]] = {name: Counter() for name in copiers}
    flagged = []
    for case, merged in zip(cases, merge_with_skillpm(cases), strict=True):
        conflicts, held = merge_with_git(case.base, case.mine, case.theirs) is None, merged is None
        lost = [] if merged is None else lost_words(case, merged)
        findings = True, conflicts, held, held and not conflicts, bool(lost)
        rows[case.copier].update(column for column, found in zip(COLUMNS, findings, strict=True) if found)
        flagged += [f"Lost a change in {case.name}: {' '.join(lost[:20])}"] if lost else []
    total = rows["all"] = sum(rows.values(), Counter())

    print(table(["copier", *COLUMNS], ([name, *(str(row[c]) for c in COLUMNS)] for name, row in rows.items())))
    print("", *flagged, sep="\n")
    return 0 if 5 * total["skillpm holds back"] <= 4 * total["git conflicts"] and not flagged else 1


if __name__ == "__main__":
    sys.exit(main())
